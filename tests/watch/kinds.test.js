// Every kind of blocker is named to the line, and goes once its advice is followed.

import assert from 'node:assert/strict';
import {existsSync} from 'node:fs';
import {resolve} from 'node:path';
import {test} from 'node:test';
import {isDeepStrictEqual} from 'node:util';

import {NODES} from '../support/program.js';
import {
  BLOCKERS,
  EXPRESS,
  PACKAGES,
  exercise,
  get,
  lineMarked,
  project,
  slowPipe,
  watch,
  watchScript,
} from './watching.js';

// prettier-ignore
const EXPECTED = {
  hash: ['hashPassword', 'pbkdf2Sync', 'hash'],
  bcryptjs: ['comparePassword', 'compareSync', 'bcryptjs'],
  parse: ['parseDocument', 'JSON.parse', 'JSON.parse'],
  stringify: ['writeDocument', 'JSON.stringify', 'JSON.stringify'],
  regex: ['checkName', 'RegExp', 'regex'],
  text: ['scanText', 'RegExp', 'long text'],
  intl: ['formatRows', 'Intl.DateTimeFormat', 'Intl'],
  zlib: ['compress', 'gzipSync', 'zlib'],
  file: ['readSettings', 'readFileSync', 'file'],
  child: ['runTool', 'execSync', 'child process'],
  loop: ['addUp', '', 'loop'],
  microtasks: ['awaitEach', '', 'starvation'],
  ticks: ['tickOn', '', 'starvation'],
  timer: ['sweepCache', '', 'loop'],
  require: ['loadPlugin', 'require', 'require'],
  many: ['renderRow', '', 'many requests'],
  library: ['readTable', 'parse', 'library'],
  // Last, so that collecting its garbage is not blamed on the next case.
  garbage: ['buildIndex', '', 'garbage collection'],
};

async function watchWork(t, node, way, kinds, env) {
  const pipe = await slowPipe(t);
  const running = watch(t, ['--', node, EXPRESS], {env: {SLOW_PIPE: pipe.path, ...env}});
  const url = await running.url();
  for (const kind of kinds) await exercise(url, way, kind, pipe);
  await get(`${url}/health`);
  return running.stop();
}

for (const node of NODES) {
  test(`${node} has each kind named in Express`, async (t) => {
    const {blockers, stderr, saved} = await watchWork(t, node, 'blocking', Object.keys(EXPECTED));
    for (const [mark, [name, ...rest]] of Object.entries(EXPECTED)) {
      const expected = [...rest, `${BLOCKERS}:${lineMarked(BLOCKERS, mark)}`];
      const foundIn = (all) => {
        const {file, line, call, kind} = all.find((each) => each.function === name) ?? {};
        return [call, kind, `${file}:${line}`];
      };
      // Captures are rationed by their cost, so on a busy machine one of many stalls can get too few.
      let found = foundIn(blockers);
      for (let tries = 0; tries < 2 && !isDeepStrictEqual(found, expected); tries++)
        found = foundIn((await watchWork(t, node, 'blocking', [mark])).blockers);
      assert.deepEqual(found, expected);
    }
    assert.match(stderr, /bcryptjs compareSync\n +\d+ \| return bcrypt.compareSync\('hunter2'/);
    assert.doesNotMatch(saved, /hunter2|a\+/);
  });

  test(`${node} does not give an inlined helper's line to its caller`, async (t) => {
    const {stderr} = await watch(t, ['--', node, 'tests/watch/apps/inlining.cjs']).result();
    assert.match(stderr, /\d \| (for \(let i|exports.mix =)/);
    assert.doesNotMatch(stderr, /mixAll +\S+:(?![6-9]\b)/);
  });
}

test('each piece of advice removes its stall', async (t) => {
  const kinds = Object.keys(EXPECTED).filter((kind) => !['ticks', 'timer'].includes(kind));
  const {blockers} = await watchWork(t, process.execPath, 'advised', kinds, {LOAD_EARLY: '1'});
  // A collection of the fixture's large heap, or a pause of the machine, may fall anywhere. Advice
  // that fails does so every time.
  const stalled = (found) =>
    found.filter(({kind}) => kind !== 'garbage collection').map((each) => each.function);
  if (stalled(blockers).length === 0) return;
  const again = await watchWork(t, process.execPath, 'advised', kinds, {LOAD_EARLY: '1'});
  assert.deepEqual(
    stalled(again.blockers).filter((name) => stalled(blockers).includes(name)),
    [],
  );
});

// Each is a program of its own, which follows the advice if FIXED is set.
const PROGRAMS = {
  'garbage collection': `
    const recent = FIXED ? new Int32Array(2e5) : Array(2e5);
    async function work() {
      for (let i = 0; i < 8e6; i++) {
        recent[i % 2e5] = FIXED ? i : () => i;
        if (FIXED && i % 2e5 === 0) await new Promise(setImmediate);
      }
    }`,
  'heap limit': `
    const kept = Array.from({length: 180}, () => Array.from({length: 1e4}, (_, id) => ({id}))); // 72 MB
    function work(left = 3) {
      for (let i = 0; i < 4; i++) globalThis.last = [kept, new Array(1e6)];
      if (left > 0) setTimeout(work, 200, left - 1);
    }`,
  spawn: `
    const children = require('child_process');
    const helper = FIXED && children.spawn('sh', ['-c', 'while read line; do /bin/true; done']);
    globalThis.kept = Buffer.alloc(400e6, 1);
    function work() {
      for (let i = 0; i < 40; i++) FIXED ? helper.stdin.write('\\n') : children.execFile('/bin/true');
      if (FIXED) helper.stdin.end();
    }`,
  'stack trace': `
    require('source-map-support').install();
    const {fail} = require('./large.js');
    if (FIXED) fail().stack;
    function work() {
      const error = fail();
      return error.stack;
    }`,
};
const LARGE = {
  'large.js': 'exports.fail = () => new Error();\n//# sourceMappingURL=large.js.map',
  'large.js.map': JSON.stringify({
    version: 3,
    sources: ['a.ts'],
    names: [],
    mappings: 'AAAA;' + 'AACA,EAAE;'.repeat(3e5),
  }),
};

const blockedMs = (blockers) => blockers.reduce((sum, each) => sum + each.blocked_ms, 0);

async function watchProgram(t, node, code, isFixed, heapMiB = 2000) {
  const script = `const FIXED = ${isFixed};${code}\nsetTimeout(() => setTimeout(work, 300), 1);`;
  const heap = `--max-old-space-size=${heapMiB}`;
  const cwd = project(t, {'a.js': script, ...LARGE});
  return {...(await watch(t, ['--', resolve(node), heap, 'a.js'], {cwd}).result()), script};
}

for (const [kind, code] of Object.entries(PROGRAMS)) {
  test(`${kind} is named, and goes with its advice`, async (t) => {
    const {blockers, stderr, script} = await watchProgram(
      t,
      process.execPath,
      code,
      false,
      kind === 'heap limit' ? 100 : 2000,
    );
    assert.ok(
      blockers.some((each) => each.kind === kind),
      stderr,
    );
    if (kind === 'stack trace') {
      assert.equal(blockers[0].library, 'source-map-support');
      assert.match(script.split('\n')[blockers[0].line - 1], /return error.stack/);
    }
    // With room in the heap the same work is still done, and a slow machine takes a while over it.
    const fixed = await watchProgram(t, process.execPath, code, true);
    const left = fixed.blockers.filter((each) => kind !== 'heap limit' || each.kind === kind);
    assert.deepEqual(left, []);
    assert.ok(blockedMs(fixed.blockers) < blockedMs(blockers) / 2, stderr + fixed.stderr);
  });
}

for (const [library, node, open, isThere] of [
  [
    'better-sqlite3',
    NODES[0],
    "new (require('better-sqlite3'))(':memory:')",
    existsSync(`${PACKAGES}/better-sqlite3/build/Release/better_sqlite3.node`),
  ],
  [
    'node:sqlite',
    NODES[1],
    "new (require('node:sqlite').DatabaseSync)(':memory:')",
    NODES.length > 1,
  ],
]) {
  test(`a query of ${library} is named, and goes with an index`, {skip: !isThere}, async (t) => {
    const code = `const database = ${open};
      database.exec('create table t as with recursive n(id) as (select 1 union all select id + 1 from n limit 200000) select id from n');
      if (FIXED) database.exec('create index i on t (id)');
      const [quick, slow] = ['select 1 where ?', 'select * from t where id = ?'].map((sql) => database.prepare(sql));
      function work() {
        quick.all(1);
        for (let i = 0; i < 40; i++) slow.all(i);
      }`;
    const [{line, call, kind, ...rest}] = (await watchProgram(t, node, code, false)).blockers;
    assert.deepEqual([line, call, rest.library, kind], [7, 'all', library, 'sqlite']);
    assert.deepEqual((await watchProgram(t, node, code, true)).blockers, []);
  });
}

test('a call elsewhere on a crowded line, or in another function, is not taken for the work', async (t) => {
  const {blockers} = await watchScript(
    t,
    `const unused = (x) => JSON.stringify(x), sum = () => { for (let i = 0, s = 0; i < 3e7; i++) s += Math.sqrt(i) % 7; };
     const wait = require('child_process').execSync;
     function viaAlias() {
       const command = 'sleep 0.3';
       wait(command);
     }
     function other() { execSync(); }
     setTimeout(sum, 200);
     setTimeout(viaAlias, 1200);`,
  ).result();
  assert.equal(blockers.find((each) => each.function === 'sum').kind, 'loop');
  assert.ok([0, 5].includes(blockers.find((each) => each.function === 'viaAlias').line));
});

test("bcryptjs's async form, and a worker that returns a whole document, still block", async (t) => {
  for (const [kind, library] of [
    ['bcryptjs', 'bcryptjs'],
    ['parse', undefined],
  ]) {
    const {blockers} = await watchWork(t, process.execPath, 'tempting', [kind]);
    assert.equal(blockers[0].library, library);
  }
});

test("a framework's own JSON.parse is named, though no frame is the user's", async (t) => {
  const running = watch(t, ['--', process.execPath, EXPRESS]);
  const body = JSON.stringify(Array.from({length: 1e6}, (_, id) => ({id: id / 7})));
  await fetch(`${await running.url()}/body`, {
    method: 'POST',
    body,
    headers: {'content-type': 'application/json'},
  });
  const [{library, kind}] = (await running.stop()).blockers;
  assert.deepEqual([library, kind], ['body-parser', 'JSON.parse']);
});

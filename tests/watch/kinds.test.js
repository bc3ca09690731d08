// Every kind of blocker is named to the line, and goes once its advice is followed.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {NODES} from '../support/program.js';
import {BLOCKERS, EXPRESS, exercise, get, lineMarked, slowPipe, watch} from './watching.js';

// prettier-ignore
const EXPECTED = {
  hash: ['hashPassword', 'pbkdf2Sync', 'hash'],
  bcryptjs: ['comparePassword', 'compareSync', 'bcryptjs'],
  parse: ['parseDocument', 'JSON.parse', 'JSON.parse'],
  stringify: ['writeDocument', 'JSON.stringify', 'JSON.stringify'],
  regex: ['checkName', 'RegExp', 'regex'],
  zlib: ['compress', 'gzipSync', 'zlib'],
  file: ['readSettings', 'readFileSync', 'file'],
  child: ['runTool', 'execSync', 'child process'],
  loop: ['addUp', '', 'loop'],
  microtasks: ['awaitEach', '', 'starvation'],
  ticks: ['tickOn', '', 'starvation'],
  timer: ['sweepCache', '', 'loop'],
  require: ['loadPlugin', 'require', 'require'],
  many: ['renderRow', '', 'many requests'],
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
    const found = Object.values(EXPECTED).map(([name]) => {
      const {file, line, call, kind} = blockers.find((each) => each.function === name) ?? {};
      return [name, call, kind, `${file}:${line}`];
    });
    assert.deepEqual(
      found,
      Object.entries(EXPECTED).map(([mark, each]) => [
        ...each,
        `${BLOCKERS}:${lineMarked(BLOCKERS, mark)}`,
      ]),
    );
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
  // A collection of the fixture's large heap may fall anywhere.
  assert.deepEqual(
    blockers.filter(({kind}) => kind !== 'garbage collection'),
    [],
  );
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

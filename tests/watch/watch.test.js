import assert from 'node:assert/strict';
import {readFileSync, readdirSync, writeFileSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {NODES, looplab, run, scratchDirectory, until} from '../support/program.js';
import {FASTIFY, get, lineMarked, watch} from './watching.js';

const SLEEP =
  'function nap(ms) {\n  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);\n}\n';
const afterStartup = (code) => `${SLEEP}setTimeout(() => {\n${code}\n}, 200);`;

function project(t, files) {
  const cwd = scratchDirectory(t);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  return cwd;
}

const watchScript = (t, code, flags = [], options = {}) =>
  watch(t, [...flags, '--', process.execPath, 'a.js'], {
    cwd: project(t, {'a.js': code}),
    ...options,
  });

const placesOf = (blockers) => blockers.map((each) => `${each.function} ${each.file}:${each.line}`);

test("input, output, exit status and NODE_OPTIONS are the program's own, and nothing is left", async (t) => {
  const TMPDIR = join(project(t, {}), 'a "b"');
  await run('mkdir', [TMPDIR]);
  const {stdout, stderr, status, blockers} = await watchScript(
    t,
    afterStartup(
      'console.log(process.title, String(require("fs").readFileSync(0))); process.exit(7);',
    ),
    [],
    {input: 'typed', env: {NODE_OPTIONS: '--title=mine', TMPDIR}},
  ).result();
  assert.deepEqual([stdout, status, blockers, readdirSync(TMPDIR)], ['mine typed\n', 7, [], []]);
  assert.doesNotMatch(stderr, /debugger/);
});

test('a signal reaches the program, and one that ends it ends looplab', async (t) => {
  const running = watchScript(
    t,
    `process.once('SIGTERM', () => (console.log('bye'), process.kill(process.pid, 'SIGTERM')));
     console.log('up'); setInterval(() => {}, 1000);`,
  );
  await until(() => running.stdout);
  const {stdout, stderr, signal} = await running.stop();
  assert.deepEqual([stdout, signal], ['up\nbye\n', 'SIGTERM']);
  assert.doesNotMatch(stderr, /debugger/);
});

test('the gate counts the last stall, leaves out start-up, and passes only on evidence', async (t) => {
  for (const [code, outcome, status] of [
    [afterStartup('nap(400); process.exit(3);'), 'fail', 1],
    ['nap(400);' + afterStartup(''), 'pass', 0],
    [afterStartup('process.exit(3);'), 'pass', 3],
    [
      SLEEP +
        'setTimeout(nap, 900, 400); setTimeout(() => require("net").createServer().listen(0, "127.0.0.1").unref(), 1500);',
      'fail',
      1,
    ],
    [SLEEP + 'nap(400);', 'unproven', 2],
  ]) {
    const result = await watchScript(t, code, ['--max-stall', '200ms']).result();
    assert.deepEqual([result.verdict.outcome, result.status], [outcome, status], result.stderr);
  }
  const {status, stderr} = await looplab(['watch', '--max-stall', '1s', '--', 'true']);
  assert.equal(status, 2);
  assert.match(stderr, /no Node process was watched/);
});

test('repeats are counted, not printed, and the samples are saved on request', async (t) => {
  const profile = join(scratchDirectory(t), 'a.cpuprofile');
  const code = afterStartup('for (let i = 0; i < 3; i++) setTimeout(nap, 300 * i, 150);');
  const {stderr, blockers} = await watchScript(t, code, ['--cpuprofile', profile]).result();
  assert.equal(stderr.match(/^looplab: /gm).length, 1);
  assert.deepEqual([placesOf(blockers), blockers[0].stalls], [['nap a.js:2'], 3]);

  const {nodes, samples, timeDeltas, endTime} = JSON.parse(readFileSync(profile, 'utf8'));
  const inNap = samples.filter((id) => nodes[id - 1].callFrame.functionName === 'nap');
  assert.ok(inNap.length > samples.length / 2 && timeDeltas.length === samples.length);
  assert.ok(endTime > 400_000);
});

for (const [what, code] of Object.entries({
  loop: 'for (;;);',
  regex: '/^(a+)+$/.test("a".repeat(60) + "!");',
})) {
  test(`an endless ${what} is named while it lasts, and fails the gate`, async (t) => {
    const running = watchScript(t, `setTimeout(function spin() {\n${code}\n}, 200);`, [
      '--max-stall',
      '500ms',
    ]);
    await until(() => /has been blocked.*\n +\d+% {2}spin {2}a.js:2/.test(running.stderr));
    const {status, blockers} = await running.stop();
    assert.deepEqual([status, placesOf(blockers)], [1, ['spin a.js:2']]);
  });
}

test('a suspended process and a busy but responsive one blame nobody', async (t) => {
  const running = watchScript(
    t,
    `require('net').createServer().listen(0, '127.0.0.1', () => setTimeout(console.log, 100, process.pid));
     (function work() { for (const end = Date.now() + 2; Date.now() < end; ); setImmediate(work); })();`,
  );
  const pid = Number(await until(() => running.stdout));
  process.kill(pid, 'SIGSTOP');
  await sleep(1200);
  process.kill(pid, 'SIGCONT');
  await sleep(300);
  assert.deepEqual((await running.stop()).blockers, []);
});

for (const node of NODES) {
  test(`npm start, node:cluster and an ES module, on ${node}`, async (t) => {
    const scripts = {start: `exec ${resolve(node)} ${resolve(FASTIFY)}`};
    const directory = project(t, {'package.json': JSON.stringify({scripts})});
    const running = watch(t, ['--', 'npm', '--prefix', directory, 'start'], {env: {CLUSTER: '1'}});
    await until(() => running.stdout.match(/^http/gm)?.length === 2);
    await Promise.all([1, 2, 3, 4].map(async () => get(`${await running.url()}/login`)));
    const {blockers, processes} = await running.stop();
    assert.deepEqual(
      [placesOf(blockers)[0], processes],
      [`checkPassword ${FASTIFY}:${lineMarked(FASTIFY, 'login')}`, 2],
    );
  });
}

for (const node of NODES) {
  test(`node --test is watched, and --permission left alone, on ${node}`, async (t) => {
    const cwd = project(t, {
      'a.test.js': `${SLEEP}require('node:test')('a', (_, done) => setTimeout(() => done(nap(200)), 200));`,
    });
    const env = {NODE_TEST_CONTEXT: undefined};
    const {status, blockers} = await watch(t, ['--', resolve(node), '--test'], {cwd, env}).result();
    assert.deepEqual([status, placesOf(blockers)[0]], [0, 'nap a.test.js:2']);
    const flag =
      node === process.execPath && process.version.startsWith('v20')
        ? '--experimental-permission'
        : '--permission';
    const confined = [resolve(node), flag, '--allow-fs-read=*', '-p', '6 * 7'];
    assert.equal((await watch(t, ['--', ...confined]).result()).stdout, '42\n');
  });
}

test('a daemon can still start Node once looplab has gone', async (t) => {
  const cwd = project(t, {});
  const daemon = `(until [ -e go ]; do sleep 0.05; done; ${process.execPath} -p 42 > out) > /dev/null 2>&1 &`;
  await watch(t, ['--', 'sh', '-c', `: > out; ${daemon}`], {cwd, env: {TMPDIR: cwd}}).result();
  writeFileSync(join(cwd, 'go'), '');
  assert.equal(await until(() => readFileSync(join(cwd, 'out'), 'utf8')), '42\n');
});

test('TypeScript is named through its source map, in a file or inline', async (t) => {
  const source = `interface Gone {
  from: 'the output';
}
declare const require: any;
function hash(rounds: number): void {
  require('crypto').pbkdf2Sync('a', 'b', rounds, 32, 'sha256');
}
function parse(text: string): void {

  JSON.parse(text);
}
setTimeout(parse, 200, JSON.stringify(Array(2e6).fill({a: 0.5})));
setTimeout(hash, 300, 2e6);`;
  for (const flag of ['--sourceMap', '--inlineSourceMap']) {
    const cwd = project(t, {'a.ts': source});
    const compiled = await run(
      resolve('node_modules/.bin/tsc'),
      [flag, '--outDir', 'dist', 'a.ts'],
      {cwd},
    );
    assert.equal(compiled.status, 0, compiled.stdout);
    const {blockers} = await watch(t, ['--', process.execPath, 'dist/a.js'], {cwd}).result();
    const inFiles = blockers.filter(({file}) => file); // collecting so much garbage may stall too
    assert.deepEqual(placesOf(inFiles).sort(), ['hash a.ts:6', 'parse a.ts:10']);
  }
});

import assert from 'node:assert/strict';
import {readFileSync, readdirSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {NODES, run, scratchDirectory, until} from '../support/program.js';
import {
  FASTIFY,
  SLEEP,
  afterStartup,
  get,
  lineMarked,
  placesOf,
  project,
  watch,
  watchScript,
} from './watching.js';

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

test('code from the command line is the program, and not Node itself', async (t) => {
  const {blockers} = await watch(t, [
    '--',
    process.execPath,
    '-e',
    afterStartup('nap(300);'),
  ]).result();
  assert.equal(placesOf(blockers)[0], 'nap [eval]:2');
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

test('a busy but responsive process has no stall, and a suspended one blames no line', async (t) => {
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
  const {blockers, stall_cause, longest_stall_ms, stderr} = await running.stop();
  assert.deepEqual([blockers, stall_cause], [[], 'waiting_for_cpu']);
  assert.ok(longest_stall_ms >= 1190);
  assert.match(stderr, /stopped or\swaiting\sfor\sa\sCPU/);
});

test("a stall's length is the whole time that the loop did not turn, in fork() too", async (t) => {
  const {stdout, longest_stall_ms, blockers} = await watchScript(
    t,
    `globalThis.kept = Buffer.alloc(400e6, 1);
     setTimeout(function startAll() {
       const began = performance.now();
       while (performance.now() - began < 300) require('child_process').execFile('/bin/true');
       console.log(performance.now() - began);
     }, 900);`,
  ).result();
  assert.ok(longest_stall_ms >= Number(stdout), `${longest_stall_ms} for ${stdout}`);
  assert.equal(blockers[0].kind, 'spawn');
});

test("a debugger's pause is told as that", async (t) => {
  const {blockers} = await watchScript(
    t,
    `const {Worker, isMainThread, parentPort} = require('worker_threads');
     if (isMainThread) {
       const worker = new Worker(__filename).once('message', () => setTimeout(function held() {
         debugger;
         worker.terminate();
       }, 200));
     } else {
       const session = new (require('inspector').Session)();
       session.connectToMainThread();
       session.on('Debugger.paused', () => setTimeout(() => session.post('Debugger.resume'), 500));
       session.post('Debugger.enable', () => parentPort.postMessage(''));
       setInterval(() => {}, 1000);
     }`,
  ).result();
  assert.equal(blockers.find((each) => each.function === 'held').kind, 'debugger');
});

for (const node of NODES) {
  test(`npm start, node:cluster and an ES module, on ${node}`, async (t) => {
    const scripts = {start: `exec ${resolve(node)} ${resolve(FASTIFY)}`};
    const directory = project(t, {'package.json': JSON.stringify({scripts})});
    const running = watch(t, ['--', 'npm', '--prefix', directory, 'start'], {env: {CLUSTER: '1'}});
    await until(() => running.stdout.match(/^http/gm)?.length === 2);
    await Promise.all([1, 2, 3, 4].map(async () => get(`${await running.url()}/login`)));
    const {blockers, timeline} = await running.stop();
    const hashing = timeline.filter((stall) => stall.blockers[0]?.function === 'checkPassword');
    assert.deepEqual(
      [placesOf(blockers)[0], new Set(hashing.map(({pid}) => pid)).size],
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

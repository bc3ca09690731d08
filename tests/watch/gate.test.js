// A pass has to be earned.

import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {sideBySide} from '../loadtests/measuring.js';
import {LOOPLAB, looplab, scratchDirectory, until} from '../support/program.js';
import {PACKAGES, SLEEP, afterStartup, project, watch, watchScript} from './watching.js';

const GATE = ['--max-stall', '300ms'];
const SERVE = `require('net').createServer().listen(0, '127.0.0.1', `;
const LISTEN = `${SERVE}() => setTimeout(console.log, 100, process.pid));`;

/** Watches a server in a.js, which runs `ending` once looplab has heard from its agent. */
async function endServer(t, ending, args, budget = '30s') {
  const code = `${LISTEN}${SLEEP} setInterval(nap, 300, 80); process.on('SIGUSR2', () => {${ending}});`;
  const running = watch(t, ['--max-stall', budget, ...args], {cwd: project(t, {'a.js': code})});
  await until(() => running.stdout && running.stderr.includes('was blocked'));
  process.kill(Number(running.stdout), 'SIGUSR2');
  return running.result();
}

sideBySide('the gate', () => {
  test('counts the last stall, leaves out start-up, and passes only on evidence', async (t) => {
    for (const [code, outcome, status] of [
      [afterStartup('nap(500); process.exit(3);'), 'fail', 1],
      ['nap(500);' + afterStartup(''), 'pass', 0],
      [
        SLEEP +
          'setTimeout(nap, 900, 500); setTimeout(() => require("net").createServer().listen(0, "127.0.0.1").unref(), 1600);',
        'fail',
        1,
      ],
      [`${SLEEP} nap(500); ${SERVE}() => {}).unref(); ${afterStartup('')}`, 'pass', 0],
      [`${SLEEP} ${SERVE}() => nap(500)).unref(); ${afterStartup('')}`, 'fail', 1],
      [SLEEP + 'nap(500);', 'unproven', 2],
    ]) {
      const result = await watchScript(t, code, GATE).result();
      assert.deepEqual([result.verdict.outcome, result.status], [outcome, status], result.stderr);
    }
    const {status, stderr} = await looplab(['watch', ...GATE, '--', 'true']);
    assert.equal(status, 2);
    assert.match(stderr, /no event loop was watched/);
  });

  test('names a hang in the very turn that listens', async (t) => {
    const running = watchScript(t, `${SERVE}function warm() {\nfor (;;);\n});`, GATE);
    await until(() => /warm +a\.js:2/.test(running.stderr));
    assert.equal((await running.stop()).verdict.outcome, 'fail');
  });

  test('says that a server crashed, in the terminal, the result and the page', async (t) => {
    const page = join(scratchDirectory(t), 'page.html');
    for (const [crash, status, words] of [
      ['throw new Error()', 1, 'exited with status 1'],
      ['process.kill(process.pid, "SIGKILL")', 137, 'was ended by SIGKILL'],
    ]) {
      const result = await endServer(t, crash, ['--html', page, '--', 'node', 'a.js']);
      assert.deepEqual([result.verdict.outcome, result.status], ['unproven', status]);
      for (const told of [result.stderr, result.verdict.headline, readFileSync(page, 'utf8')])
        assert.ok(told.includes(`UNPROVEN: the program ${words}`), told);
    }
  });

  test('says that a server was killed, though its parent carried on', async (t) => {
    const script = 'mkfifo alive; node a.js 3> alive & exec cat alive'; // cat reaps no child
    const {verdict} = await endServer(t, 'process.kill(process.pid, "SIGKILL")', [
      '--',
      'sh',
      '-c',
      script,
    ]);
    assert.match(verdict.headline, /^UNPROVEN: .*was listening, was ended by SIGKILL/);
  });

  test('says so too if the script that started the server ends well', async (t) => {
    const {status, verdict} = await endServer(t, 'process.exit(3)', [
      '--',
      'sh',
      '-c',
      'node a.js; true',
    ]);
    assert.equal(status, 2);
    assert.match(verdict.headline, /was listening, exited with status 3/);
  });

  for (const [what, code] of Object.entries({
    server: `${LISTEN} setTimeout(process.exit, 1500);`,
    script: 'setTimeout(() => {}, 1500);',
  })) {
    test(`does not pass a ${what} that lost the agent on the way`, async (t) => {
      const command = [`${PACKAGES}/.bin/cross-env`, 'NODE_OPTIONS=--no-warnings', 'node', 'a.js'];
      const {status, verdict} = await watch(t, [...GATE, '--', ...command], {
        cwd: project(t, {'a.js': code}),
      }).result();
      assert.equal(status, 2);
      assert.match(verdict.headline, /^UNPROVEN: node \(process \d+\) was not watched/);
    });
  }

  test('does not pass a record that broke off', async (t) => {
    const code = `process.on('worker', (agent) => setTimeout(() => agent.terminate(), 600)); setTimeout(() => {}, 1500);`;
    assert.match(
      (await watchScript(t, code, GATE).result()).verdict.headline,
      /^UNPROVEN: .* broke off/,
    );
  });

  test('sees a freeze in a child process that follows a stall', async (t) => {
    const code = afterStartup(
      `nap(80); console.log('up'); setTimeout(require('child_process').execSync, 8, 'sleep 3');`,
    );
    const running = watchScript(t, code, ['--max-stall', '1s']);
    await until(() => running.stdout);
    await sleep(2000);
    assert.equal((await running.stop()).status, 1);
  });

  test('is not put off by a program that emits exit, or removes its directory', async (t) => {
    const ending = `process.emit('exit', 0); require('fs').rmSync(process.cwd(), {recursive: true}); nap(500); process.exit();`;
    assert.equal((await endServer(t, ending, ['--', 'node', 'a.js'], '300ms')).status, 1);
  });

  test('needs no temporary directory', async (t) => {
    const env = {TMPDIR: '/dev/full'};
    assert.equal((await watchScript(t, afterStartup('nap(500)'), GATE, {env}).result()).status, 1);
  });

  test('has the exit status, when a signal stops the program', async (t) => {
    const running = watchScript(t, LISTEN, GATE);
    await until(() => running.stdout);
    const {status, verdict} = await running.stop();
    assert.deepEqual([status, verdict.outcome], [0, 'pass']);
  });

  test('passes a signal on, and ends, though nobody reads standard error', async (t) => {
    const fill = `try { for (;;) require('fs').writeSync(process.stderr.fd, '.'.repeat(4096)); } catch {}`;
    const code = `${LISTEN}${SLEEP} setTimeout(() => { ${fill} }, 50); setInterval(nap, 300, 400);`;
    const child = spawn(LOOPLAB, ['watch', ...GATE, '--', 'node', '-e', code]);
    t.after(() => child.kill('SIGKILL'));
    await once(child.stdout, 'data');
    await sleep(1500);
    child.kill('SIGTERM');
    assert.deepEqual(await once(child, 'exit'), [1, null]);
    child.stderr.destroy();
  });
});

import assert from 'node:assert/strict';
import {existsSync, readFileSync} from 'node:fs';
import {test} from 'node:test';

import {until} from '../support/program.js';
import {AWKWARD, freePort, measure, scratchFile, sideBySide, startAwkward} from './measuring.js';

const isRunning = (pid) => existsSync(`/proc/${pid}/exe`);

/** A slow starter behind a shell, with a child that ignores SIGTERM in a session of its own. */
async function wrappedServer(t) {
  const [port, pidFile] = [await freePort(), scratchFile(t, 'pids', '')];
  const script = `(trap '' TERM; exec setsid sleep 100) & echo $! >>"$0"
    sleep 0.3; "$@" --port ${port} & echo $! >>"$0"; wait $!`;
  const pids = () => readFileSync(pidFile, 'utf8').match(/\d+/g) ?? [];
  return {url: `127.0.0.1:${port}`, command: ['--', 'sh', '-c', script, pidFile, ...AWKWARD], pids};
}

sideBySide('run -- COMMAND', () => {
  test('it waits for the health check, and afterwards ends every process', async (t) => {
    const {url, command, pids} = await wrappedServer(t);
    const {status, said} = await measure(t, [`${url}/a?wait=20`, ...command]);
    assert.equal(status, 0, said);
    assert.deepEqual(pids().map(isRunning), [false, false]);
  });

  for (const signal of ['SIGINT', 'SIGKILL']) {
    test(`${signal} ends them too`, async (t) => {
      const {url, command, pids} = await wrappedServer(t);
      const outcome = await measure(
        t,
        [`${url}/a?wait=20`, '-d', '60s', ...command],
        async (running) => {
          await until(() => running.stderr.includes('No load'));
          running.child.kill(signal);
        },
      );
      assert.equal(outcome.signal, signal);
      await until(() => pids().length === 2 && !pids().some(isRunning));
    });
  }

  test('a server that dies has its last output shown', async (t) => {
    const {url, command} = await wrappedServer(t);
    const during = await measure(t, [
      `${url}/a?wait=20&from=9&exit=0`,
      '--patience',
      '1s',
      ...command,
    ]);
    assert.notEqual(during.status, 0);
    assert.match(during.stderr, /exited with status 3[^]*\| giving up/);

    const atStart = await measure(t, [url, '--', 'node', '-e', 'throw new Error("no database")']);
    assert.equal(atStart.status, 2);
    assert.match(atStart.stderr, /exited with status 1 before[^]*no database/);
    assert.match(
      (await measure(t, [url, '--', 'no-such-program'])).said,
      /no-such-program: No such file/,
    );
    assert.match(
      (await measure(t, [url, '--start-timeout', '200ms', '--', 'sleep', '60'])).said,
      /--start-timeout/,
    );
  });

  test('its last output shows no value from a request', async (t) => {
    const [port, body] = [await freePort(), '{"password":"Tr0u-b4d!or#3","pin":"4821"}'];
    const {said} = await measure(t, [
      ...[`127.0.0.1:${port}/a?throw`, '--body', scratchFile(t, 'body.json', body)],
      ...['--', ...AWKWARD, '--port', `${port}`],
    ]);
    assert.match(said, /cannot store {"password":"\*\*\*","pin":"\*\*\*"}/);
  });

  test("a server that dies at start-up leaves no earlier run's report", async (t) => {
    const page = scratchFile(t, 'report.html', 'PASS');
    const {status, verdict, saved} = await measure(t, [
      ...[`127.0.0.1:${await freePort()}`, '--html', page],
      ...['--', 'sh', '-c', 'echo hunter; exit 7'],
    ]);
    assert.deepEqual([status, verdict.outcome], [2, 'unproven']);
    assert.match(readFileSync(page, 'utf8'), /<h1>UNPROVEN: .*exited with status 7/);
    assert.doesNotMatch(saved + readFileSync(page, 'utf8'), /hunter/);
  });

  test('a server that was already there is not measured in its place', async (t) => {
    const {status, said} = await measure(t, [(await startAwkward(t)).url, '--', 'sleep', '60']);
    assert.equal(status, 2);
    assert.match(said, /something already listens/);
  });
});

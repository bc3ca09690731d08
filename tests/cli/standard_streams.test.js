// Standard streams and the environment as shells, CI runners and supervisors leave them.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {constants, openSync, readFileSync, writeSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {ask} from '../support/client.js';
import {LOOPLAB, run, scratchDirectory, startListening, startServer} from '../support/program.js';

const SAMPLE = 'tests/loadtests/samples/wrk-sync.txt';

const shell = (line, ...args) => run('bash', ['-o', 'pipefail', '-c', line, LOOPLAB, ...args]);

function fullPipe(t) {
  const path = join(scratchDirectory(t), 'pipe');
  execFileSync('mkfifo', [path]);
  const pipe = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
  assert.throws(() => {
    for (;;) writeSync(pipe, Buffer.alloc(4096));
  }, /EAGAIN/);
  return path;
}

test('with standard error a full pipe, stalls keep their route and SIGTERM works', async (t) => {
  const serve = 'exec "$0" serve --port 0 2>"$1"';
  const server = await startListening(t, 'sh', ['-c', serve, LOOPLAB, fullPipe(t)]);
  for (let i = 0; i < 2; i++) await ask(server, '/spin/sync?ms=700');
  const routes = (await ask(server, '/stalls')).json.stalls.map(({route}) => route);
  // A busy machine adds stalls of its own.
  assert.equal(routes.filter((route) => route === '/spin/sync').length, 2);
  server.child.kill('SIGTERM');
  assert.equal((await server.ended).status, 0);
});

test('a closed standard input or error changes nothing', async () => {
  for (const closing of ['<&-', '2>&-', '<&- 2>&-']) {
    const {status, stdout} = await shell(`"$0" lesson priorities ${closing}`);
    assert.equal(status, 0, closing);
    assert.match(stdout, /timers +callback +timer/);
  }
  assert.equal((await shell('"$0" lesson no-such-lesson 2>/dev/full')).status, 2);
});

test('output that cannot be written exits with 2 and the cause', async () => {
  for (const command of [`compare ${SAMPLE} ${SAMPLE} --markdown`, 'lesson phases', '--help']) {
    for (const [redirection, cause] of [
      ['>/dev/full', /cannot write to standard output: No space left/],
      ['>&-', /cannot write to standard output: Bad file/],
    ]) {
      const {status, stderr} = await shell(`"$0" ${command} ${redirection}`);
      assert.equal(status, 2, command);
      assert.match(stderr, cause);
    }
  }
  assert.equal((await shell('"$0" lesson puzzle --guess A >/dev/full')).status, 1);
});

test('a run whose reader leaves still saves its result', async (t) => {
  const {url} = await startServer(t);
  const file = join(scratchDirectory(t), 'result.json');
  const {status} = await shell('"$0" run "$1/ready" -d 1s --out "$2" 2>&1 | head -1', url, file);
  assert.equal(status, 2);
  assert.equal(JSON.parse(readFileSync(file, 'utf8')).runs.length, 2);
});

test('an empty TMPDIR is no TMPDIR, and a wrong one is named', async (t) => {
  const server = await startListening(t, LOOPLAB, ['serve', '--port', '0'], {env: {TMPDIR: ''}});
  assert.equal((await ask(server, '/ready')).status, 200);
  const {status, stderr} = await shell('TMPDIR=/no/such "$0" serve --port 0');
  assert.equal(status, 2);
  assert.match(stderr, /\/no\/such.*TMPDIR.*No such file/);
});

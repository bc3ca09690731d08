// What the kernel says of real servers' loops, with nothing put into them.

import assert from 'node:assert/strict';
import {chmodSync, copyFileSync, readFileSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {startNginx} from '../support/nginx.js';
import {
  LOOPLAB,
  run,
  scratchDirectory,
  start,
  startListening,
  startServer,
  until,
} from '../support/program.js';
import {AWKWARD, freePort, measure, scratchFile, sideBySide, startAwkward} from './measuring.js';

const ONE = ['-c', '1'];
const startAsyncio = (t) => startListening(t, 'python3', ['tests/loadtests/asyncio_server.py']);
const answers = (url) => until(() => fetch(url).catch(() => false));

/** The first route's cause, and the activity that took most of the time. */
async function causeOf(t, args, whileRunning) {
  const {runs, said} = await measure(t, args, whileRunning);
  const {cause, loop = {}} = runs.at(-1);
  const [activity] = Object.keys(loop)
    .filter((key) => key.endsWith('_ms'))
    .sort((a, b) => loop[b] - loop[a]);
  return {found: [cause, activity?.slice(0, -3)], loop, said, runs};
}

sideBySide('a loop that is not computing', () => {
  for (const [habit, ...expected] of [
    ['block=300', 'blocking_call', 'lock'],
    ['exec=0.3', 'blocking_call', 'child'],
    ['lock=300', 'loop_free', 'turning'],
  ]) {
    test(`Node, with ${habit}`, async (t) => {
      const {url} = await startAwkward(t);
      const {found} = await causeOf(t, [`${url}/a?${habit}`, '--health', '/health?lock', ...ONE]);
      assert.deepEqual(found, expected);
    });
  }

  for (const [path, ...expected] of [
    ['/sleep', 'blocking_call', 'sleep'],
    ['/socket', 'blocking_call', 'socket'],
    ['/child', 'blocking_call', 'child'],
    ['/await', 'loop_free', 'turning'],
  ]) {
    test(`asyncio, with ${path}`, async (t) => {
      const {url} = await startAsyncio(t);
      assert.deepEqual((await causeOf(t, [url + path, ...ONE])).found, expected);
    });
  }

  test('a calm run has no cause', async (t) => {
    const {url} = await startAwkward(t);
    const {found} = await causeOf(t, [`${url}/a?wait=20`, '--max-p99', '900ms']);
    assert.equal(found[0], undefined);
  });

  test('a stopped process', async (t) => {
    const {url, child} = await startAwkward(t);
    const {found} = await causeOf(t, ['--health', `${url}/health`, '-d', '2s'], async (running) => {
      await until(() => running.stderr.includes('Probing'));
      await sleep(700);
      child.kill('SIGSTOP');
      await sleep(600);
      child.kill('SIGCONT');
    });
    assert.deepEqual(found, ['waiting_for_cpu', 'stopped']);
  });

  for (const policy of ['rr', 'none']) {
    test(`one blocked worker of a cluster, scheduled by ${policy}`, async (t) => {
      const port = await freePort();
      const {found, runs} = await causeOf(t, [
        ...[`127.0.0.1:${port}/a?block=1200`, ...ONE, '-d', '2s', '--'],
        ...['env', `NODE_CLUSTER_SCHED_POLICY=${policy}`, ...AWKWARD],
        ...['--port', `${port}`, '--workers', '2'],
      ]);
      // The kernel may hand every kept connection to the other worker.
      if (policy === 'rr' || found[0]) assert.deepEqual(found, ['blocking_call', 'lock']);
      if (policy === 'none') assert.match(runs[1].liveness.restart, /no|borderline/);
    });
  }

  test('behind a proxy, which is free, --pid finds the loop that is not', async (t) => {
    const [server, port] = [await startAwkward(t), await freePort()];
    startNginx(t, `server { listen 127.0.0.1:${port}; location / { proxy_pass ${server.url}; } }`);
    await answers(`http://127.0.0.1:${port}`);
    const args = [`127.0.0.1:${port}/a?block=300`, ...ONE];
    assert.match((await causeOf(t, args)).said, /loop of nginx was free.*give --pid/);
    const {found} = await causeOf(t, [...args, '--pid', `${server.child.pid}`]);
    assert.deepEqual(found, ['blocking_call', 'lock']);
  });

  test('the wrong --pid is not called free', async (t) => {
    const [{url}, {child}] = [await startAwkward(t), await startAwkward(t)];
    const {found, said} = await causeOf(t, [`${url}/a?block=300`, ...ONE, '--pid', `${child.pid}`]);
    assert.equal(found[0], undefined);
    assert.match(said, /not known, as no probe reached the process/);
  });

  test('a server with no event loop is not guessed at', async (t) => {
    const script = `
import http.server, time
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        time.sleep(0.3 if self.path == "/a" else 0)
        self.send_response(204); self.end_headers()
http.server.HTTPServer.request_queue_size = 500
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
print(f"http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()`;
    const {url} = await startListening(t, 'python3', ['-c', script]);
    const {found, said} = await causeOf(t, [`${url}/a`, ...ONE]);
    assert.equal(found[0], undefined);
    assert.match(said, /not known, as no single thread .* event loop/);
  });

  test("nor is another user's", {skip: process.getuid() !== 0}, async (t) => {
    const {url} = await startAwkward(t);
    const program = join(scratchDirectory(t), 'looplab');
    copyFileSync(LOOPLAB, program);
    chmodSync(dirname(program), 0o755);
    const args = ['run', `${url}/a?block=300`, ...ONE, '-d', '1s', '--blame-time', '0s'];
    const {stdout} = await run(program, args, {uid: 65534, gid: 65534, cwd: '/'});
    assert.match(stdout.replaceAll('\n', ' '), /not known, as looplab may not read.*as root/);
  });
});

// One at a time, so that each has a core.

/** On a busy machine, a loop that computes also waits for a core, and is right to say so. */
function assertComputed({loop}) {
  const running = loop.computing_ms + (loop.runnable_ms ?? 0);
  const rest = (loop.turning_ms ?? 0) + (loop.lock_ms ?? 0) + (loop.other_call_ms ?? 0);
  assert.ok(running > 3 * rest, JSON.stringify(loop));
}

test('looplab serve computes on its loop, and leaves it free with a pool', async (t) => {
  const {url} = await startServer(t);
  assertComputed(await causeOf(t, [`${url}/spin/sync?ms=200`, ...ONE]));
  const {found} = await causeOf(t, [`${url}/spin/pool?ms=200`, '--health', '/ready']);
  assert.equal(found[0], 'loop_free');
});

test('asyncio computes', async (t) => {
  assertComputed(await causeOf(t, [`${(await startAsyncio(t)).url}/compute`, ...ONE]));
});

test("nginx's worker computes", async (t) => {
  const port = await freePort();
  const users = scratchFile(t, 'users', 'me:$6$rounds=400000$salt$\n');
  chmodSync(dirname(users), 0o755);
  startNginx(
    t,
    `server { listen 127.0.0.1:${port}; location /health { return 200; }
              location /a { auth_basic a; auth_basic_user_file ${users}; } }`,
    'worker_processes 1;',
  );
  await answers(`http://127.0.0.1:${port}/health`);
  const seen = await causeOf(t, [`me:x@127.0.0.1:${port}/a`, '--expect-status', '401', ...ONE]);
  assertComputed(seen);
  assert.equal(seen.loop.program, 'nginx');
});

test('a loop that is always busy, but turns, is free', async (t) => {
  const {url} = await startAwkward(t);
  const {found} = await causeOf(t, [`${url}/a?spin=1`, '--health', '/health?wait=300', '-c', '2']);
  assert.deepEqual(found, ['loop_free', 'turning']);
});

test('a loop that shares its core waits for it', async (t) => {
  const [, core] = readFileSync('/proc/self/status', 'utf8').match(/Cpus_allowed_list:\s+(\d+)/);
  const {url} = await startListening(t, 'taskset', ['-c', core, ...AWKWARD]);
  for (let i = 0; i < 4; i++) {
    const {child} = start('taskset', ['-c', core, 'sh', '-c', 'while :; do :; done']);
    t.after(() => child.kill('SIGKILL'));
  }
  const {found, said} = await causeOf(t, [`${url}/a?spin=300`, ...ONE]);
  assert.deepEqual(found, ['waiting_for_cpu', 'runnable']);
  assert.match(said, /loop of node was (for \d+% of the time )?waiting for a CPU/);
});

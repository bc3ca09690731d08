import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {Client, ask, metrics, post, request} from '../../support/client.js';
import {LOOPLAB, run, startListening, until, withServer} from '../../support/program.js';

const declaring = (length) =>
  request('/json/worker', {method: 'POST', headers: {'Content-Length': length}});

function assertRefusal(reply, status, flag) {
  assert.equal(reply.status, status);
  assert.ok(reply.json.error.includes(flag), reply.json.error);
}

test('the default head, body and nesting limits', (t) =>
  withServer(t, [], async (server) => {
    assertRefusal(
      await ask(server, '/health', {headers: {A: 'b'.repeat(65536)}}),
      431,
      '--max-head',
    );
    assert.equal((await ask(server, '/health', {headers: {A: 'b'.repeat(65000)}})).status, 200);
    const client = (await Client.open(server)).send(declaring(256 * 2 ** 20 + 1));
    assertRefusal(await client.reply(), 413, '--max-body');
    const nested = (depth) => post(server, '/json/worker', '['.repeat(depth) + ']'.repeat(depth));
    assert.equal((await nested(1024)).json.depth, 1024);
    assertRefusal(await nested(1025), 400, '--max-json-depth');
  }));

test('a refusal reaches a client that reads only after uploading everything', (t) =>
  withServer(t, ['--max-body', '1KiB'], async (server) => {
    const client = await Client.open(server, {allowHalfOpen: true});
    client.socket.pause();
    client.send(declaring(30e6));
    assert.ifError(
      await new Promise((resolve) => client.socket.write(Buffer.alloc(30e6), resolve)),
    );
    client.socket.resume();
    assertRefusal(await client.reply(), 413, '--max-body');
    client.close();
  }));

test('trickling buys time for a body but not for a head', (t) =>
  withServer(t, ['--head-timeout', '300ms', '--body-timeout', '1s'], async (server) => {
    const head = (await Client.open(server)).send('GET /health HTTP/1.1\r\nA: ');
    const body = (await Client.open(server)).send(declaring(31)).send('1');
    for (let i = 0; i < 30; i++) {
      await sleep(50);
      head.send('b');
      body.send(' ');
    }
    assertRefusal(await head.reply(), 408, '--head-timeout');
    assert.equal((await body.reply()).json.numbers, 1);
    assertRefusal(await body.send(declaring(2)).reply(), 408, '--body-timeout');
  }));

test('a client that was on time is not timed out because the loop was blocked', (t) =>
  withServer(t, ['--head-timeout', '1s', '--idle-timeout', '1s'], async (server) => {
    const [idle, halfway] = [await Client.open(server), await Client.open(server)];
    halfway.send('GET /health HTTP/1.1\r\n');
    const blocker = (await Client.open(server)).send(request('/spin/sync?ms=1500'));
    await sleep(100);
    const replies = await Promise.all([
      idle.ask('/health'),
      halfway.send('Host: a\r\n\r\n').reply(),
      blocker.reply(),
    ]);
    assert.deepEqual(
      replies.map((reply) => reply?.status),
      [200, 200, 200],
    );
    assert.equal((await blocker.ask('/health'))?.status, 200);
    assert.equal(await idle.reply(), null, 'and in the end it is closed for being idle');
  }));

test('only bytes that have arrived count against all bodies, and they are given back', (t) =>
  withServer(t, ['--max-bodies', '1MiB'], async (server) => {
    const held = async () => (await metrics(server)).request_body_bytes;
    const holder = (await Client.open(server)).send(declaring(1e6)).send(' '.repeat(800e3));
    await until(async () => (await held()) === 800e3);
    const document = `${' '.repeat(800e3)}1`;
    const refusal = await post(server, '/json/worker', document);
    assertRefusal(refusal, 503, '--max-bodies');
    assert.equal(refusal.headers['retry-after'], '1');
    holder.close();
    await until(async () => (await held()) === 0);
    assert.equal((await post(server, '/json/worker', document)).status, 200);
  }));

test('at the connection limit the longest idle one makes room', (t) =>
  withServer(t, ['--max-connections', '3'], async (server) => {
    const clients = [
      await Client.open(server),
      await Client.open(server),
      await Client.open(server),
    ];
    for (const index of [1, 0, 2]) await clients[index].ask('/health');
    assert.equal((await ask(server, '/health')).status, 200);
    assert.equal(await clients[1].reply(), null);
    assert.equal((await clients[0].ask('/health')).status, 200);
    clients.forEach((client) => client.close());
  }));

test('with four times the connections allowed, nearly all requests are answered', (t) =>
  withServer(t, ['--max-connections', '100'], async (server) => {
    for (const path of ['/health', '/ready']) {
      const load = run('wrk', ['-t1', '-c400', '-d2s', server.url + path]);
      await sleep(500);
      assert.equal((await ask(server, '/health'))?.status, 200);
      const {stdout} = await load;
      const answered = Number(stdout.match(/(\d+) requests in/)[1]);
      const [, read = 0, write = 0] = stdout.match(/read (\d+), write (\d+)/) ?? [];
      assert.ok(answered > 400 && Number(read) + Number(write) < answered / 10, stdout);
    }
  }));

test('time spent waiting for a full server is not held against a client', (t) =>
  withServer(t, ['--max-connections', '8'], async (server) => {
    const blocker = (await Client.open(server)).send(request('/spin/sync?ms=300'));
    const upload = async () => {
      const client = await Client.open(server);
      const headers = {Expect: '100-continue', 'Content-Length': 1};
      await client.ask('/json/sync', {method: 'POST', headers});
      const reply = await client.send('1').reply();
      client.close();
      return reply?.status;
    };
    const statuses = await Promise.all(Array.from({length: 40}, upload));
    assert.ok(statuses.filter((status) => status === 200).length > 30, String(statuses));
    blocker.close();
  }));

test('uploads that trickle cannot keep a health check out', (t) =>
  withServer(t, ['--max-connections', '4'], async (server) => {
    const uploaders = await Promise.all(Array.from({length: 20}, () => Client.open(server)));
    uploaders.forEach((client) => client.send(declaring(1e6)));
    const trickle = setInterval(() => uploaders.forEach((client) => client.send(' ')), 10);
    t.after(() => clearInterval(trickle));
    assert.equal((await ask(server, '/health')).status, 200);
    uploaders.forEach((client) => client.close());
  }));

test('a health check gets in however many connections want a job', (t) =>
  withServer(t, ['--max-connections', '4'], async (server) => {
    const clients = [];
    while (clients.length < 6) {
      clients.push((await Client.open(server)).send(request('/spin/sliced?ms=60000')));
      assert.equal((await ask(server, '/health')).status, 200);
    }
    assertRefusal(await ask(server, '/spin/sliced?ms=1'), 503, '--max-connections');
    clients.forEach((client) => client.close());
  }));

test('with more slow and idle clients than descriptors, a health check gets in', async (t) => {
  const server = await startListening(t, 'sh', [
    '-c',
    'ulimit -n 128; exec "$0" serve --port 0',
    LOOPLAB,
  ]);
  const clients = [];
  for (let i = 0; i < 400; i++) {
    clients.push((await Client.open(server)).send(['', 'GET /hea', declaring(9)][i % 3]));
  }
  assert.equal((await ask(server, '/health')).status, 200);
  clients.forEach((client) => client.close());
});

test('a client that pipelines and never reads meets backpressure, and is dropped in the end', (t) =>
  withServer(t, ['--body-timeout', '2s'], async (server) => {
    const answered = async () =>
      (await metrics(server))['requests_total{route="/health",status="200"}'];
    const client = await Client.open(server);
    client.socket.pause();
    client.send(request('/health').toString().repeat(1e6));
    await until(answered);
    await until(async () => (await metrics(server)).connections === 1);
    assert.ok((await answered()) < 200e3, 'no more than the socket buffers hold');
    client.close();
  }));

test('a slow but steady reader outlasts the body timeout', (t) =>
  withServer(t, ['--body-timeout', '1s'], async (server) => {
    // The kernel holds megabytes, so at this pace the server's own write does not move for seconds.
    const python = String.raw`
import socket, time
client = socket.socket()
client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
client.connect(("127.0.0.1", ${server.port}))
client.sendall(b"GET /assets/timeline.js HTTP/1.1\r\nHost: a\r\n\r\n" * 1200)
client.shutdown(socket.SHUT_WR)
received = b""
for _ in range(60):
    received += client.recv(4096)
    time.sleep(0.05)
print((received + client.makefile("rb").read()).count(b"HTTP/1.1 200"))`;
    const {stdout, stderr} = await run('python3', ['-c', python]);
    assert.equal(stdout, '1200\n', stderr);
  }));

test('unread replies are bounded in total', (t) =>
  withServer(t, ['--max-unsent', '1'], async (server) => {
    const client = await Client.open(server);
    client.socket.pause();
    client.send(request('/').toString().repeat(20e3));
    await until(async () => (await metrics(server))['requests_total{route="/",status="200"}']);
    const began = Date.now();
    await until(async () => (await metrics(server)).connections === 1);
    assert.ok(Date.now() - began < 25e3, 'before the body timeout would have done it');
    client.close();
  }));

test('thousands of pipelined requests do not hold the loop', (t) =>
  withServer(t, [], async (server) => {
    const [greedy, other] = [await Client.open(server), await Client.open(server)];
    greedy.send(request('/spin/sync?ms=1').toString().repeat(30e3));
    await greedy.reply();
    await other.ask('/health');
    const done = (await metrics(server))['jobs_finished_total{mode="sync"}'];
    assert.ok(done < 1000, `${done} were answered first`);
    [greedy, other].forEach((client) => client.close());
  }));

test('a large body that nobody wants is refused before it is sent, and counted', (t) =>
  withServer(t, [], async (server) => {
    const uploading = (target, headers) =>
      ask(server, target, {method: 'POST', headers: {'Content-Length': 3e6, ...headers}});
    assert.equal((await uploading('/nope')).status, 404);
    assert.equal((await uploading('/health')).status, 405);
    assert.equal((await uploading('/json/worker', {'Sec-Fetch-Site': 'cross-site'})).status, 403);
    assert.equal((await uploading('/pbkdf2/worker')).status, 413);
    assert.equal((await metrics(server))['requests_total{route="/pbkdf2/worker",status="413"}'], 1);
    assert.equal((await ask(server, '/file/worker', {body: 'kb=1'})).status, 400);
  }));

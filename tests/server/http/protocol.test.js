import assert from 'node:assert/strict';
import {test} from 'node:test';

import {Client, ask, request} from '../../support/client.js';
import {looplab, run, until, withServer} from '../../support/program.js';

test('pipelined requests are answered in order, whatever their modes', (t) =>
  withServer(t, [], async (server) => {
    const client = await Client.open(server);
    const targets = [
      '/spin/worker?ms=30',
      '/health',
      '/spin/sync?ms=2',
      '/nope',
      '/spin/pool?ms=1',
    ];
    client.send(Buffer.concat(targets.map((target) => request(target))));
    const answers = [];
    while (answers.length < targets.length) {
      const {status, json} = await client.reply();
      answers.push(json.ms ?? json.status ?? status);
    }
    assert.deepEqual(answers, [30, 'ok', 2, 404, 1]);
    client.close();
  }));

test('a client that sends everything and closes its side still gets its quick replies', (t) =>
  withServer(t, [], async (server) => {
    const client = await Client.open(server, {allowHalfOpen: true});
    client.socket.end(Buffer.concat(Array(3000).fill(request('/health'))));
    let replies = 0;
    while (await client.reply()) replies++;
    assert.equal(replies, 3000);
  }));

test('a handler that fails at once, behind a backlog and a half-close, still answers', (t) =>
  withServer(t, [], async (server) => {
    // Node cannot shrink a receive buffer, and only a small one makes the replies back up.
    const python = String.raw`
import re, socket, time
for count in range(400, 1300, 50):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.connect(("127.0.0.1", ${server.port}))
    client.sendall(b"GET /assets/timeline.js HTTP/1.1\r\nHost: a\r\n\r\n" * count +
                   b"GET /spin/sync?ms=0 HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
    client.shutdown(socket.SHUT_WR)
    time.sleep(0.1)
    statuses = re.findall(rb"HTTP/1.1 (\d+)", client.makefile("rb").read())
    assert statuses == [b"200"] * count + [b"400"], (count, len(statuses), statuses[-1:])`;
    const {status, stderr} = await run('python3', ['-c', python]);
    assert.equal(status, 0, stderr);
  }));

test('a client that half-closes gets every reply that costs no job', (t) =>
  withServer(t, [], async (server) => {
    const paths = ['/ready', '/metrics', '/stalls', '/trace', '/lessons'];
    for (const asked of [...paths.map((path) => [path]), paths]) {
      const client = await Client.open(server, {allowHalfOpen: true});
      client.socket.end(Buffer.concat(asked.map((path) => request(path))));
      for (const path of asked) assert.equal((await client.reply())?.status, 200, path);
      assert.equal(await client.reply(), null);
    }
  }));

test("one client's trailer changes nothing for the next request, on any connection", (t) =>
  withServer(t, [], async (server) => {
    const [client, other] = [await Client.open(server), await Client.open(server)];
    for (const next of [other, client]) {
      client.send(
        request('/json/sync', {method: 'POST', headers: {'Transfer-Encoding': 'chunked'}}),
      );
      assert.equal(
        (await client.send('1\r\n7\r\n0\r\nConnection: close\r\n\r\n').reply()).status,
        200,
      );
      assert.equal((await next.ask('/health')).status, 200);
    }
    for (const each of [client, other]) each.close();
  }));

test('an overlong URL, an unknown method and an unknown coding each get their own status', (t) =>
  withServer(t, [], async (server) => {
    for (const [target, options, status, cause] of [
      [`/${'a'.repeat(70e3)}`, {}, 414, /--max-head.*URL/],
      ['/health', {method: 'BREW'}, 501, /method/],
      [
        '/json/sync',
        {method: 'POST', headers: {'Transfer-Encoding': 'br, chunked'}},
        501,
        /chunked/,
      ],
    ]) {
      const reply = await ask(server, target, options);
      assert.equal(reply.status, status);
      assert.match(reply.json.error, cause);
    }
  }));

test('HEAD has the length of the body and none of its bytes', (t) =>
  withServer(t, [], async (server) => {
    const client = await Client.open(server);
    const head = await client.ask('/spin/worker?ms=1', {method: 'HEAD'});
    const get = await client.ask('/spin/worker?ms=1');
    assert.equal(Number(head.headers['content-length']), get.text.length);
    assert.equal(get.status, 200);
    client.close();
  }));

test('Expect: 100-continue is answered before the body, with 100 or the refusal', (t) =>
  withServer(t, ['--max-body', '10'], async (server) => {
    const expecting = (length) => ({
      method: 'POST',
      headers: {Expect: '100-continue', 'Content-Length': length},
    });
    const client = await Client.open(server);
    assert.equal((await client.ask('/json/sync', expecting(2))).status, 100);
    assert.equal((await client.send('[]').reply()).json.arrays, 1);
    client.close();
    assert.equal((await ask(server, '/json/sync', expecting(11))).status, 413);
    assert.equal((await ask(server, '/nope', expecting(2))).status, 404);
  }));

test('a connection stays open exactly when the request asks for that', (t) =>
  withServer(t, [], async (server) => {
    for (const [rest, connection] of [
      ['HTTP/1.1\r\nHost: a\r\nConnection: close', 'close'],
      ['HTTP/1.0', 'close'],
      ['HTTP/1.0\r\nConnection: keep-alive', 'keep-alive'],
    ]) {
      const client = (await Client.open(server)).send(`GET /ready ${rest}\r\n\r\n`.repeat(2));
      assert.equal((await client.reply()).headers.connection, connection);
      assert.equal((await client.reply())?.status, connection === 'close' ? undefined : 200);
      client.close();
    }
  }));

test('nothing after a framing error is taken for a request', (t) =>
  withServer(t, [], async (server) => {
    const client = await Client.open(server);
    client.send(`${request('/health')}GET /health HTTP/1.1\nHost: a\n\n${request('/health')}`);
    assert.equal((await client.reply()).status, 200);
    assert.match((await client.reply()).json.error, /CRLF/);
    assert.equal(await client.reply(), null);
  }));

test('a 404 lists the routes, and a 405 has Allow', (t) =>
  withServer(t, [], async (server) => {
    assert.match((await ask(server, '/pbkdf2/fast')).json.error, /\/health .*\/pbkdf2\/worker/);
    const {status, headers} = await ask(server, '/json/pool', {method: 'DELETE'});
    assert.deepEqual([status, headers.allow], [405, 'GET, HEAD, POST, PUT']);
    assert.equal((await ask(server, '/health', {method: 'POST'})).headers.allow, 'GET, HEAD');
  }));

test('a page on another site can start no work', (t) =>
  withServer(t, [], async (server) => {
    const from = async (site, target, method) =>
      (await ask(server, target, {method, headers: {'Sec-Fetch-Site': site}})).status;
    assert.equal(await from('cross-site', '/spin/sync?ms=1'), 403);
    assert.equal(await from('cross-site', '/lessons/puzzle'), 403);
    assert.equal(await from('cross-site', '/lessons', 'POST'), 403);
    assert.equal(await from('cross-site', '/health'), 200);
    assert.equal(await from('same-origin', '/spin/sync?ms=1'), 200);
  }));

test('it listens on loopback by default, and names a port that is in use', (t) =>
  withServer(t, [], async (server) => {
    assert.match(server.url, /^http:\/\/127\.0\.0\.1:/);
    await until(() => server.stderr.includes(`curl ${server.url}/health`));
    assert.doesNotMatch(server.stderr, /Warning/);
    const second = await looplab(['serve', '--port', String(server.port)]);
    assert.equal(second.status, 2);
    assert.match(second.stderr, /cannot listen on .*already in use.*--port/);
  }));

test('it serves IPv6', (t) =>
  withServer(t, ['--host', '::1'], async (server) => {
    assert.match(
      (await run('curl', ['-sg', '--noproxy', '*', `${server.url}/health`])).stdout,
      /"ok"/,
    );
  }));

test('binding beyond loopback says what that exposes', (t) =>
  withServer(t, ['--host', '0.0.0.0'], async (server) => {
    await until(() => server.stderr.includes('curl'));
    assert.match(server.stderr, /not loopback, and there is no authentication/);
  }));

test('wrong usage exits with 2 and names the flag', async () => {
  for (const flag of [
    ['--port', '70000'],
    ['--workers', '0'],
    ['--grace', '5'],
    ['--max-body', '1XB'],
    ['--fast'],
  ]) {
    const {status, stderr} = await looplab(['serve', ...flag]);
    assert.equal(status, 2);
    assert.ok(stderr.includes(flag[0]), stderr);
  }
});

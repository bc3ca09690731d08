import assert from 'node:assert/strict';
import {createHash} from 'node:crypto';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {Client, ask, metrics, post, request} from '../support/client.js';
import {run, startServer, until, withServer} from '../support/program.js';

const MIB = 2 ** 20;
const upload = (headers) => request('/json/stream', {method: 'POST', headers});
const untilMetrics = (server, holds) => until(async () => holds(await metrics(server)), `${holds}`);

/** Asks, and reads nothing until its socket is resumed. */
async function stalledReader(server, path) {
  const client = await Client.open(server);
  client.socket.pause();
  return client.send(request(path));
}

test("the three downloads are the file job's bytes, and keep their connection", (t) =>
  withServer(t, [], async (server) => {
    const {sha256} = (await ask(server, '/file/worker?kb=3072')).json;
    for (const way of ['whole', 'unpaced', 'paced']) {
      const bytes = await (await fetch(`${server.url}/download/${way}?mb=3`)).arrayBuffer();
      assert.equal(createHash('sha256').update(Buffer.from(bytes)).digest('hex'), sha256, way);

      const client = await Client.open(server);
      const head = await client.ask(`/download/${way}`, {method: 'HEAD'});
      assert.equal(head.headers['content-length'], String(32 * MIB));
      client.send(request(`/download/${way}?mb=1`) + request('/health'));
      assert.equal((await client.reply()).status, 200);
      assert.equal((await client.reply()).json.status, 'ok');
      client.close();
    }
    assert.match((await ask(server, '/download/paced?mb=16385')).json.error, /16,?384/);
  }));

test('a stalled reader of paced holds one piece, and one of the others holds the rest', (t) =>
  withServer(t, [], async (server) => {
    const paced = await stalledReader(server, '/download/paced?mb=16384');
    await untilMetrics(server, (now) => now.reply_bytes > 0);
    await sleep(200);
    assert.ok((await metrics(server)).reply_bytes <= 65536);

    const whole = await stalledReader(server, '/download/whole');
    await untilMetrics(server, (now) => now.reply_bytes > 32 * MIB);
    const unpaced = await stalledReader(server, '/download/unpaced');
    await untilMetrics(server, (now) => now.reply_bytes > 56 * MIB);

    for (const [mb, status] of [
      [1, 503],
      [65, 400],
    ]) {
      const refused = await ask(server, `/download/unpaced?mb=${mb}`);
      assert.equal(refused.status, status);
      assert.match(refused.json.error, /--max-unsent/);
    }
    await sleep(300); // past a sweep, which has no cause to close any of them
    assert.equal((await metrics(server)).connections, 4);

    for (const client of [paced, whole, unpaced]) client.close();
    await untilMetrics(server, (now) => now.reply_bytes === 0 && now.connections === 1);
    assert.equal(
      (await metrics(server))['requests_total{route="/download/paced",status="499"}'],
      1,
    );
    assert.equal((await ask(server, '/download/whole?mb=1')).status, 200);
  }));

test('readers of paced are not closed on for the one piece that each holds', (t) =>
  withServer(t, ['--max-unsent', '100KiB'], async (server) => {
    const readers = [];
    while (readers.length < 4) readers.push(await stalledReader(server, '/download/paced'));
    await untilMetrics(server, (now) => now.reply_bytes === 4 * 65536);
    await sleep(300); // past a sweep
    assert.equal((await metrics(server)).connections, 5);
    assert.equal((await ask(server, '/download/whole', {method: 'HEAD'})).status, 400);
    readers.forEach((client) => client.close());
  }));

test('a streamed body is not held, and only --max-stream bounds it', (t) =>
  withServer(
    t,
    '--max-body 1KiB --max-bodies 1KiB --max-stream 4MiB'.split(' '),
    async (server) => {
      const ofSize = (size) => `[${' '.repeat(size - 2)}]`;
      assert.equal((await post(server, '/json/stream', ofSize(4 * MIB))).json.bytes, 4 * MIB);
      assert.match(
        (await post(server, '/json/stream', ofSize(5 * MIB))).json.error,
        /--max-stream/,
      );
      const chunked = await run('curl', ['-sT-', `${server.url}/json/stream`], {
        input: ofSize(5 * MIB),
      });
      assert.match(chunked.stdout, /--max-stream/);
    },
  ));

test('a bad byte is refused when it arrives, while the rest is still to come', (t) =>
  withServer(t, [], async (server) => {
    const client = (await Client.open(server)).send(upload({'Content-Length': 2 ** 33}));
    client.send('[1, tr');
    await ask(server, '/stalls'); // by its answer, that piece has been parsed
    const {status, headers, json} = await client.send('x').reply();
    assert.deepEqual([status, json.offset, headers.connection], [400, 4, 'close']);
    client.close();
  }));

test('a silent sender gets 408, a stalled reader is closed on, and steady ones go on', (t) =>
  withServer(t, ['--body-timeout', '1s'], async (server) => {
    const silent = (await Client.open(server)).send(upload({'Content-Length': 9}) + '[');
    const stalled = await stalledReader(server, '/download/paced?mb=1000');
    const steady = (await Client.open(server)).send(upload({'Content-Length': 16}));
    for (const byte of `[${' '.repeat(14)}]`) await sleep(100).then(() => steady.send(byte));
    assert.equal((await steady.reply()).json.bytes, 16);
    assert.match((await silent.reply()).json.error, /silent for 1 s \(--body-timeout\)/);
    await untilMetrics(
      server,
      (now) => now['requests_total{route="/download/paced",status="499"}'],
    );
    for (const client of [silent, stalled, steady]) client.close();
  }));

test('streams leave connections for other handlers, and their time is their own', (t) =>
  withServer(t, ['--max-connections', '8'], async (server) => {
    await post(server, '/json/stream', JSON.stringify(Array(1e6).fill(1)));
    const {traceEvents} = (await ask(server, '/trace')).json;
    assert.ok(traceEvents.some(({name, cat}) => name === '/json/stream' && cat === 'loop'));

    const held = [];
    while (held.length < 4)
      held.push((await Client.open(server)).send(upload({'Content-Length': 9})));
    await until(async () => (await ask(server, '/download/paced?mb=1')).status === 503);
    assert.equal((await ask(server, '/ready')).status, 200);
    held.forEach((client) => client.close());
  }));

test('shutdown refuses an unfinished upload, and cuts a download short', async (t) => {
  const server = await startServer(t, ['--grace', '100ms']);
  const sender = (await Client.open(server)).send(upload({'Content-Length': 9}) + '[');
  const reader = await stalledReader(server, '/download/paced?mb=1000');
  await untilMetrics(server, (now) => now.reply_bytes > 0);
  server.child.kill('SIGTERM');
  assert.match((await sender.reply()).json.error, /shut down/);
  reader.socket.resume();
  assert.equal(await reader.reply(), null);
  assert.ok(!reader.received.includes('shut down'), 'no error is written into the bytes');
  assert.equal((await server.ended).status, 0);
});

test('downloads that are reset together end in turns, so another client is answered first', (t) =>
  withServer(t, [], async (server) => {
    const readers = [];
    while (readers.length < 200)
      readers.push(await stalledReader(server, '/download/paced?mb=999'));
    await untilMetrics(server, (now) => now.reply_bytes >= 200 * 65536);
    const other = await Client.open(server);
    await other.ask('/health');
    server.child.kill('SIGSTOP');
    for (const {socket} of readers) socket.resetAndDestroy();
    await sleep(100);
    const reply = other.ask('/metrics');
    await sleep(100);
    server.child.kill('SIGCONT');
    assert.ok((await reply).text.match(/^\S*connections (\d+)/m)[1] > 100);
    other.close();
    await untilMetrics(server, (now) => now.connections === 1);
  }));

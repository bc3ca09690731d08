import assert from 'node:assert/strict';
import {createHash, pbkdf2Sync} from 'node:crypto';
import {test} from 'node:test';

import {Client, ask, metrics, post, request} from '../support/client.js';
import {holdJobs, untilUnfinished} from '../support/held_jobs.js';
import {until, withServer} from '../support/program.js';

const MODES = ['sync', 'microtask', 'sliced', 'pool', 'worker'];
const fileContent = Buffer.alloc(2 ** 20).map((_, i) => i % 251);
const records = JSON.stringify(Array(20e3).fill({a: [1, 'é', null, true]}));

const CASES = [
  {
    job: 'pbkdf2?password=p%C3%A4+ss&salt=&iterations=3000&keylen=100&digest=SHA-512',
    expected: {key: pbkdf2Sync('pä ss', '', 3000, 100, 'sha512').toString('hex')},
  },
  {
    job: 'json',
    body: records,
    expected: {
      bytes: Buffer.byteLength(records),
      objects: 20e3,
      arrays: 20e3 + 1,
      strings: 20e3,
      numbers: 20e3,
      booleans: 20e3,
      nulls: 20e3,
      depth: 3,
    },
  },
  {
    job: 'file?kb=2500',
    expected: {
      bytes: 2500 * 1024,
      sha256: createHash('sha256')
        .update(Buffer.alloc(2500 * 1024, fileContent))
        .digest('hex'),
    },
  },
  {job: 'spin?ms=5', expected: {ms: 5}},
];

test('every job gives the same answer in every mode', (t) =>
  withServer(t, [], async (server) => {
    for (const {job, body, expected} of CASES) {
      for (const mode of MODES) {
        const target = `/${job.replace(/\?|$/, `/${mode}$&`)}`;
        const reply = await (body ? post(server, target, body) : ask(server, target));
        assert.deepEqual(reply.json, expected, target);
      }
    }
    const builtIn = await Promise.all(MODES.map((mode) => ask(server, `/json/${mode}?mb=2`)));
    assert.equal(new Set(builtIn.map(({text}) => text)).size, 1);
    assert.equal(builtIn[0].json.bytes, 2 * 2 ** 20);
  }));

for (const [mode, threads] of [
  ['sliced', 0],
  ['pool', 4],
  ['worker', 1],
]) {
  test(`${mode}: a full queue sheds jobs but not /health, and departures free it`, (t) =>
    withServer(t, ['--workers', '1', '--queue', '2'], async (server) => {
      const clients = await holdJobs(server, mode, threads + 2);
      const refusal = await ask(server, `/spin/${mode}?ms=1`);
      assert.deepEqual([refusal.status, refusal.headers['retry-after']], [503, '1']);
      assert.match(refusal.json.error, /--queue/);
      const upload = {method: 'POST', headers: {'Content-Length': 1e8}};
      assert.equal((await ask(server, `/json/${mode}`, upload)).status, 503, 'without its body');
      assert.equal((await ask(server, '/health')).status, 200);
      if (threads > 0)
        await until(async () => (await metrics(server))[`queue_depth{mode="${mode}"}`] === 2);

      clients.pop().socket.end(); // closing only its own side is leaving too
      await untilUnfinished(server, mode, threads + 1);
      clients.forEach((client) => client.close());
      await untilUnfinished(server, mode, 0);
      const after = await metrics(server);
      assert.equal(after[`jobs_cancelled_total{mode="${mode}"}`], threads + 2);
      assert.equal(after[`jobs_rejected_total{mode="${mode}"}`], 2);
      assert.equal((await ask(server, `/spin/${mode}?ms=1`)).status, 200);
    }));
}

test('a departure is seen even while backpressure has paused reading', (t) =>
  withServer(t, [], async (server) => {
    const [client] = await holdJobs(server, 'worker', 1);
    client.socket.end(request('/health').toString().repeat(1000));
    await untilUnfinished(server, 'worker', 0);
    assert.equal((await metrics(server))['jobs_cancelled_total{mode="worker"}'], 1);
  }));

test('a full shared pool holds up /ready, and full workers do not', (t) =>
  withServer(t, ['--workers', '1'], async (server) => {
    const workers = await holdJobs(server, 'worker', 2);
    assert.equal((await ask(server, '/ready')).status, 200);
    const pool = await holdJobs(server, 'pool', 4);
    const ready = (await Client.open(server)).send(request('/ready'));
    for (let i = 0; i < 20; i++) await ask(server, '/health');
    assert.equal(ready.received.length, 0);
    pool[0].close();
    assert.equal((await ready.reply()).status, 200);
    [...workers, ...pool, ready].forEach((client) => client.close());
  }));

test('Job-Copies runs that many, admits all or none, and ends them all with its client', (t) =>
  withServer(t, ['--workers', '1', '--queue', '4'], async (server) => {
    const copies = (count) => ({headers: {'Job-Copies': count}});
    for (const mode of MODES) {
      assert.deepEqual((await ask(server, `/spin/${mode}?ms=1`, copies(3))).json, {ms: 1});
      assert.equal((await metrics(server))[`jobs_finished_total{mode="${mode}"}`], 3);
    }
    assert.equal((await ask(server, '/spin/worker?ms=1', copies(6))).status, 400);
    assert.match((await ask(server, '/spin/worker', copies(33))).json.error, /from 1 to 32/);

    const client = (await Client.open(server)).send(request('/spin/worker?ms=60000', copies(4)));
    await untilUnfinished(server, 'worker', 4);
    assert.equal((await ask(server, '/spin/worker?ms=1', copies(2))).status, 503);
    client.close();
    await untilUnfinished(server, 'worker', 0);
  }));

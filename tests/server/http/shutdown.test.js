import assert from 'node:assert/strict';
import {test} from 'node:test';

import {Client, request} from '../../support/client.js';
import {holdJobs, untilUnfinished} from '../../support/held_jobs.js';
import {startServer, until} from '../../support/program.js';

async function signal(server, name) {
  server.child.kill(name);
  await until(() => server.stderr.includes('shutting down'));
}

for (const name of ['SIGTERM', 'SIGINT']) {
  test(`${name} stops accepting, lets an accepted job reply, and refuses the rest`, async (t) => {
    const server = await startServer(t, ['--grace', '60s']);
    const [holder] = await holdJobs(server, 'sliced', 1);
    const [accepted, late, checker, idle] = await Promise.all(
      [0, 1, 2, 3].map(() => Client.open(server)),
    );
    accepted.send(request('/spin/worker?ms=500'));
    await untilUnfinished(server, 'worker', 1);
    await signal(server, name);

    await assert.rejects(Client.open(server), {code: 'ECONNREFUSED'});
    assert.equal((await late.ask('/spin/worker?ms=1')).status, 503);
    assert.equal((await checker.ask('/health')).status, 200);
    const reply = await accepted.reply();
    assert.deepEqual([reply.json.ms, reply.headers.connection], [500, 'close']);
    holder.close();
    assert.equal(await idle.reply(), null);
    assert.equal((await server.ended).status, 0, server.stderr);
  });
}

test('whatever outlasts the grace period gets 503, and the exit is still clean', async (t) => {
  const server = await startServer(t, ['--grace', '200ms', '--workers', '1']);
  const uploading = (await Client.open(server)).send(
    request('/json/sync', {method: 'POST', headers: {'Content-Length': 9}}),
  );
  const lesson = (await Client.open(server)).send(
    request('/lessons', {method: 'POST', body: '{"steps": [{"op": "setTimeout", "ms": 60000}]}'}),
  );
  const clients = [uploading, lesson];
  for (const [mode, count] of [
    ['sliced', 2],
    ['worker', 2],
    ['pool', 5],
  ]) {
    clients.push(...(await holdJobs(server, mode, count)));
  }
  await signal(server, 'SIGTERM');
  for (const client of clients) assert.equal((await client.reply()).status, 503);
  assert.equal((await server.ended).status, 0, server.stderr);
});

test('a second signal ends it in the middle of a sync job', async (t) => {
  const server = await startServer(t);
  const client = (await Client.open(server)).send(request('/spin/sync?ms=60000'));
  await until(() => server.stderr.includes('is still in /spin/sync'));
  server.child.kill('SIGINT');
  server.child.kill('SIGTERM');
  assert.ok([130, 143].includes((await server.ended).status));
  assert.equal(await client.reply(), null);
});

test('sync jobs that have not begun do not begin after the signal', async (t) => {
  const server = await startServer(t, ['--grace', '0s']);
  const [first, ...queued] = await Promise.all([0, 1, 2].map(() => Client.open(server)));
  first.send(request('/spin/sync?ms=1500'));
  await until(() => server.stderr.includes('is still in /spin/sync'));
  queued.forEach((client) => client.send(request('/spin/sync?ms=60000')));
  server.child.kill('SIGTERM');
  const replies = await Promise.all([first, ...queued].map((client) => client.reply()));
  assert.deepEqual(
    replies.map(({status}) => status),
    [200, 503, 503],
  );
  assert.equal((await server.ended).status, 0);
});

test('it outlives the reader of its standard error', async (t) => {
  const server = await startServer(t);
  const client = await Client.open(server);
  server.child.stderr.destroy();
  assert.equal((await client.ask('/spin/sync?ms=700')).status, 200);
  server.child.kill('SIGTERM');
  assert.equal((await server.ended).status, 0);
});

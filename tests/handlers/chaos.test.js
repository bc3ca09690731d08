// Clients come, misbehave and leave at random, in every mode and stream. Each accepted request must end once.

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {Client, ask, metrics, request} from '../support/client.js';
import {startServer, until} from '../support/program.js';
import {seeded} from '../support/random.js';

const MODES = ['sync', 'microtask', 'sliced', 'pool', 'worker'];
const BODY = JSON.stringify(Array(60e3).fill('text'));

function randomJob({below, pick}) {
  const mode = pick(MODES);
  return pick([
    () => request(`/spin/${mode}?ms=${1 + below(15)}`),
    () => request(`/pbkdf2/${mode}?iterations=${1 + below(5000)}`),
    () => request(`/file/${mode}?kb=${1 + below(2000)}`),
    () => request(`/json/${mode}`, {method: 'POST', body: BODY}),
    () => request('/json/stream', {method: 'POST', body: BODY}),
    () => request(`/download/${pick(['whole', 'unpaced', 'paced'])}?mb=${1 + below(2)}`),
  ])();
}

/** Sends a few jobs, and either reads exactly one reply to each or leaves in some rude way. */
async function visit(server, random) {
  const jobs = Array.from({length: 1 + random.below(3)}, () => randomJob(random));
  const manner = random.pick(['patient', 'patient', 'close', 'reset', 'half-close', 'cut short']);
  const delay = random.below(15);
  const client = await Client.open(server).catch(() => null);
  if (!client) return [];
  const bytes = Buffer.concat(jobs);
  client.send(manner === 'cut short' ? bytes.subarray(0, -3) : bytes);
  if (manner !== 'patient') {
    await sleep(delay);
    if (manner === 'half-close') client.socket.end();
    else if (manner === 'reset' && !client.isClosed) client.socket.resetAndDestroy();
    else client.close();
    return [];
  }
  client.send(request('/nope', {headers: {Connection: 'close'}}));
  const replies = [];
  for (let reply; (reply = await client.reply());) replies.push(reply);
  const wasCutOff = replies.at(-1)?.status !== 404;
  assert.ok(wasCutOff ? replies.length <= jobs.length + 1 : replies.length === jobs.length + 1);
  for (const {status} of replies.slice(0, jobs.length)) assert.ok(status === 200 || status === 503);
  // Refusing a body before it has come ends the connection, and says so.
  return [{wasDropped: replies.at(-1)?.headers.connection !== 'close'}];
}

async function crowd(server, seed, visitsEach) {
  const visitors = Array.from({length: 12}, async (_, i) => {
    const random = seeded(seed * 100 + i);
    const outcomes = [];
    for (let n = 0; n < visitsEach; n++) outcomes.push(...(await visit(server, random)));
    return outcomes;
  });
  return (await Promise.all(visitors)).flat();
}

const sum = (samples, pattern) =>
  Object.entries(samples).reduce(
    (total, [name, value]) => total + (pattern.test(name) ? value : 0),
    0,
  );

for (const seed of [1, 2, 3]) {
  test(`seed ${seed}`, async (t) => {
    const flags = '--workers 2 --queue 2 --grace 10ms --max-unsent 4MiB';
    const server = await startServer(t, flags.split(' '));
    assert.ok((await crowd(server, seed, 15)).every(({wasDropped}) => !wasDropped));

    const settled = await until(async () => {
      const now = await metrics(server);
      return (
        now.connections === 1 &&
        sum(now, /^(jobs_unfinished|queue_depth|request_body_bytes|reply_bytes)/) === 0 &&
        now
      );
    });
    assert.ok(sum(settled, /^jobs_cancelled/) > 0 && sum(settled, /^jobs_finished/) > 0);
    for (const mode of MODES) {
      const jobsEnded = sum(
        settled,
        new RegExp(`^jobs_(finished|cancelled|rejected)_total.*"${mode}"`),
      );
      assert.equal(sum(settled, new RegExp(`^requests_total.*/${mode}"`)), jobsEnded, mode);
    }

    const {status: withAllRoom} = await ask(server, '/download/whole?mb=4');
    assert.equal(withAllRoom, 200, 'every reservation was given back');

    const lastCrowd = crowd(server, seed + 10, 15);
    await sleep(100 * seed);
    server.child.kill('SIGTERM');
    await lastCrowd;
    const {status, stderr} = await server.ended;
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /uncaught/);
  });
}

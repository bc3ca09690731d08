// Each of these is a case in which wrk, or a naive prober, reports that all is well.

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {until} from '../support/program.js';
import {measure, startAwkward} from './measuring.js';

const GATE = ['--max-p99', '900ms'];

test('a 2.5 s freeze shows in full and fails the gate', async (t) => {
  const {url} = await startAwkward(t);
  const {status, runs, said} = await measure(t, [
    `${url}/freeze-once?ms=2500`,
    '-d',
    '4s',
    ...GATE,
  ]);
  const {health, load} = runs[1];
  assert.equal(status, 1);
  assert.match(said, /FAIL \/freeze-once: health p99/);
  assert.ok(health.max_ms >= 2480 && health.slower_than_1s >= 148 && health.failed === 0);
  assert.ok(load.wrk.max_ms < 2000 && load.wrk.left_out === 8, 'wrk alone would have missed it');
});

test('a freeze that outlasts the run fails the gate, and the command still ends', async (t) => {
  const {url} = await startAwkward(t);
  let loadEnded;
  const {status, runs} = await measure(
    t,
    [`${url}/freeze-once?ms=600000`, `${url}/next`, ...GATE],
    async (running) => {
      await until(() => running.stderr.includes('wrk on'));
      loadEnded = Date.now() + 1000;
    },
  );
  const {health, fresh} = runs[1];
  assert.equal(status, 1);
  assert.ok(
    health.sent === 100 && health.failed > 50 && health.max_ms > 8000 && fresh.failed === 1,
  );
  assert.ok(Date.now() - loadEnded < 12_000); // 10 s, and room for a slow machine
});

for (const [path, cause] of [
  ['/status/404', /mostly with status 404/],
  ['/status/503', /mostly with status 503/],
  ['/silent', /the load got no answer/],
]) {
  test(`a load on ${path} is never a pass`, async (t) => {
    const {status, said, runs} = await measure(t, [(await startAwkward(t)).url + path, ...GATE]);
    assert.equal(status, 2);
    assert.match(said, cause);
    assert.doesNotMatch(said, /PASS/);
    assert.equal(runs[1].load.ok_per_s, 0);
  });
}

for (const [path, cause] of [
  ['/sicken', /status 503/],
  ['/crash', /got no answer/],
]) {
  test(`quick health failures after ${path} fail the gate`, async (t) => {
    const {status, said, runs} = await measure(t, [(await startAwkward(t)).url + path, ...GATE]);
    assert.equal(status, 1);
    assert.match(said, cause);
    assert.ok(runs[1].health.failed > 50);
  });
}

test('the probe does not cause the delay that it reports', async (t) => {
  // Each turn takes 400 ms and accepts one connection, so a probe needs two turns at the most.
  const {runs} = await measure(t, [
    `${(await startAwkward(t)).url}/block?ms=400`,
    '-c',
    '1',
    '-d',
    '4s',
  ]);
  assert.ok(runs[1].health.max_ms < 1300, String(runs[1].health.max_ms));
  assert.equal(runs[1].health.on_new_connections, 0);
});

test('if the measuring side falls behind, the report says so', async (t) => {
  const {said, runs} = await measure(
    t,
    [`${(await startAwkward(t)).url}/fine`, '-d', '2s'],
    async (running) => {
      await until(() => running.stderr.includes('wrk on'));
      await sleep(800);
      running.child.kill('SIGSTOP');
      await sleep(400);
      running.child.kill('SIGCONT');
    },
  );
  assert.match(said, /\/fine: the measuring side fell behind/);
  assert.equal(runs[1].health.sent, 200);
});

test('a load with more requests left waiting than answered is never a pass', async (t) => {
  const {status, said} = await measure(t, [
    `${(await startAwkward(t)).url}/mostly-silent`,
    ...GATE,
  ]);
  assert.equal(status, 2);
  assert.match(said, /only 3 load requests were answered while 8 were left waiting/);
});

test('a slow health check gets enough connections not to queue behind itself', async (t) => {
  const {runs} = await measure(t, [
    `${(await startAwkward(t)).url}/fine`,
    '--health',
    '/health-slow',
  ]);
  assert.ok(
    runs[0].health.p50_ms >= 199 && runs[0].health.p50_ms < 400,
    String(runs[0].health.p50_ms),
  );
});

test('the probe leaves a server with few connections room for the load', async (t) => {
  const {status, said, runs} = await measure(t, [
    `${(await startAwkward(t, '127.0.0.1', '40')).url}/fine`,
    ...GATE,
  ]);
  assert.equal(status, 0, said);
  assert.equal(runs[1].load.failed, 0);
});

test('replies that end with their connection are not failures', async (t) => {
  const {runs} = await measure(t, [`${(await startAwkward(t)).url}/health-unframed`, '-c', '1']);
  assert.ok(runs[1].load.ok > 0 && runs[1].load.failed === 0, JSON.stringify(runs[1].load));
});

// Each of these is a case in which wrk, or a naive prober, reports that all is well.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {measure, sideBySide, startAwkward} from './measuring.js';

const GATE = ['--max-p99', '900ms'];

sideBySide('the measurement', () => {
  test('a 2.5 s freeze shows in full, where wrk leaves it out', async (t) => {
    const {url} = await startAwkward(t);
    const {status, runs} = await measure(t, [
      `${url}/a?wait=5&from=50&upto=50&block=2500`,
      '-d',
      '4s',
      '--wrk',
      ...GATE,
    ]);
    const {health, load} = runs[1];
    assert.equal(status, 1);
    assert.ok(health.max_ms >= 2480 && health.slower_than_1s >= 148 && health.failed === 0);
    assert.ok(load.wrk.max_ms < 2000 && load.wrk.left_out === 8);
  });

  test('a freeze that outlasts the run fails the gate, and the command still ends', async (t) => {
    const {url} = await startAwkward(t);
    const {status, runs} = await measure(t, [
      `${url}/a?from=2&block=600000`,
      `${url}/next`,
      '--patience',
      '2s',
      '--probe-period',
      '1s',
      ...GATE,
    ]);
    const {health, fresh} = runs[1];
    assert.equal(status, 1);
    assert.deepEqual([runs[1].rounds[0].recovery, runs[1].liveness.restart], ['frozen', 'yes']);
    assert.ok(
      health.sent === 100 && health.failed > 50 && health.max_ms > 2000 && fresh.failed === 1,
    );
  });

  test('after a crash, each connect that fails is a failed sample', async (t) => {
    const {url} = await startAwkward(t);
    const {status, runs} = await measure(t, [
      `${url}/a?from=2&exit=0`,
      '--patience',
      '1s',
      ...GATE,
    ]);
    assert.equal(status, 1);
    assert.equal(runs[1].health.samples.at(-1).error, 'cannot connect');
    assert.ok(runs[1].load.failures['cannot connect'] > 0);
  });

  test('the probe does not cause the delay that it reports', async (t) => {
    // Each turn takes 400 ms and accepts one connection, so a probe needs two turns at the most.
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [`${url}/a?block=400`, '-c', '1', '-d', '4s']);
    assert.ok(runs[1].health.max_ms < 1300, String(runs[1].health.max_ms));
    assert.equal(runs[1].health.on_new_connections, 0);
  });

  test('the probe is not in step with a regular load', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [
      `${url}/a?block=40`,
      '--rate',
      '10',
      '--probe-rate',
      '10',
      '-d',
      '7s',
    ]);
    const waited = runs[1].health.samples.filter(({latency_ms}) => latency_ms > 10).length;
    assert.ok(waited > 15 && waited < 55, `${waited} of 70`);
  });

  test('a slow health check gets enough connections not to queue behind itself', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [`${url}/a?wait=20`, '--health', '/health?wait=200']);
    assert.ok(
      runs[0].health.p50_ms >= 199 && runs[0].health.p50_ms < 400,
      String(runs[0].health.p50_ms),
    );
  });

  for (const flags of [[], ['--wrk']]) {
    test(`the probe leaves a server with few connections room for the load ${flags}`, async (t) => {
      const {url} = await startAwkward(t, '--max-connections', '40');
      const {status, said, runs} = await measure(t, [`${url}/a?wait=20`, ...flags, ...GATE]);
      assert.equal(status, 0, said);
      assert.equal(runs[1].load.failed, 0);
    });
  }
});

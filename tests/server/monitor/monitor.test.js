import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {Client, ask, metrics, request} from '../../support/client.js';
import {holdJobs} from '../../support/held_jobs.js';
import {run, until, withServer} from '../../support/program.js';

const stalls = async (server) => (await ask(server, '/stalls')).json.stalls;
// A busy machine may add stalls of its own, which blame no route.
const blamed = async (server) => (await stalls(server)).filter(({route}) => route !== null);

async function timed(promise) {
  const began = performance.now();
  return {...(await promise), ms: performance.now() - began};
}

test('a long stall is announced, explained to those who waited, logged and counted', (t) =>
  withServer(t, [], async (server) => {
    const open = await Client.open(server);
    const before = await metrics(server); // a stall just after a scrape must not be lost
    const job = ask(server, '/spin/sync?ms=2500');
    await until(() => server.stderr.includes('blocked for'));
    assert.match(server.stderr, /is still in \/spin\/sync/);

    for (const {json, ms} of await Promise.all([
      timed(open.ask('/health')),
      timed(ask(server, '/health')),
    ])) {
      assert.equal(json.blocked_by, '/spin/sync');
      assert.ok(Math.abs(json.waited_ms - ms) < 0.1 * ms, `${json.waited_ms} against ${ms}`);
    }
    await job;
    assert.deepEqual((await open.ask('/health')).json.blocked_by, null);

    const [stall] = await blamed(server);
    assert.ok(
      stall.duration_ms >= 2500 && stall.cpu_ms >= 2490 && stall.cpu_ms <= stall.duration_ms,
    );
    assert.ok(Math.abs(Date.now() - Date.parse(stall.at) - stall.duration_ms) < 2000, stall.at);
    assert.ok(server.stderr.match(/blocked for/g).length <= 1 + stall.duration_ms / 2000);

    const key = 'loop_blocked_seconds_total{route="/spin/sync"}';
    const [after, again] = [await metrics(server), await metrics(server)];
    assert.equal(before[key], 0);
    assert.ok(after[key] >= 2.45 && after[key] * 1000 <= stall.duration_ms + 1);
    assert.equal(again[key], after[key]);
    assert.ok(after['loop_delay_seconds_bucket{le="1"}'] < 0.99 * after.loop_delay_seconds_count);
    open.close();
  }));

test('a report read in the same turn as a stall includes it', (t) =>
  withServer(t, [], async (server) => {
    const [first, second, reader] = await Promise.all([0, 1, 2].map(() => Client.open(server)));
    first.send(request('/spin/sync?ms=700'));
    await until(() => server.stderr.includes('blocked for'));
    second.send(request('/spin/microtask?ms=100'));
    const {json} = await reader.ask('/stalls');
    assert.deepEqual(json.stalls.map(({route}) => route).filter(Boolean), [
      '/spin/microtask',
      '/spin/sync',
    ]);
    [first, second, reader].forEach((client) => client.close());
  }));

test('sliced work makes the loop busy, and never stalls it', (t) =>
  withServer(t, [], async (server) => {
    const before = await metrics(server);
    await Promise.all([0, 1, 2, 3].map(() => ask(server, '/spin/sliced?ms=250')));
    const after = await metrics(server);
    const grown = (name) => after[name] - before[name];
    assert.ok(grown('loop_busy_seconds_total') > 2 * grown('loop_idle_seconds_total'));
    assert.deepEqual(await blamed(server), []);
  }));

for (const jobs of [0, 1]) {
  test(`a suspension blames no route, with ${jobs} sliced job running`, (t) =>
    withServer(t, [], async (server) => {
      const clients = [await Client.open(server), ...(await holdJobs(server, 'sliced', jobs))];
      await clients[0].ask('/health');
      server.child.kill('SIGSTOP');
      await sleep(100);
      const health = clients[0].ask('/health');
      await sleep(600);
      server.child.kill('SIGCONT');

      const {json} = await health;
      assert.equal(json.blocked_by, null);
      assert.ok(json.waited_ms > 500, String(json.waited_ms));
      assert.ok((await stalls(server)).some(({duration_ms}) => duration_ms > 600));
      assert.deepEqual(await blamed(server), []);
      clients.forEach((client) => client.close());
    }));
}

test('Server-Timing tells the loop from a thread', (t) =>
  withServer(t, [], async (server) => {
    const timing = async (mode) => {
      const header = (await ask(server, `/spin/${mode}?ms=300`)).headers['server-timing'];
      return Object.fromEntries(
        [...header.matchAll(/(\w+);dur=([\d.]+)/g)].map(([, k, v]) => [k, Number(v)]),
      );
    };
    for (const mode of ['sync', 'microtask', 'sliced', 'pool', 'worker']) {
      const {queue, run, loop} = await timing(mode);
      assert.ok(queue >= 0 && run >= 300, mode);
      assert.equal(loop >= 300, mode !== 'pool' && mode !== 'worker', mode);
    }
  }));

test('/metrics passes promtool, and no path adds a label', (t) =>
  withServer(t, [], async (server) => {
    for (const path of ['/spin/pool?ms=1', '/lessons/puzzle', '/a', '/metrics'])
      await ask(server, path);
    const before = Object.keys(await metrics(server));
    for (let i = 0; i < 50; i++) await ask(server, `/"}${i}`);
    assert.deepEqual(Object.keys(await metrics(server)), before);
    const check = await run('promtool', ['check', 'metrics'], {
      input: (await ask(server, '/metrics')).text,
    });
    assert.equal(check.status, 0, check.stderr);
  }));

test("/trace has a track for each thread and each request's stages, and is bounded", (t) =>
  withServer(t, ['--workers', '1'], async (server) => {
    await Promise.all([ask(server, '/spin/worker?ms=200'), ask(server, '/spin/worker?ms=200')]);
    await ask(server, '/spin/sync?ms=30');
    const events = (await ask(server, '/trace')).json.traceEvents;
    const track = (name) => {
      const {tid} = events.find(
        (event) => event.name === 'thread_name' && event.args.name === name,
      );
      return events.filter((event) => event.ph === 'X' && event.tid === tid);
    };
    const tids = events.filter(({name}) => name === 'thread_name').map(({tid}) => tid);
    assert.equal(new Set([0, ...tids]).size, 4, 'Perfetto would take a tid of 0 for the pid');
    const [first, second] = track('worker 1');
    assert.ok(first.dur >= 200e3 && second.ts >= first.ts + first.dur);
    assert.ok(track('loop').some(({name, dur}) => name === '/spin/sync' && dur >= 30e3));
    const stages = events.filter(({id, ph}) => id === 2 && ph === 'b');
    assert.deepEqual(
      stages.map(({name}) => name),
      ['/spin/worker', 'wait', 'run', 'hand-back'],
    );
    assert.equal(stages[2].ts, second.ts);

    const client = await Client.open(server);
    client.send(request('/pbkdf2/sync?iterations=1').toString().repeat(1500));
    for (let i = 0; i < 1500; i++) await client.reply();
    const later = (await client.ask('/trace')).json.traceEvents;
    assert.equal(later.filter(({name, ph}) => name === 'run' && ph === 'b').length, 1024);
    client.close();
  }));

test('/trace shows jobs that are still running or queued', (t) =>
  withServer(t, ['--workers', '1'], async (server) => {
    const held = await holdJobs(server, 'worker', 3);
    await until(async () => {
      const events = (await ask(server, '/trace')).json.traceEvents;
      return events.flatMap(({args}) => args?.outcome ?? []).join() === 'running,queued,queued';
    });
    held.forEach((client) => client.close());
  }));

test('--no-monitor invites nobody to a page that is not there', (t) =>
  withServer(t, ['--no-monitor'], async (server) => {
    await until(() => server.stderr.includes('/spin/worker'));
    assert.equal((await ask(server, '/')).status, 404);
    assert.doesNotMatch(server.stderr, /browser|stalls/);
  }));

// `watch` as a container's first process, and what it keeps up to date as it goes.

import assert from 'node:assert/strict';
import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';

import {sideBySide} from '../loadtests/measuring.js';
import {assertNoSidewaysScroll, openPage} from '../support/browser.js';
import {LOOPLAB, looplab, run, scratchDirectory, start, until} from '../support/program.js';
import {SHOP, afterStartup, get, lineMarked, stallsIn, watch, watchScript} from './watching.js';

const NAMESPACE = ['--map-root-user', '--pid', '--fork', '--mount-proc', '--kill-child'];
const inNamespace = {skip: (await run('unshare', [...NAMESPACE, 'true'])).status !== 0};
const readIfThere = (file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
const childrenOf = (pid) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

function startAsFirstProcess(t, command, env) {
  const running = start('unshare', [...NAMESPACE, ...command], {env: {...process.env, ...env}});
  t.after(() => running.child.kill('SIGKILL'));
  running.first = () => childrenOf(running.child.pid)[0];
  return running;
}

test(
  'after a hang and a kill, the log alone tells when, in what and where',
  inNamespace,
  async (t) => {
    const out = join(scratchDirectory(t), 'result.json');
    const command = [LOOPLAB, 'watch', '--log', '-', '--out', out, '--', 'node', SHOP];
    const running = startAsFirstProcess(t, command, {GRACEFUL: '1'});
    const url = await until(() => running.stdout.match(/http\S+/)?.[0]);
    await get(`${url}/health`);
    const sent = Date.now();
    const [headers, body] = [{'content-type': 'application/json'}, `{"text":"${'a'.repeat(60)}!"}`];
    fetch(`${url}/check/email`, {method: 'POST', headers, body}).catch(() => {});
    const hang = () => stallsIn(running.stderr).filter(({ongoing, startup}) => ongoing && !startup);
    await until(() => hang().length > 0);
    process.kill(running.first(), 'SIGTERM');
    await until(() => hang().length > 2 && readFileSync(out, 'utf8').includes('/check/'));
    process.kill(running.first(), 'SIGKILL');
    await running.ended;

    const {time, request, blockers, duration_ms} = hang().at(-1);
    assert.deepEqual([request, blockers[0].line], ['POST /check/:field', lineMarked(SHOP, 'hang')]);
    assert.ok(hang().every((each) => each.time === time) && duration_ms > 2000);
    assert.ok(Date.parse(time) > sent - 1000 && Date.parse(time) + duration_ms < Date.now());
    const {stopped_early, timeline} = JSON.parse(readFileSync(out, 'utf8'));
    assert.deepEqual(
      [stopped_early, timeline.at(-1).time],
      ['the program was still running', time],
    );
  },
);

sideBySide('watch', () => {
  test('reaps orphans and passes a signal on, as the first process', inNamespace, async (t) => {
    const script = '(true &); (true &); sleep 0.3; echo up; exec sleep 60';
    const running = startAsFirstProcess(t, [LOOPLAB, 'watch', '--', 'sh', '-c', script]);
    await until(() => running.stdout && childrenOf(running.first()).length === 1);
    process.kill(running.first(), 'SIGTERM');
    assert.equal((await running.ended).status, 143);
  });

  test(
    'says at once that it has nowhere to write, and runs the program',
    inNamespace,
    async (t) => {
      const script = 'mount -t tmpfs -o ro none /dev/shm && exec "$@"';
      const outputs = ['--out', '/dev/shm/a.json', '--log', '/dev/shm/log'];
      const program = ['node', '-e', 'console.log(42); setInterval(() => {}, 1000)'];
      const command = ['sh', '-c', script, 'sh', LOOPLAB, 'watch', ...outputs, '--', ...program];
      const running = startAsFirstProcess(t, command, {TMPDIR: '/dev/shm'});
      for (const said of [/nowhere to put its agent/, /cannot write \S+a.json/, /shm\/log/])
        await until(() => said.test(running.stderr), said);
      assert.equal(await until(() => running.stdout), '42\n');
    },
  );

  test('appends to a log, and ends a long stall under the time that it began with', async (t) => {
    const log = join(scratchDirectory(t), 'stalls.log');
    for (const ms of [300, 1800])
      await watchScript(t, afterStartup(`setTimeout(nap, 800, ${ms})`), ['--log', log]).ended;
    const [short, ...long] = stallsIn(readFileSync(log, 'utf8')).filter(
      (each) => each.blockers[0]?.function === 'nap',
    );
    assert.deepEqual([short.ongoing, short.cause, short.request], [false, 'blocking_call', null]);
    assert.deepEqual(
      [long[0].ongoing, long.at(-1).ongoing, long.at(-1).time],
      [true, false, long[0].time],
    );
  });

  test('never leaves a PASS behind while the program runs', async (t) => {
    const running = watchScript(t, 'setInterval(() => {}, 1000)', ['--max-stall', '30s']);
    await until(() => readIfThere(running.file).includes('"watched_ms"'));
    running.child.kill('SIGKILL');
    assert.match(
      (await running.result()).verdict.headline,
      /^UNPROVEN: the program was still running/,
    );
  });

  test('serves metrics that Prometheus accepts, and runs without them if the port is taken', async (t) => {
    const running = watch(t, ['--metrics', '127.0.0.1:0', '--', 'node', SHOP]);
    await get(`${await running.url()}/orders/1`);
    const [url, address] = running.stderr.match(/http:\/\/(\S+)\/metrics/);
    const counted = /^looplab_watch_stalls_total\{cause="\w+",request="GET \/orders\/:id"\} 1$/m;
    const input = await until(async () => (await get(url)).match(counted)?.input);
    assert.match(input, /^looplab_watch_blocked_seconds_total\{.*orders\/:id"\} [\d.]*[1-9]/m);
    assert.equal((await run('promtool', ['check', 'metrics'], {input})).status, 0);

    const second = await looplab(['watch', '--metrics', address, '--', 'echo', 'ran']);
    assert.deepEqual([second.stdout, second.status], ['ran\n', 0]);
    assert.match(second.stderr, /in use. There are no metrics/);
    assert.match((await looplab(['watch', '--metrics', '9464', '--', 'true'])).stderr, /HOST:PORT/);
    assert.equal((await running.stop()).signal, 'SIGTERM');
  });
});

test('the page shows when, and compare says what went only if it was tried again', async (t) => {
  const page = join(scratchDirectory(t), 'page.html');
  async function session(paths, env, ...flags) {
    const running = watch(t, ['--threshold', '200ms', ...flags, '--', 'node', SHOP], {env});
    for (const path of paths) await get((await running.url()) + path);
    await until(() => readIfThere(running.file).includes('"served"'));
    return running.stop();
  }
  const before = await session(['/orders/1'], {}, '--html', page);
  const fixed = await session(['/orders/2'], {FIXED: '1'});
  const untried = await session(['/health']);
  for (const [one, other, status, said] of [
    [before, fixed, 0, /^Improved: .* gone from watch: work \(.*\) in GET \/orders\/:id/],
    [fixed, before, 1, /^Regression: .* New blockers in watch: work/],
    [before, before, 0, /^Not fixed: .* Still blocking in watch: work/],
    [before, untried, 2, /^Unproven: .* may never have run/],
  ]) {
    const compared = await looplab(['compare', one.file, other.file]);
    assert.match(compared.stdout.replaceAll('\n', ' '), said);
    assert.equal(compared.status, status);
  }

  const shown = await openPage(t, pathToFileURL(page).href, {viewport: {width: 390, height: 800}});
  const marks = await shown.page.$eval('#stalls canvas', (canvas) =>
    globalThis.Chart.getChart(canvas).data.datasets.flatMap(({data}) => data.map(({y}) => y)),
  );
  assert.deepEqual(
    marks,
    before.timeline.map(({duration_ms}) => Math.round(duration_ms)),
  );
  const began = before.timeline[0].time.slice(0, 19).replace('T', ' ');
  assert.match(await shown.page.textContent('main'), new RegExp(`${began}[^]*GET /orders/:id`));
  await assertNoSidewaysScroll(shown.page);
  assert.deepEqual(shown.errors, []);
});

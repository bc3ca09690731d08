import assert from 'node:assert/strict';
import {existsSync, readFileSync, readdirSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';

import {assertNoSidewaysScroll, openPage} from '../support/browser.js';
import {LOOPLAB, looplab, scratchDirectory, start, until} from '../support/program.js';

test('the demo measures every mode, prints one table, and writes a report that opens offline', async (t) => {
  const out = join(scratchDirectory(t), 'new directory');
  const {status, stdout} = await looplab([
    'demo',
    '--job',
    'spin',
    '-c',
    '12',
    '-d',
    '2s',
    '--out',
    out,
  ]);
  assert.equal(status, 0);
  assert.ok(stdout.split('\n').every((line) => line.length <= 80));

  const {runs, format} = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
  assert.equal(format, 3);
  assert.deepEqual(
    runs.map(({name}) => name),
    ['idle', 'sync', 'microtask', 'sliced', 'pool', 'worker'],
  );
  for (const {name, health, ready, load} of runs) {
    assert.deepEqual(
      [health.sent, health.samples.length, health.failed, load.failed],
      [200, 200, 0, 0],
    );
    // A job takes 50 ms, so these say who had to wait for one.
    assert.equal(health.p50_ms > 50, name === 'sync' || name === 'microtask', name);
    assert.equal(ready.p50_ms > 50, ['sync', 'microtask', 'pool'].includes(name), name);
    const printedMax = Number(
      stdout.match(new RegExp(`^${name} +\\S+ +\\S+ +(\\S+)`, 'm'))[1].replace(',', ''),
    );
    assert.ok(Math.abs(printedMax - health.max_ms) <= 0.01 + health.max_ms / 100);
  }

  const url = pathToFileURL(join(out, 'report.html')).href;
  const {page, errors, requested} = await openPage(t, url, {viewport: {width: 380, height: 700}});
  assert.match(await page.textContent('h1'), /^With the job on the loop/);
  assert.equal(await page.locator('canvas').count(), 8);
  const [sync, microtask] = await page.$eval('canvas[aria-label*=percentile]', (canvas) =>
    globalThis.Chart.getChart(canvas)
      .data.datasets.slice(1)
      .map(({borderWidth}) => borderWidth),
  );
  assert.ok(microtask > 2 * sync, 'microtask shows from under sync');
  await assertNoSidewaysScroll(page);
  assert.deepEqual([errors, requested], [[], [url]]);
});

const peaksIn = (runs) => Object.fromEntries(runs.map(({name, memory}) => [name, memory.peak_mb]));

test('--job json posts a real body, which only the stream does not hold', async (t) => {
  const out = scratchDirectory(t);
  const {status, stdout} = await looplab([
    'demo',
    '--job',
    'json',
    '-c',
    '1',
    '-d',
    '1s',
    '--out',
    out,
  ]);
  assert.equal(status, 0);
  assert.match(stdout, /peak\n.* MB\n[^]*\nstream /);
  const {settings, runs} = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
  assert.match(settings['body size'], /^16\d{6} bytes$/);
  const {idle, worker, stream} = peaksIn(runs);
  assert.ok(worker > idle + 16 && stream < idle + 8, stdout);
});

test('--job download shows what slow readers cost each way, and charts it', async (t) => {
  const out = scratchDirectory(t);
  const {status, stdout} = await looplab([
    'demo',
    '--job',
    'download',
    '-c',
    '3',
    '-d',
    '1s',
    '--out',
    out,
  ]);
  assert.equal(status, 0);
  const {runs} = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
  for (const {load} of runs.slice(1)) {
    assert.deepEqual([load.ok, load.failed, load.ok_bytes], [3, 0, 3 * 2 ** 25]);
    assert.ok(load.first_byte_p50_ms > 0 && load.p50_ms > 1000);
  }
  const {idle, whole, unpaced, paced} = peaksIn(runs);
  assert.ok(whole > idle + 96 && unpaced > idle + 32 && paced < idle + 8, stdout);

  const {page, errors} = await openPage(t, pathToFileURL(join(out, 'report.html')).href);
  assert.match(await page.textContent('h1'), /^With 3 slow readers/);
  assert.equal(await page.locator('#memory canvas').count(), 1);
  assert.deepEqual(errors, []);
});

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`${signal} leaves no process or scratch file behind`, async (t) => {
    const [out, temporary] = [scratchDirectory(t), scratchDirectory(t)];
    const demo = start(LOOPLAB, ['demo', '-d', '1s', '--out', out], {
      env: {...process.env, TMPDIR: temporary},
    });
    const {pid} = demo.child;
    await until(() => demo.stderr.includes('[2/6]'));
    const children = await until(() => {
      const listed = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g);
      return listed?.length === 2 && listed;
    });
    demo.child.kill(signal);
    assert.equal((await demo.ended).signal, signal);
    await until(() => children.every((child) => !existsSync(`/proc/${child}/exe`)));
    assert.deepEqual(readdirSync(temporary), []);
    assert.deepEqual(readdirSync(out), signal === 'SIGINT' ? ['report.html', 'result.json'] : []);
    if (signal === 'SIGINT') assert.match(demo.stdout, /^UNPROVEN: .*interrupted[^]*\nidle /);
  });
}

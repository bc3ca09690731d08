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
  assert.equal(format, 2);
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
  await assertNoSidewaysScroll(page);
  assert.deepEqual([errors, requested], [[], [url]]);
});

test('--job json posts a real body', async (t) => {
  const out = scratchDirectory(t);
  assert.equal(
    (await looplab(['demo', '--job', 'json', '-c', '1', '-d', '1s', '--out', out])).status,
    0,
  );
  const {settings} = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
  assert.match(settings['body size'], /^16\d{6} bytes$/);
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

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {
  assertInView,
  assertNoSidewaysScroll,
  launchStockBrowser,
  openPage,
} from '../support/browser.js';
import {Client, ask, request} from '../support/client.js';
import {holdJobs, untilUnfinished} from '../support/held_jobs.js';
import {startServer, until} from '../support/program.js';

async function openDashboard(t, flags = [], options = {}) {
  const server = await startServer(t, flags);
  const opened = await openPage(t, server.url, options);
  await opened.page.waitForSelector('#reading:has-text("ms")');
  return {server, ...opened};
}

/** Sends the spin job. `page` may be Playwright's or Puppeteer's. */
const send = (page, mode) =>
  page.evaluate((mode) => {
    for (const control of ['[value^=spin]', `[value=${mode}]`, '#send']) {
      document.querySelector(control).click();
    }
  }, mode);

const outcomeOf = (page) =>
  until(async () => {
    const text = await page.evaluate(() => document.querySelector('#outcome').textContent);
    return !text.startsWith('Running') && text;
  });

/** The labels that the chart's next frame draws, each with its place. */
const nextLabels = (page) =>
  page.evaluate(async () => {
    const canvas = document.querySelector('canvas');
    const context = canvas.getContext('2d');
    const labels = [];
    await new Promise((resolve) => {
      context.fillText = (text, left, y) => {
        labels.push({text, left, right: left + context.measureText(text).width, y});
        resolve();
      };
    });
    delete context.fillText;
    return labels.map((label) => ({...label, room: canvas.clientWidth}));
  });

const untilLabel = (page, pattern) =>
  until(async () => (await nextLabels(page)).find(({text}) => pattern.test(text)), `${pattern}`);

/** How many of the chart's pixels have the colour called `name`. */
const pixelsIn = (page, name) =>
  page.evaluate((name) => {
    const canvas = document.querySelector('canvas');
    const sample = new OffscreenCanvas(1, 1).getContext('2d');
    sample.fillStyle = getComputedStyle(canvas).getPropertyValue(name);
    sample.fillRect(0, 0, 1, 1);
    const pixelsOf = (context, width, height) =>
      new Uint32Array(context.getImageData(0, 0, width, height).data.buffer);
    const [colour] = pixelsOf(sample, 1, 1);
    const all = pixelsOf(canvas.getContext('2d'), canvas.width, canvas.height);
    return all.filter((each) => each === colour).length;
  }, name);

test('each mode gets its own finding, and keeps a row', async (t) => {
  const {server, page, errors, requested} = await openDashboard(t);
  for (const [mode, finding] of [
    ['pool', /stayed free.*But \/ready waited.*every thread of the shared pool/],
    ['worker', /stayed free: the slowest health check took [\d.]+ ms\.$/],
    ['sliced', /stayed free: the slowest health check took [\d.]+ ms\.$/],
    ['microtask', /blocked by \/spin\/microtask/],
    ['sync', /blocked by \/spin\/sync/],
  ]) {
    // On a busy machine the page may rightly be unsure.
    await until(async () => {
      await send(page, mode);
      return finding.test(await outcomeOf(page));
    }, `${finding}`);
  }
  assert.deepEqual(await page.locator('#tried td:nth-child(2)').allTextContents(), [
    'blocked',
    'blocked',
    'free',
    'free, but pool full',
    'free',
  ]);
  await page.waitForSelector('#stalls td:text-is("/spin/sync")');
  await until(() => pixelsIn(page, '--blocked'));
  assert.deepEqual(errors, []);
  assert.ok(requested.every((url) => url.startsWith(server.url)));
});

test('running and queued jobs show before they end', async (t) => {
  const {server, page} = await openDashboard(t);
  const held = await holdJobs(server, 'pool', 6);
  for (const label of [/^pool 4$/, /^2 waiting$/, /^\/spin\/pool$/]) await untilLabel(page, label);
  assert.match(await page.textContent('#key'), /running[^]*queued[^]*loop blocked/);
  held.forEach((client) => client.close());
});

test("another client's jobs in the pool are named, and every lane keeps a label", async (t) => {
  const viewport = {width: 1280, height: 720};
  const {server, page} = await openDashboard(t, ['--workers', '8'], {viewport});
  const held = await holdJobs(server, 'pool', 4);
  await send(page, 'worker');
  await untilUnfinished(server, 'worker', 6);
  await untilUnfinished(server, 'worker', 0);
  held.forEach((client) => client.close());
  assert.match(await outcomeOf(page), /other jobs, at \/spin\/pool, held|Is the machine busy/);
  for (const label of [/^loop$/, /^queued$/, /^pool ×4$/, /^worker ×\d$/])
    await untilLabel(page, label);
});

test('quick jobs are still seen to fill the pool, and only a restart wipes what was measured', async (t) => {
  const {server, page} = await openDashboard(t);
  await page.$eval('[value^=spin]', (job) => (job.value = 'spin?ms=30'));
  await until(async () => {
    await send(page, 'pool');
    return /the jobs filled the shared pool/.test(await outcomeOf(page));
  });
  await page.$eval('[value^=spin]', (job) => (job.value = 'spin?ms=400'));
  await ask(server, '/spin/sync?ms=1000');
  await send(page, 'worker');
  await untilUnfinished(server, 'worker', 6);
  server.child.kill('SIGINT');
  assert.match(await outcomeOf(page), /account.*Until then, the slowest health check took/);
  await server.ended;
  await page.waitForSelector('#gone:visible');
  const ramp = await pixelsIn(page, '--waiting');

  await startServer(t, [], server.port);
  await page.waitForSelector('#gone', {state: 'hidden'});
  await nextLabels(page);
  assert.ok((await pixelsIn(page, '--waiting')) < ramp / 2, `${ramp}`);
  assert.doesNotMatch(await page.textContent('#tried'), /free/);
});

test('a stopped process is blamed on no mode, is painted apart, and crowds out no stall', async (t) => {
  const {server, page} = await openDashboard(t);
  async function suspend(ms) {
    server.child.kill('SIGSTOP');
    await sleep(ms);
    server.child.kill('SIGCONT');
  }
  await send(page, 'worker');
  await untilUnfinished(server, 'worker', 6);
  await suspend(10_200);
  assert.match(
    await outcomeOf(page),
    /system had paused the server, which is no fault of this mode/,
  );
  await until(() => pixelsIn(page, '--paused'));
  assert.equal(await pixelsIn(page, '--blocked'), 0);
  await untilLabel(page, /^10\.\d s$/);

  await ask(server, '/spin/sync?ms=200');
  // Until that stall is recorded, a suspension would become part of it.
  await page.waitForSelector('#stalls td:text-is("/spin/sync")');
  for (let i = 0; i < 8; i++) await suspend(300).then(() => sleep(100));
  await until(async () => (await page.textContent('#stalls')).match(/\((\d+) times/)?.[1] >= 5);
  assert.match(await page.textContent('#stalls'), /\/spin\/sync/);

  const labels = await nextLabels(page);
  for (const one of labels) {
    assert.ok(one.left >= 0 && one.right <= one.room, `${one.text} is clipped`);
    const touches = (other) =>
      one.left < other.right && other.left < one.right && Math.abs(one.y - other.y) < 12;
    assert.deepEqual(labels.filter(touches), [one]);
  }
});

test('a block that the server does not count as a stall is not called free', async (t) => {
  const {page} = await openDashboard(t, ['--stall-threshold', '10s']);
  await send(page, 'sync');
  await page.waitForSelector('#reading:has-text("waiting")'); // while the server is still frozen
  assert.match(await outcomeOf(page), /waited .* while the loop was busy with \/spin\/sync/);
});

test('two tabs at once never call a blocked loop free', async (t) => {
  const server = await startServer(t);
  const {context} = await openPage(t, 'about:blank');
  const tabs = [await context.newPage(), await context.newPage()];
  for (const tab of tabs) await tab.goto(server.url);
  await Promise.all([send(tabs[0], 'sync'), send(tabs[1], 'worker')]);
  for (const tab of tabs) assert.match(await outcomeOf(tab), /blocked by \/spin\/sync|browser/);
});

test('a wait for a connection is put down to the browser', async (t) => {
  const {server, page} = await openDashboard(t);
  await send(page, 'worker');
  await untilUnfinished(server, 'worker', 6);
  await page.evaluate(() => {
    for (let i = 0; i < 5; i++) fetch('spin/sliced?ms=300', {cache: 'no-store'});
  });
  assert.match(await outcomeOf(page), /in the browser, not in the server/);
  await until(() => pixelsIn(page, '--browser'));
});

test('a hidden tab claims nothing that it did not see, and catches up when shown', async (t) => {
  const server = await startServer(t);
  const browser = await launchStockBrowser(t, 'chrome');
  const page = await browser.newPage();
  await page.goto(server.url);
  await (await browser.newPage()).bringToFront();
  await until(() => page.evaluate(() => document.hidden));

  await send(page, 'sliced');
  assert.match(await outcomeOf(page), /hidden tab, so it cannot tell/);
  await send(page, 'sync');
  assert.match(await outcomeOf(page), /blocked by \/spin\/sync/);
  await page.bringToFront();
  await until(() => pixelsIn(page, '--blocked'));
});

test('after a restart the lanes are in step at once, and errors go with their cause', async (t) => {
  const {server, page, errors} = await openDashboard(t);
  await sleep(3000); // so that the two servers' clocks differ
  await send(page, 'worker');
  server.child.kill('SIGKILL');
  assert.match(await outcomeOf(page), /went away/);
  await page.selectOption('#lesson', 'puzzle');
  await page.waitForSelector('#gone:visible');
  await page.waitForSelector('#explanation:has-text("Waiting for the server")');

  const restarted = await startServer(t, [], server.port);
  const client = (await Client.open(restarted)).send(request('/spin/sync?ms=2500'));
  t.after(() => client.close());
  const {left, right, room} = await untilLabel(page, /^\/spin\/sync$/);
  const secondsAgo = ((room - (left + right) / 2) / (room - 76)) * 15;
  assert.ok(secondsAgo > 1 && secondsAgo < 3.5, `its middle is drawn ${secondsAgo} s ago`);

  await page.waitForSelector('#chips button:text-is("H")');
  await page.waitForSelector('#gone', {state: 'hidden'});
  assert.doesNotMatch(await page.innerText('main'), /went away|Waiting for|Failed/);
  assert.deepEqual(errors, []);
});

test('the curl line follows the form, after Back too, and is copied by keyboard', async (t) => {
  const {server, page} = await openDashboard(t, [], {
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  await page.check('[value^=spin]');
  await page.check('[value=pool]');
  assert.equal(await page.textContent('#curl'), `curl '${server.url}/spin/pool?ms=400'`);
  await page.goto(`${server.url}/health`);
  await page.goBack();
  const [job, mode] = [
    await page.inputValue('[name=job]:checked'),
    await page.inputValue('[name=mode]:checked'),
  ];
  const line = `curl '${server.url}/${job.replace('?', `/${mode}?`)}'`;
  assert.equal(await page.textContent('#curl'), line);

  await page.focus('#send');
  for (const key of ['Tab', 'Enter', 'Tab']) await page.keyboard.press(key);
  await page.waitForSelector('#copy:text-is("Copied")');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), line);
  assert.equal(await page.evaluate(() => document.activeElement.id), 'curl');
});

test('a phone keeps the explanations, and a laptop has the stalls on its first screen', async (t) => {
  const {server, page} = await openDashboard(t, [], {viewport: {width: 1280, height: 720}});
  for (let i = 0; i < 5; i++) await ask(server, '/spin/sync?ms=120').then(() => sleep(20));
  await send(page, 'sync');
  await outcomeOf(page);
  const {y, height} = await page.locator('#stalls').boundingBox();
  assert.ok(y + height <= 720, `the stalls end at ${y + height} px`);
  assert.match(await page.textContent('p:has(#reading)'), /^latest \/health /);

  await page.setViewportSize({width: 390, height: 844});
  assert.equal(await page.locator('.mode span:visible').count(), 5);
  await send(page, 'pool');
  await outcomeOf(page);
  await assertInView(page, '#timeline', '#outcome');
  await assertNoSidewaysScroll(page);
});

test('Firefox runs the experiment and a lesson', async (t) => {
  const server = await startServer(t);
  const page = await (await launchStockBrowser(t, 'firefox')).newPage();
  await page.goto(`${server.url}/#lesson=puzzle`);
  await page.waitForSelector('#chips button');
  await send(page, 'sync');
  assert.match(await outcomeOf(page), /blocked by \/spin\/sync/);
  await until(() => pixelsIn(page, '--blocked'));
  await page.type('#guess', 'g\n');
  await page.waitForSelector('#verdict.wrong:not(:empty)');
});

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {assertNoSidewaysScroll, openPage} from '../support/browser.js';
import {startServer} from '../support/program.js';

/** The share of the canvas that is in the colour of a stall. */
const blockedShare = (page) =>
  page.evaluate(() => {
    const canvas = document.querySelector('canvas');
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return (
      data.filter((red, i) => i % 4 === 0 && red > 200 && data[i + 1] < 80).length /
      (data.length / 4)
    );
  });

test('the button shows a stall for sync and none for worker', async (t) => {
  const server = await startServer(t);
  const {page, errors, requested} = await openPage(t, server.url);
  await page.check('[name=job][value^=spin]');

  await page.check('[name=mode][value=worker]');
  assert.equal(await page.textContent('#curl'), `curl '${server.url}/spin/worker?ms=700'`);
  await page.click('#send');
  await page.waitForSelector('#outcome:has-text("The loop stayed free")');
  assert.doesNotMatch(await page.textContent('#stalls'), /spin/);
  const calm = await blockedShare(page);

  await page.check('[name=mode][value=sync]');
  await page.click('#send');
  await page.waitForSelector('#reading:has-text("waiting")'); // while the server is still frozen
  await page.waitForSelector('#outcome:has-text("blocked by /spin/sync")');
  await page.waitForSelector('#stalls td:text-is("/spin/sync")');
  assert.ok((await blockedShare(page)) > calm + 0.002);

  assert.deepEqual(errors, []);
  assert.deepEqual(
    requested.filter((url) => !url.startsWith(server.url)),
    [],
  );
});

test('a lesson can be guessed and stepped through by keyboard, at phone width, in the dark', async (t) => {
  const server = await startServer(t);
  const {page, errors} = await openPage(t, server.url, {
    viewport: {width: 360, height: 700},
    colorScheme: 'dark',
  });
  await page.waitForSelector('#chips button');
  await page.focus('#guess');
  await page.keyboard.type('start, end, promise');
  for (let i = 0; i < 6; i++) await page.keyboard.press('Tab'); // past the five lines, to the button
  for (let i = 0; i < 3; i++) await page.keyboard.press('Enter');

  const lit = await page.locator('[aria-current]').allTextContents();
  assert.deepEqual(lit, ['process.nextTick(() => console.log("tick"));', 'entry', 'tick']);
  assert.match(await page.textContent('#printed'), /tick.*you said promise/);
  for (let i = 0; i < 2; i++) await page.keyboard.press('Enter');
  assert.match(await page.textContent('#explanation'), /^Your guess was wrong/);
  assert.equal(
    await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
    'rgb(13, 17, 23)',
  );
  await assertNoSidewaysScroll(page);

  assert.ok(await page.isHidden('#gone'));
  server.child.kill('SIGKILL');
  await page.waitForSelector('#gone:visible');
  assert.deepEqual(errors, []);
});

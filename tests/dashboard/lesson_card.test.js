import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {assertInView, assertNoSidewaysScroll, openPage} from '../support/browser.js';
import {looplab, scratchDirectory, startServer} from '../support/program.js';

async function openLesson(t, name, options) {
  const server = await startServer(t);
  const opened = await openPage(t, `${server.url}/#lesson=${name}`, options);
  await opened.page.waitForSelector('#chips button');
  return {server, ...opened};
}

/** Steps to the end with Enter, and gives the ticks and crosses, and the verdict. */
async function reveal(page, guess) {
  if (guess) await page.fill('#guess', guess);
  await page.press('#guess', 'Enter');
  await page.waitForSelector('#printed li');
  while ((await page.getAttribute('#step', 'aria-disabled')) === 'false') {
    await page.keyboard.press('Enter');
  }
  const marks = (await page.textContent('#printed')).replace(/[^✓✗]/g, '');
  return {marks, verdict: await page.textContent('#verdict')};
}

const pressChip = (page, text) => page.getByRole('button', {name: text, exact: true}).click();

test('the page and the terminal give one verdict, and the marks agree with it', async (t) => {
  const {page, errors} = await openLesson(t, 'puzzle');
  for (const [guess, expectedMarks] of [
    ['f,g,d,b,e,h,c,a', '✓✓✓✓✓✓✓✓'],
    ['F G D B E H C A', '✓✓✓✓✓✓✓✓'],
    ['F, G, D, B, E, H, C, A, A', '✓✓✓✓✓✓✓✓✗'],
    ['F, G, B, D', '✓✓✗'],
  ]) {
    const {marks, verdict} = await reveal(page, guess);
    const terminal = await looplab(['lesson', 'puzzle', '--json', '--guess', guess]);
    assert.equal(verdict, JSON.parse(terminal.stdout).verdict.message);
    assert.equal(marks, expectedMarks);
    await page.click('#restart');
  }
  assert.deepEqual(errors, []);
});

test('either order of a race gets ticks, and no count is passed off as that of Node', async (t) => {
  const {page} = await openLesson(t, 'top-level-race');
  for (const guess of ['timer, immediate', 'immediate, timer']) {
    const verdict = 'Your guess is right, some of the time.';
    assert.deepEqual(await reveal(page, guess), {marks: '✓✓', verdict});
    assert.match(await page.textContent('#why'), /^It can print “[a-z, ]+” or “[a-z, ]+”\./);
    await page.click('#restart');
  }
});

test('a guess survives the loading of its lesson, and is fixed once a line is shown', async (t) => {
  const {page} = await openLesson(t, 'priorities');
  const held = new Promise((resolve) => page.route('**/lessons/puzzle?', resolve, {times: 1}));
  await page.selectOption('#lesson', 'puzzle');
  const route = await held;
  await page.fill('#guess', 'F, D');
  await route.continue();
  await page.waitForSelector('#chips [aria-pressed=true]');

  await page.press('#guess', 'Enter');
  await page.waitForSelector('#printed li');
  await page.keyboard.type('X');
  await page.locator('#chips button:text-is("G")').dispatchEvent('click');
  assert.equal(await page.inputValue('#guess'), 'F, D');

  await page.keyboard.press('Enter');
  assert.match(await page.textContent('#sheet'), /✗[^]*'G', not 'D'.*Running code ends before/);
  assert.equal(await page.textContent('#explanation'), '');
});

test('chips are shuffled, look used, and can be undone', async (t) => {
  const {page} = await openLesson(t, 'puzzle');
  assert.notEqual(await page.textContent('#chips'), 'FGDBEHCA');
  for (const text of 'FAGA') await pressChip(page, text);
  assert.equal(await page.inputValue('#guess'), 'F, G');
  const [used, unused] = ['true', 'false'].map((is) => page.locator(`[aria-pressed=${is}]`));
  assert.deepEqual((await used.allTextContents()).sort(), ['F', 'G']);
  const colourOf = (chips) => chips.first().evaluate((chip) => getComputedStyle(chip).color);
  assert.notEqual(await colourOf(used), await colourOf(unused));
});

test("a fresh puzzle's link opens the puzzle that the terminal has for its seed", async (t) => {
  const {server, page} = await openLesson(t, 'priorities');
  await page.click('#fresh');
  await page.waitForSelector('#link[href*=seed]');
  const link = await page.getAttribute('#link', 'href');
  const {stdout} = await looplab(['lesson', 'random', '--js', '--seed', link.split('=').at(-1)]);
  await page.goto('about:blank');
  await page.goto(`${server.url}/${link}`);
  await page.waitForSelector('#chips button');
  assert.equal(await page.textContent('#code'), stdout.replaceAll('\n', ''));
  assert.match(await page.textContent('#lessons'), /looplab lesson snippet\.js/);
});

test('a guess that cannot be read leaves the box open, and Link leaves the guess', async (t) => {
  const {page} = await openPage(t, (await startServer(t)).url);
  await page.waitForSelector('#chips button');
  await page.fill('#guess', 'start, ned');
  await page.click('#link');
  await page.click('#step');
  await page.waitForSelector('#explanation:has-text("not among the lines")');
  assert.equal(await page.inputValue('#guess'), 'start, ned');
  assert.match(page.url(), /#lesson=priorities$/);
  assert.equal((await reveal(page, 'start; end; tick; promise; timer.')).marks, '✓✓✓✓✓');
});

test("a module is called one before the guess, and a bad link's error is in sight", async (t) => {
  const {page, server} = await openLesson(t, 'module-entry', {viewport: {width: 390, height: 800}});
  await assertInView(page, '#module');
  await page.goto('about:blank');
  await page.goto(`${server.url}/#lesson=nope`);
  await page.waitForSelector('#explanation:has-text("no such lesson")');
  await assertInView(page, '#explanation');
});

test('on a dark phone, the button stays put, and the newest text stays in view', async (t) => {
  const viewport = {width: 390, height: 700};
  const {page} = await openLesson(t, 'phases', {viewport, colorScheme: 'dark'});
  await page.fill('#guess', 'read');
  await page.click('#step');
  await page.waitForSelector('#printed li');
  const place = await page.locator('#step').boundingBox();
  while ((await page.getAttribute('#step', 'aria-disabled')) === 'false') {
    await page.mouse.click(place.x + 5, place.y + 5);
    assert.deepEqual(await page.locator('#step').boundingBox(), place);
  }
  await assertInView(page, '#printed li:last-child', '#verdict', '#why');
  assert.deepEqual(await page.locator('.lamps [aria-current]').allTextContents(), [
    'close',
    'microtask',
  ]);
  assert.ok(await page.$eval('#code', (code) => code.scrollWidth <= code.clientWidth));
  assert.equal(
    await page.$eval('body', (body) => getComputedStyle(body).backgroundColor),
    'rgb(13, 17, 23)',
  );
  await assertNoSidewaysScroll(page);
});

test('--html gives one file that judges as the terminal does, and keeps text as text', async (t) => {
  const [file, html] = ['a<b>.js', 'lesson.html'].map((name) => join(scratchDirectory(t), name));
  const markup = '</script><img src=x onerror=fail()>';
  writeFileSync(file, `queueMicrotask(() => console.log('${markup}'));\nconsole.log('{first},');`);
  assert.equal((await looplab(['lesson', file, '--html', html])).status, 0);

  const {page, errors, requested} = await openPage(t, `file://${html}`);
  for (const text of ['{first},', markup]) await pressChip(page, text);
  assert.deepEqual(await reveal(page), {marks: '✓✓', verdict: 'Your guess is right.'});
  await page.click('#restart');
  await pressChip(page, markup);
  const terminal = await looplab(['lesson', file, '--json', '--guess', markup]);
  assert.deepEqual(await reveal(page), {
    marks: '✗',
    verdict: JSON.parse(terminal.stdout).verdict.message,
  });
  assert.deepEqual([errors, requested], [[], [`file://${html}`]]);
});

test('--html looks for a race, so that either order is right in the page', async (t) => {
  const [file, html] = ['race.js', 'lesson.html'].map((name) => join(scratchDirectory(t), name));
  writeFileSync(
    file,
    `const fs = require('node:fs');
    for (const line of fs.existsSync(__filename + '.ran') ? 'ab' : 'ba') console.log(line);
    fs.writeFileSync(__filename + '.ran', '');`,
  );
  await looplab(['lesson', file, '--html', html]);
  const {page} = await openPage(t, `file://${html}`);
  for (const order of ['ab', 'ba']) {
    for (const text of order) await pressChip(page, text);
    assert.equal((await reveal(page)).marks, '✓✓');
    await page.click('#restart');
  }
});

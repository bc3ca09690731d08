import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {chromium} from 'playwright-core';
import puppeteer from 'puppeteer-core'; // which, unlike Playwright, drives a stock Firefox

const onPath = (program) =>
  execFileSync('sh', ['-c', `command -v ${program}`], {encoding: 'utf8'}).trim();

/** A Chromium page that lasts as long as test `t`. It lists its `errors` and `requested` URLs. */
export async function openPage(t, url, options = {}) {
  const browser = await chromium.launch({
    executablePath: onPath('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  t.after(() => browser.close());
  const page = await browser.newPage(options);
  const seen = {page, errors: [], requested: []};
  page.on('pageerror', (error) => seen.errors.push(error.message));
  page.on('request', (request) => seen.requested.push(request.url()));
  await page.goto(url);
  return seen;
}

export async function assertNoSidewaysScroll(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
}

/** The first truthy value that `script` gives, run in the page in Firefox. */
export async function evaluateInFirefox(t, url, script) {
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: onPath('firefox-esr'),
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  return (await page.waitForFunction(script)).jsonValue();
}

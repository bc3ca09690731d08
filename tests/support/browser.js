import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {chromium} from 'playwright-core';
import puppeteer from 'puppeteer-core'; // which, unlike Playwright, drives a stock Firefox and hides tabs

const onPath = (program) =>
  execFileSync('sh', ['-c', `command -v ${program}`], {encoding: 'utf8'}).trim();

/** A Chromium page that lasts as long as test `t`. It lists its `errors` and `requested` URLs. */
export async function openPage(t, url, options = {}) {
  const browser = await chromium.launch({
    executablePath: onPath('chromium'),
    args: ['--disable-gpu', '--disable-quic'],
  });
  t.after(() => browser.close());
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const seen = {context, page, errors: [], requested: []};
  page.on('pageerror', (error) => seen.errors.push(error.message));
  page.on('request', (request) => seen.requested.push(request.url()));
  await page.goto(url);
  return seen;
}

export async function assertNoSidewaysScroll(page) {
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
}

/** Puppeteer's 'firefox' or 'chrome', which slows a hidden tab's timers as it does for users. */
export async function launchStockBrowser(t, name) {
  const browser = await puppeteer.launch({
    browser: name,
    executablePath: onPath(name === 'firefox' ? 'firefox-esr' : 'chromium'),
    args: name === 'chrome' ? ['--no-sandbox', '--disable-gpu'] : [],
    ignoreDefaultArgs: [
      '--disable-background-timer-throttling',
      '--disable-renderer-backgrounding',
    ],
  });
  t.after(() => browser.close());
  return browser;
}

/** The first truthy value that `script` gives, run in the page in Firefox. */
export async function evaluateInFirefox(t, url, script) {
  const page = await (await launchStockBrowser(t, 'firefox')).newPage();
  await page.goto(url);
  return (await page.waitForFunction(script)).jsonValue();
}

/** Each is on the screen, whole, and no scrolling pane hides a part of it. */
export async function assertInView(page, ...selectors) {
  for (const selector of selectors) {
    const share = await page.$eval(
      selector,
      (element) =>
        new Promise((resolve) =>
          new globalThis.IntersectionObserver(([seen]) => resolve(seen.intersectionRatio)).observe(
            element,
          ),
        ),
    );
    assert.ok(share > 0.95, `${share} of ${selector} is in view`);
  }
}

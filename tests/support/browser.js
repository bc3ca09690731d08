import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {chromium} from 'playwright-core';

/** A Chromium page that lasts as long as test `t`. It lists its `errors` and `requested` URLs. */
export async function openPage(t, url, options = {}) {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], {
    encoding: 'utf8',
  }).trim();
  const browser = await chromium.launch({
    executablePath,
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

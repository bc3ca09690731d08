import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';

import {assertNoSidewaysScroll, evaluateInFirefox, openPage} from '../support/browser.js';
import {looplab, scratchDirectory} from '../support/program.js';
import {AWKWARD, freePort, measure, scratchFile, startAwkward} from './measuring.js';

const PHONE = {viewport: {width: 390, height: 800}};
const canvasOf = (description) => `canvas[aria-label="${description}"]`;

/** Calls `read` in the page, with the Chart.js chart of that description. */
const inChart = (page, description, read) =>
  page.evaluate(`(${read})(Chart.getChart(document.querySelector('${canvasOf(description)}')))`);

async function tooltipAtCentre(page, description) {
  await page.hover(canvasOf(description));
  await page.waitForFunction(
    (selector) => globalThis.Chart.getChart(document.querySelector(selector)).tooltip.body,
    canvasOf(description),
  );
  return inChart(page, description, ({tooltip}) =>
    [...tooltip.title, ...tooltip.body.flatMap(({lines}) => lines)].join('|'),
  );
}

const colourOf = (page, selector, part = null) =>
  page.$eval(
    selector,
    (element, pseudo) => getComputedStyle(element, pseudo).backgroundColor,
    part,
  );

test('the report of a server that dies in its second round', async (t) => {
  const file = join(scratchDirectory(t), 'report.html');
  const server = await startAwkward(t);
  await measure(t, [
    `${server.url}/a?from=31&exit=0`,
    '--rate',
    '20',
    '--repeat',
    '2',
    '--html',
    file,
  ]);
  const url = pathToFileURL(file).href;
  const timeline = 'Health latency over time for /a';

  await t.test('opens with the verdict, and its tooltips have one x and one latency', async () => {
    const {page, errors} = await openPage(t, url);
    assert.match(await page.textContent('main > :first-child'), /FAIL: the server died/);
    assert.equal(await colourOf(page, '.verdict'), 'rgb(179, 38, 30)');
    assert.match(await tooltipAtCentre(page, timeline), /^at [\d.]+ s\|[\w. ]+ ms$/);
    assert.match(
      await tooltipAtCentre(page, 'Latency by percentile for each run'),
      /^percentile [\d.]+%\|[^|]+ ms$/,
    );
    assert.match(
      await tooltipAtCentre(page, 'Latency against throughput for each run'),
      /^[\d.]+ a second\|[^|]+ ms$/,
    );

    const {lineEnd, crosses, top, boundaries} = await inChart(
      page,
      timeline,
      ({data, scales, config}) => ({
        lineEnd: data.datasets[0].data.at(-1).y,
        crosses: [...new Set(data.datasets[1].data.map(({y}) => y))],
        top: scales.y.max,
        boundaries: config.plugins[0].seconds,
      }),
    );
    assert.deepEqual([lineEnd, crosses, boundaries], [NaN, [top], [1]]);
    assert.match(await page.textContent('main'), /A fresh probe opens a new one each time/);
    assert.deepEqual(errors, []);
  });

  await t.test('prints in light colours, with no heading left behind', async () => {
    const {page} = await openPage(t, url, {colorScheme: 'dark'});
    await page.emulateMedia({media: 'print'});
    assert.equal(await colourOf(page, 'body'), 'rgb(255, 255, 255)');
    assert.equal(
      await page.$eval('h2', (heading) => getComputedStyle(heading).breakAfter),
      'avoid',
    );
  });

  await t.test('says why it has no charts without scripts', async () => {
    const {page} = await openPage(t, url, {javaScriptEnabled: false});
    assert.ok(await page.isVisible('noscript p'));
    assert.deepEqual(await page.locator('h2:visible').allTextContents(), [
      'Every probe',
      'Method and machine',
    ]);
  });

  await t.test('draws in Firefox', async () => {
    assert.equal(
      await evaluateInFirefox(t, url, () => Object.keys(globalThis.Chart.instances).length),
      4,
    );
  });
});

async function reportOf(t, args) {
  const file = join(scratchDirectory(t), 'report.html');
  const result = await measure(t, ['--html', file, ...args]);
  return {...result, ...(await openPage(t, pathToFileURL(file).href))};
}

test('the headline, the table and the timeline count the same stalls and failures', async (t) => {
  const port = await freePort();
  const [slow, quick] = ['a?block=400', 'b'].map((path) => `127.0.0.1:${port}/${path}`);
  const {page, verdict, runs} = await reportOf(t, [
    ...[slow, quick, '-c', '2', '--repeat', '2', '--probe-timeout', '200ms', '--'],
    ...['env', 'KEY=hunter', ...AWKWARD, '--port', `${port}`],
  ]);
  assert.equal(
    await page.textContent('.verdict p'),
    `Server: http://127.0.0.1:${port} · Command: node awkward_server.js … · Loaded: /a, /b`,
  );
  assert.equal(await colourOf(page, '.verdict'), 'rgb(194, 65, 12)');

  const total = (texts) => texts.reduce((sum, text) => sum + (parseInt(text) || 0), 0);
  const column = (name) => page.locator(`td[data-heading="${name}"]`).allTextContents();
  const stalls = total(await column('silences'));
  assert.equal(total(await page.locator('#timelines p').allTextContents()), stalls);
  assert.match(verdict.headline, new RegExp(`stalled ${stalls} times|stalls about every`));
  const drawn = (name) =>
    inChart(page, `Health latency over time for ${name}`, ({data: {datasets}}) => ({
      colour: datasets[0].borderColor,
      crosses: datasets.find(({label}) => label === 'failed')?.data.length,
    }));
  assert.ok(runs[1].fresh.failed > 0 && stalls > 0);
  assert.equal((await drawn('/a')).crosses, total((await column('failed probes')).slice(0, 1)));
  assert.notEqual((await drawn('/a')).colour, (await drawn('/b')).colour);
});

test('a rate curve has ticks, the budget and the safe rate, and no safe rate leads', async (t) => {
  const {url} = await startAwkward(t);
  const [some, none] = await Promise.all([
    reportOf(t, [`${url}/a?block=20`, '--find-rate', '--max-p99', '200ms']),
    startAwkward(t).then(({url}) =>
      reportOf(t, [`${url}/a?block=400`, '--find-rate', '--max-p99', '100ms', '-c', '2']),
    ),
  ]);
  const {ticks, labels, budget} = await inChart(
    some.page,
    'Health p99 against the rate of each route',
    ({scales, data: {datasets}}) => ({
      ticks: scales.x.ticks.length,
      labels: datasets[0].data.flatMap(({label}) => label || []),
      budget: datasets[1].data[0].y,
    }),
  );
  assert.ok(ticks >= 4);
  assert.match(labels.join(), /^safe up to [\d,.]+$/);
  assert.equal(budget, 200);
  assert.match(none.verdict.headline, /^FAIL: \/a has no safe rate/);
});

test('a comparison fits a phone, and its chart agrees with its table', async (t) => {
  const output = readFileSync('tests/loadtests/samples/wrk-sync.txt', 'utf8');
  const rounds = (mean, ...tails) =>
    tails
      .map((p99) => output.replace(/(\d% +)\S+ms/g, `$1${p99}`).replace('177.52ms', mean))
      .join('');
  const file = join(scratchDirectory(t), 'report.html');
  const before = scratchFile(t, 'before.txt', rounds('20.00ms', '800.00ms', '1.25s'));
  await looplab([
    'compare',
    before,
    scratchFile(t, 'after.txt', rounds('90.00ms', '80.00ms', '125.00ms')),
    '--html',
    file,
  ]);

  const {page} = await openPage(t, pathToFileURL(file).href, PHONE);
  await assertNoSidewaysScroll(page);
  for (const cell of await page.locator('[data-verdict]:visible, td.figure').all()) {
    const {x, width, height} = await cell.boundingBox();
    assert.ok(x + width <= 390 && height < 50, await cell.textContent());
  }
  assert.notEqual(
    await colourOf(page, '[data-verdict=better]', '::after'),
    await colourOf(page, '[data-verdict=worse]', '::after'),
  );
  assert.match(await page.textContent('table'), /latency p991,000 ms100 ms/);
  const drawn = await inChart(page, 'Latency against throughput for each run', ({data}) =>
    data.datasets.map((each) => Math.round(each.data[0].y)),
  );
  assert.deepEqual(drawn, [1000, 100]);
});

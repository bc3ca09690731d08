import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';

import {AWKWARD, freePort, measure} from '../loadtests/measuring.js';
import {assertNoSidewaysScroll, openPage} from '../support/browser.js';
import {LOOPLAB, looplab, scratchDirectory} from '../support/program.js';
import {FASTIFY, SLEEP, lineMarked, project} from './watching.js';

async function measureFastify(t, variable, paths, ...flags) {
  const port = await freePort();
  const urls = paths.map((path) => `127.0.0.1:${port}${path}`);
  return measure(t, [
    ...urls,
    '-d',
    '2s',
    '-c',
    '2',
    ...flags,
    '--',
    'env',
    `PORT=${port}`,
    variable,
    process.execPath,
    FASTIFY,
  ]);
}

const namesIn = ({blockers}) =>
  blockers.filter(({file}) => file === FASTIFY).map((each) => each.function);

test("a route's line and a timer's are told apart, and compare sees which went", async (t) => {
  const [page, comparison] = ['a.html', 'b.html'].map((name) => join(scratchDirectory(t), name));
  const before = await measureFastify(t, 'SWEEP=1', ['/login', '/quick'], '--html', page);
  assert.deepEqual(before.runs.map(namesIn), [['sweep'], ['checkPassword'], []]);
  assert.equal(before.runs[1].blockers[0].line, lineMarked(FASTIFY, 'login'));
  assert.match(
    before.stdout,
    /load on \/login, the loop was blocked for [\d.]+ s of \d+ s, in \d+ stalls?\..*\n(\S.*\n)* +\d+% {2}checkPassword/,
  );
  assert.match(before.stdout, /With no load, the loop was blocked .*\n(\S.*\n)* +\d+% {2}sweep/);
  assert.match(before.stdout, /hunter2/);
  assert.doesNotMatch(
    before.saved + readFileSync(page, 'utf8'),
    new RegExp(`hunter2|${process.cwd()}`),
  );

  const phone = {viewport: {width: 390, height: 800}};
  const shown = await openPage(t, pathToFileURL(page).href, phone);
  assert.match(
    await shown.page.textContent('.verdict + .blockers'),
    /checkPassword.*crypto.pbkdf2Sync/,
  );
  const labels = await shown.page.$eval('canvas[aria-label$="time for /login"]', (canvas) =>
    globalThis.Chart.getChart(canvas).data.datasets.map(({label}) => label),
  );
  assert.ok(labels.includes('checkPassword'));
  const tooltip = await shown.page.$eval('canvas[aria-label$="time for /login"]', (canvas) => {
    const {data, config} = globalThis.Chart.getChart(canvas);
    const [raw] = data.datasets.find(({label}) => label === 'checkPassword').data;
    return config.options.plugins.tooltip.callbacks.label({raw});
  });
  assert.ok(
    tooltip.every((line) => line.length < 32),
    'it fits a phone',
  );
  assert.match(tooltip.join(''), new RegExp(`${FASTIFY}:${lineMarked(FASTIFY, 'login')}`));
  await assertNoSidewaysScroll(shown.page);
  assert.deepEqual(shown.errors, []);

  const after = await measureFastify(t, 'FIXED=1', ['/login', '/quick'], '--markdown');
  assert.deepEqual(after.runs.map(namesIn), [[], [], []]);
  const said = async (...args) =>
    (await looplab(['compare', ...args])).stdout.replaceAll('\n', ' ');
  assert.match(
    await said(before.file, after.file, '--html', comparison),
    /Blockers gone from \/login: checkPassword/,
  );
  assert.match(await said(after.file, before.file), /New blockers in idle: sweep/);
  await shown.page.goto(pathToFileURL(comparison).href);
  await assertNoSidewaysScroll(shown.page);
});

test('a freeze is told with its line, and the lines of start-up come last', async (t) => {
  const port = await freePort();
  const cwd = project(t, {'slow.cjs': `${SLEEP}nap(300);`});
  const {status, verdict} = await measure(t, [
    ...['--html', `${cwd}/a.html`],
    ...[`127.0.0.1:${port}/a?from=9&spin=1e9`, '--patience', '1s', '--probe-period', '1s'],
    ...['--', AWKWARD[0], '-r', `${cwd}/slow.cjs`, ...AWKWARD.slice(1), '--port', `${port}`],
  ]);
  assert.equal(status, 1);
  const [harm, startup] = readFileSync(`${cwd}/a.html`, 'utf8').split('<h2>Start-up</h2>');
  assert.deepEqual([harm.includes('slow.cjs'), startup.includes('slow.cjs')], [false, true]);
  assert.match(verdict.headline, /^FAIL: the server froze .*, in spin \(tests.*server.js:\d+/);
});

test("a bundler's stalls are not the server's", async (t) => {
  const port = await freePort();
  const bundler = `require('net').createServer().listen(0, '127.0.0.1'); ${SLEEP} setInterval(nap, 300, 200);`;
  const script = `node -e "$0" & exec "$@" --port ${port}`;
  const {runs} = await measure(t, [
    `127.0.0.1:${port}/a?wait=20`,
    '--',
    'sh',
    '-c',
    script,
    bundler,
    ...AWKWARD,
  ]);
  const named = runs.flatMap(({blockers}) => blockers.map((each) => each.function));
  assert.ok(!named.includes('nap'), `${named}`);
});

test('a server that is not Node is measured as usual, and it says once that lines need Node', async (t) => {
  const port = await freePort();
  const {status, said, runs} = await measure(t, [
    `127.0.0.1:${port}/ready`,
    '--',
    LOOPLAB,
    'serve',
    '--port',
    `${port}`,
  ]);
  assert.deepEqual(
    [status, said.match(/lines needs Node/g).length, runs[1].blockers],
    [0, 1, undefined],
  );
});

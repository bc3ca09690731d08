import assert from 'node:assert/strict';
import {readFileSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';
import {pathToFileURL} from 'node:url';

import {openPage} from '../support/browser.js';
import {looplab, scratchDirectory, startListening} from '../support/program.js';
import {measure} from './measuring.js';

const sample = (name) => readFileSync(`tests/loadtests/samples/${name}`, 'utf8');
const [SYNC, WORKER] = [sample('wrk-sync.txt'), sample('wrk-worker.txt')];

async function compare(t, before, after, ...flags) {
  const directory = scratchDirectory(t);
  [before, after].forEach((content, i) => {
    const isText = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(directory, `${i}.txt`), isText ? content : JSON.stringify(content));
  });
  const outcome = await looplab(['compare', '0.txt', '1.txt', ...flags], {cwd: directory});
  return {...outcome, said: (outcome.stdout + outcome.stderr).replaceAll('\n', ' ')};
}

const run = (name, p99_ms, ok_per_s = 10) => ({
  name,
  load: {ok_per_s, failed: 0},
  health: {sent: 400, failed: 0, p50_ms: 1, p99_ms, max_ms: p99_ms},
});

test('moving /login off the loop is better, and moving it back is a regression', async (t) => {
  const files = [];
  for (const mode of ['sync', 'worker']) {
    const {url} = await startListening(t, process.execPath, [
      'loadtests/node_server.mjs',
      '--port',
      '0',
      '--login',
      mode,
    ]);
    const {file, runs} = await measure(t, [
      `${url}/login?iterations=200000`,
      '-c',
      '4',
      '--repeat',
      '2',
      '--blame-time',
      '10s',
    ]);
    assert.deepEqual([runs[1].rounds.length, runs[1].health.sent], [2, 200]);
    files.push(file);
  }
  const forward = await looplab(['compare', ...files]);
  assert.match(forward.stdout, /^Improved: .* under \/login went/);
  assert.match(forward.stdout, /BEFORE is \S+,\s+of\s+http:\/\/127.0.0.1:\d+,\s+at\s+20/);
  const back = await looplab(['compare', files[1], files[0]]);
  assert.equal(back.status, 1);
  assert.match(back.stdout, /health p50 .* higher +worse +\S.* to /);
  assert.equal((await looplab(['compare', files[0], files[0]])).status, 0);
});

test('differing settings, machines and runs are pointed out', async (t) => {
  const {status, said} = await compare(
    t,
    {
      format: 1,
      settings: {connections: '8'},
      machine: {cores: '2'},
      runs: [run('/a', 5), run('/old', 5)],
    },
    {
      format: 1,
      settings: {connections: '64'},
      machine: {cores: '8'},
      runs: [run('/new', 5), run('/a', 6)],
    },
  );
  assert.equal(status, 0);
  assert.match(
    said,
    /connections was 8 and is 64.*cores was 2 and is 8.*Only BEFORE has the run \/old.*Only AFTER has the run \/new/,
  );
});

test('files with no loaded run in common prove nothing', async (t) => {
  const side = (name) => ({format: 1, runs: [run('idle', 1, 0), run(name, 5)]});
  assert.equal((await compare(t, side('/a'), side('/b'))).status, 2);
});

test('names stay text in Markdown and in the overlaid report', async (t) => {
  const name = '/</script><img src=x onerror=alert(1)>|`*"';
  const before = JSON.parse(sample('format-1.json'));
  before.runs[1].name = name;
  const html = join(scratchDirectory(t), 'report.html');
  const {stdout} = await compare(t, before, before, '--markdown', '--html', html);
  assert.ok(
    stdout.includes('| **/&lt;/script>&lt;img src=x onerror=alert(1)>\\|\\`\\*"** |'),
    stdout,
  );

  const {page, errors} = await openPage(t, pathToFileURL(html).href);
  assert.deepEqual(await page.locator('h3').allTextContents(), ['idle', name]);
  assert.deepEqual([await page.locator('img').count(), errors], [0, []]);
});

test('wrk output gives the same verdict however it was pasted', async (t) => {
  const clean = await compare(t, WORKER, SYNC);
  assert.equal(clean.status, 1);
  assert.match(
    clean.stdout,
    /latency p99 +242 ms +321 ms [^]*ok per second +80.3 +43.6 +1.84x lower +worse/,
  );
  for (const paste of [
    (text) => `\ufeffme@box:~$ wrk -t1 -c8 -d3s --latency 'http://x/?a=99% 5ms'\n${text}me@box:~$ `,
    (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
    (text) => text.replace(/99%|Requests/g, '\x1b[01;31m\x1b[K$&\x1b[m\x1b[K'),
    (text) => `\`\`\`\n${text.replace(/^/gm, '> ')}\n\`\`\``,
    (text) => text.replaceAll(' ', '\u00a0').trimEnd(),
  ]) {
    assert.equal((await compare(t, paste(WORKER), paste(SYNC))).stdout, clean.stdout);
  }
  const withoutLatency = (text) => text.replace(/ *Latency Distribution\n(.*%.*\n){4}/, '');
  assert.match((await compare(t, withoutLatency(WORKER), SYNC)).stdout, /latency mean/);
});

test("each of wrk's units is read", async (t) => {
  for (const [written, shown] of [
    ['250.00us', '0.25'],
    ['1.50s ', '1,500'],
    ['2.00m ', '120,000'],
  ]) {
    const output = WORKER.replace(/(50|75|90|99)% +\S+/g, `$1% ${written}`);
    assert.match(
      (await compare(t, output, output)).stdout,
      new RegExp(`latency p99\\*? +${shown} ms`),
    );
  }
});

test('what wrk leaves out is never taken for an improvement', async (t) => {
  const adding = (line) => WORKER.replace('Requests/sec', `  ${line}\nRequests/sec`);
  const timedOut = await compare(
    t,
    SYNC,
    adding('Socket errors: connect 0, read 0, write 0, timeout 8'),
  );
  assert.match(timedOut.said, /^(Unproven|Regression).*8 timeouts were left out/);
  const requests = WORKER.match(/(\d+) requests/)[1];
  const refused = await compare(t, SYNC, adding(`Non-2xx or 3xx responses: ${requests}`));
  assert.equal(refused.status, 1);
  assert.doesNotMatch(refused.stdout, /better/);
});

test("wrk's oddities are read for what they are", async (t) => {
  const adding = (line, text = SYNC) => text.replace('Requests/sec', `  ${line}\nRequests/sec`);
  const errors = (read, timeout) =>
    `Socket errors: connect 0, read ${read}, write 0, timeout ${timeout}`;
  const busy = SYNC.replace('131 requests', '13100 requests').replace('43.61', '4361.00');
  const slowTail = busy.replace('320.55ms', '1.90s');
  const uncorrected =
    'Latency Distribution (HdrHistogram - Uncorrected Latency (x))\n 99.000% 4.00ms\n';
  const pipelined = SYNC.replace(/(\d+%) +\S+$/gm, '$1 0.00us');
  for (const [before, after, status, expected] of [
    [
      adding(uncorrected, busy),
      adding(uncorrected, slowTail),
      1,
      /^Regression.*321 ms to 1,900 ms/,
    ],
    [adding(errors(0, 1), busy), slowTail, 1, /^Regression: latency p99/],
    [SYNC, adding('\x1b[31mNon-2xx or 3xx responses: 120\x1b[m'), 1, /120 of 131 requests failed/],
    [SYNC, adding(errors(131, 0)), 0, /^No change.*failed load .* unknown.*ended by a close/],
    [adding(errors(131, 0)), WORKER, 2, /^Unproven.*failed load is unknown/],
    [pipelined, pipelined, 0, /^No change: latency mean.*latency p99 .* unknown/],
  ]) {
    const outcome = await compare(t, before, after);
    assert.match(outcome.said, expected);
    assert.equal(outcome.status, status);
  }
});

test('an unusable file exits with 2 and the cause', async (t) => {
  const saved = sample('format-1.json');
  for (const [content, cause] of [
    [saved.slice(0, 3000), /truncated/],
    [saved.replace('"format": 1', '"format": 99'), /format 99, which is newer/],
    [saved.replace(/"p99_ms": [\d.]+/g, '"p99_ms": "slow"'), /runs\[0\].*p99_ms must be a number/],
    ['{"hello": 1}', /not a looplab result/],
    ['', /empty/],
    ['hello', /neither a result file nor/],
    [SYNC.slice(0, SYNC.indexOf('Requests/sec')), /cut short/],
    [SYNC.slice(0, SYNC.indexOf('Requests/sec')) + SYNC, /cut short/],
    [SYNC.replace('321.03ms', '0.00us'), /invalid.*all zero/],
    [SYNC.slice(0, SYNC.indexOf('43.61') + 1), /contradicts itself/],
    [
      SYNC.replace('in 3.00s', 'in 307445734500.00m').replace('43.61', '0.00'),
      /contradicts itself/,
    ],
    [SYNC.replace('in 3.00s', 'in 2.00ms').replace('43.61', '65500.00'), /contradicts itself/],
    [SYNC, /two of a kind/],
  ]) {
    const {status, stderr} = await compare(t, saved, content);
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

test('one frozen round among calm ones is a regression', async (t) => {
  const side = (overall, ...rounds) => ({
    format: 1,
    runs: [{...run('/a', overall), rounds: rounds.map((p99) => run('/a', p99))}],
  });
  assert.equal((await compare(t, side(1, 1, 1.1, 1), side(2400, 1, 2480, 1.2))).status, 1);
});

test('a measurement that stopped early proves nothing', async (t) => {
  const before = {format: 1, runs: [run('/a', 5), run('/b', 5)]};
  const {status, said} = await compare(t, before, {
    format: 1,
    stopped_early: 'it was gone',
    runs: [run('/a', 5)],
  });
  assert.equal(status, 2);
  assert.match(said, /stopped early, as it was gone/);
});

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {looplab, scratchDirectory} from '../support/program.js';
import {measure, startAwkward} from './measuring.js';

test('routes are ranked by harm, and one does not spill into the next', async (t) => {
  const {port} = await startAwkward(t);
  const urls = ['/fine', '/block?ms=150', '/block?ms=0'].map(
    (path) => `http://localhost:${port}${path}`,
  );
  const {status, stdout, runs} = await measure(t, [...urls, '-c', '4', '-d', '2s']);
  assert.equal(status, 0);
  assert.deepEqual(
    runs.map(({name}) => name),
    ['idle', '/fine', '/block', '/block #2'],
  );
  assert.deepEqual(
    runs.map(({health, fresh}) => [health.sent, fresh.sent]),
    Array(4).fill([200, 2]),
  );
  assert.match(stdout, /route .*\n\/block +\d[^]*\/block does the most harm/);
  assert.ok(runs[2].health.p50_ms > 150 && runs[3].health.samples[0].latency_ms < 150);
  assert.ok(stdout.split('\n').every((line) => line.length <= 80));
});

test('the method, headers and body reach the server, and no secret reaches a file', async (t) => {
  const server = await startAwkward(t, '::1');
  const body = join(scratchDirectory(t), 'my "body".json');
  writeFileSync(body, '\0hunter\r\n');
  const url = `${server.url.replace('//', '//me:hunter@')}/echo?key=hunter`;
  const {status, saved, said} = await measure(t, [
    '-X',
    'put',
    '-H',
    'x-token:hunter',
    url,
    '--body',
    body,
    '-c',
    '1',
  ]);
  assert.equal(status, 0, said);
  const expected = [
    'PUT',
    `Basic ${btoa('me:hunter')}`,
    'hunter',
    'application/json',
    Buffer.from('\0hunter\r\n').toString('hex'),
  ];
  assert.deepEqual(JSON.parse(server.stdout.split('\n')[1]), expected);
  assert.doesNotMatch(saved + said, new RegExp(`hunter|${btoa('me:hunter')}`));
});

for (const habit of ['chunked', 'closing', 'unframed', 'flaky']) {
  test(`a health check that is ${habit} is measured without failures`, async (t) => {
    const {url} = await startAwkward(t);
    const {status, runs, said} = await measure(t, [
      `${url}/block?ms=1`,
      '--health',
      `${url}/health-${habit}`,
      '--max-p99',
      '5s',
    ]);
    assert.equal(status, 0, said);
    assert.match(said, /PASS/);
    assert.deepEqual(
      runs.map(({health}) => [health.sent, health.failed]),
      [
        [100, 0],
        [100, 0],
      ],
    );
    assert.equal(said.includes('closes connections'), habit === 'closing' || habit === 'unframed');
  });
}

test('what cannot be measured exits with 2 and the cause', async (t) => {
  const {url} = await startAwkward(t);
  const gone = await startAwkward(t);
  gone.child.kill('SIGKILL');
  await gone.ended;
  for (const [args, cause, options] of [
    [[gone.url], /cannot connect to .*refused/],
    [[url.replace('http', 'https')], /https URLs are not supported/],
    [[url, '--body', 'missing.json'], /cannot read missing\.json: No such file/],
    [[url], /wrk is not on the PATH/, {env: {PATH: ''}}],
    [[url, '--health', '/status/404'], /answers 404; name the health check with --health/],
    [[url, '-H', 'no colon'], /Name: value/],
    [[url, '-H', 'A: b\r\nC: d'], /one line/],
    [[url, '-d', '500ms'], /whole seconds/],
    [[url, '--out', '/proc/result.json'], /cannot write \/proc/],
  ]) {
    const {status, stderr} = await looplab(['run', ...args], options);
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

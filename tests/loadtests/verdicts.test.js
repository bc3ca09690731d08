// Every kind of outcome, on a real server. Each form of the report, and the exit status, must agree.

import assert from 'node:assert/strict';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {createServer} from 'node:http';
import {join} from 'node:path';
import {test} from 'node:test';
import {setTimeout as sleep} from 'node:timers/promises';

import {scratchDirectory, until} from '../support/program.js';
import {measure, shutDown, sideBySide, startAwkward} from './measuring.js';

const GATE = '--max-p99 200ms';
const BLAME = '--blame-time 10s';
const QUICK_PROBE = '--probe-period 500ms --probe-timeout 300ms';
const EXIT_STATUS = {pass: 0, measured: 0, fail: 1, unproven: 2};
const TONE = {pass: 'good', measured: 'harm', fail: 'bad', unproven: 'unsure'};

const loading = (running) => until(() => running.stderr.includes('Loading'));

// In `args`, @ is the server and @2 another one.
// prettier-ignore
const CASES = [
  ['a quiet route', `@/a?wait=20 ${GATE}`, 'pass', /under \/a with 8 in flight, for 1 s/],
  ['a quiet route, with no budget', '@/a?wait=20 --rate 10', 'measured', /No route harmed.*at 10 a second/],
  ['a rate so low that the run is mostly silent', `@/a --rate 0.5 -d 2s ${GATE}`, 'pass', /at 0.5 a second/],
  ['a blocking route', `@/q?wait=20 @/a?block=40 ${GATE} ${BLAME}`, 'fail', /\/a blocks the event loop.*blocking call/, {culprit: '/a'}],
  ['a blocking route, with no budget', `@/a?block=40 ${BLAME}`, 'measured', /^\/a blocks/, {culprit: '/a'}],
  ['a blocking route on a second server', `@/q?wait=20 @2/a?block=300 --rate 1 ${GATE} ${BLAME}`, 'fail', /\/a blocks/, {culprit: '/a'}],
  ['a blocking route that is not put to the test', `@/a?block=40 ${GATE}`, 'fail', /during the load on \/a/],
  ['a stall on first use', `@/a?wait=20&upto=1&block=600 ${GATE} ${BLAME}`, 'fail', /once, during the first request to \/a/],
  ['a check that a load slows for good', `@/a?wait=20&from=2&upto=2&health=wait%3D300 --patience 1s ${GATE} ${BLAME}`, 'fail', /during the load on \/a.*was free/],
  ['a check that waits for a lock, and so looks stalled', `@/a?lock=400 -c 1 --health /health?lock ${GATE} ${BLAME}`, 'fail', /though the loop is free/, {culprit: '/a'}],
  ['a check that waits for a blocked loop twice', `@/a?block=300 -c 1 --health /health?wait=1 ${GATE} ${BLAME}`, 'fail', /\/a blocks/, {culprit: '/a'}],
  ['a timer', `@/a?wait=20 -d 3s ${GATE}`, 'fail', /stalls about every 1.2 s.*even with no load/, {server: ['--chore', '1200,400']}],
  ['a check that lets only the kubelet in', `@/a?wait=20 --health /health?only-for=kube-probe/ ${GATE}`, 'pass', /within 200 ms/],
  ['load on 0.0.0.0, and health on a name under localhost', `http://0.0.0.0:@port/a?wait=20 --health app.localhost:@port/health ${GATE}`, 'pass', /within 200 ms/],
  ['a freeze', `@/a?wait=20&from=40&freeze-in=0 --patience 1s ${QUICK_PROBE}`, 'fail', /froze 0.\d s into the load on \/a, and answered no probe for 1.8 s/],
  ['a freeze as the load ends', `@/a?from=2&freeze-in=1200 --rate 1 --patience 1s ${QUICK_PROBE}`, 'fail', /froze at the end of the load on \/a.*blocking call/],
  ['a freeze on the first request', `@/a?block=1e9 --patience 1s ${QUICK_PROBE}`, 'fail', /froze on the first request to \/a/],
  ['a stall that outlasts the patience, but not the kubelet', '@/a?from=2&block=3500 --rate 1 --patience 500ms', 'unproven', /never came back/],
  ['a silence after the load, that a loose budget would hide', '@/a?from=2&block-later=3000 --rate 2 --max-p99 2s --patience 500ms', 'fail', /just after the load on \/a, and answered no probe for [23],\d+ ms/],
  ['a stall that falls between two rounds', `@/a?from=2&block-later=400 --rate 4 ${GATE}`, 'fail', /stalled/],
  ['a check that is slow at rest', `@/a?wait=20 --health /health?wait=300 ${GATE}`, 'fail', /slow even with no load/],
  ['a check that outlasts the timeout, but is not frozen', '@/a?wait=20 --health /health?wait=400 --probe-timeout 200ms --probe-period 200ms', 'measured', /slow even with no load/],
  ['a check that redirects to a failure', `@/a --health /health?redirect=/down?status=503 ${GATE}`, 'fail', /fails even with no load.*503/],
  ['a crash, with no budget', '@/a?wait=20&from=100&exit=0', 'fail', /died [\d.]+ s into the load on \/a/],
  ['a crash as the load ends', `@/a?from=2&exit=1100 --rate 1 ${GATE}`, 'fail', /died at the end of the load/],
  ['a crash on the first request', '@/a?exit=0&hang', 'fail', /died on the first request/],
  ['a wrong path', '@/a?status=404 @/b', 'unproven', /\/a, no load was sent.*404/],
  ['a token that expires', `@/a?wait=10&from=50&redirect=/signin ${GATE}`, 'unproven', /status 302.*token/],
  ['errors in a 200', `@/a?wait=10&from=50&gzip=errors --expect-body ok ${GATE}`, 'unproven', /unexpected body/],
  ['half of the load failing', `@/a?wait=10&every=2&status=500 ${GATE}`, 'unproven', /50% of its load failed/],
  ['connections that hang', `@/a?wait=5&from=50&upto=56&hang --patience 1s ${GATE}`, 'unproven', /7 of 8 connections never came back/],
  ['a server that stays unwell', '@/a?wait=20&from=2&upto=2&health=from%3D240%26status%3D503 --patience 1s', 'unproven', /did not recover/],
  ['a paused prober', `@/a?wait=20 -d 2s ${GATE}`, 'pass', /within 200 ms/, {act: async (running) => {
    await loading(running);
    await sleep(700);
    running.child.kill('SIGSTOP');
    await sleep(500);
    running.child.kill('SIGCONT');
  }}],

  // Further ways to fool it.
  ['a health check on another server', `@/a?block=40 --health @2/health ${GATE}`, 'unproven', /not on the server that was loaded/],
  ['a health check behind a sign-in', `@/a?wait=20 --health /health?redirect=/login ${GATE}`, 'unproven', /redirects to \/login/],
  ['a health check that redirects away', `@/a?wait=20 --health /health?redirect=//sso.invalid/ ${GATE}`, 'unproven', /another host/],
  ['a cached health check', `@/a?wait=20 --health /health?header=Age:30 ${GATE}`, 'unproven', /answered by a cache/],
  ['a limiter that never lets up', `@/a?wait=20 --health /health?from=9&status=429 --patience 1s ${GATE}`, 'unproven', /rate limiter/],
  ['a limiter that slower probes satisfy', `@/a?wait=20 --health /health?from=100&upto=160&status=429 ${GATE}`, 'pass', /within 200 ms/],
  ['a check too costly for the probe rate', `@/a?wait=20 --health /health?block=25 -d 2s ${GATE}`, 'pass', /within 200 ms/],
  ['requests that are dropped and sent again', `@/a?wait=10&every=10&end= ${GATE}`, 'unproven', /had to be sent again/],
  ['one failing route in a wide mix', `${'@/a '.repeat(24)}@/b?from=2&status=429 --mix --rate 200 ${GATE}`, 'unproven', /requests to \/b failed/],
  ['a rate that was never delivered', `@/a?wait=200 --rate 100 -c 2 ${GATE}`, 'unproven', /not sent.*raise -c/],
  ['a server without room for the connections', `@/a?wait=20 -c 60 ${GATE}`, 'unproven', /room for only \d+ of 60/, {server: ['--max-connections', '30']}],
  ['a stall that the load puts off', `@/a?wait=20&from=2&block-later=600 -d 2s ${GATE}`, 'fail', /stalled once.*puts off/],
  ['a check that redirects only under load', `@/a?wait=20&from=2&health=redirect%3D/signin ${GATE}`, 'unproven', /began to redirect/],
  ['a gate on load that was not seen', `--health @/health ${GATE}`, 'unproven', /did not see the load/],
];

const plain = (text) => text.replace(/\s+/g, ' ').trim();
const unescapeHtml = (html) => html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

sideBySide('the verdict on', () => {
  CASES.forEach(
    ([name, args, outcome, headline, {culprit = null, server = [], act} = {}], index) => {
      test(name, async (t) => {
        const first = await startAwkward(t, ...server);
        const second = args.includes('@2') ? await startAwkward(t) : first;
        const page = join(scratchDirectory(t), 'report.html');
        const words = args
          .split(' ')
          .map((word) =>
            word.replace('@port', first.port).replace(/^@2/, second.url).replace(/^@/, first.url),
          );
        const asMarkdown = index % 2 === 1;
        const {verdict, status, stdout} = await measure(
          t,
          [...words, '--html', page, ...(asMarkdown ? ['--markdown'] : [])],
          act,
        );

        assert.match(verdict.headline, headline);
        assert.deepEqual(
          [verdict.outcome, status],
          [outcome, EXIT_STATUS[outcome]],
          verdict.headline,
        );
        assert.equal(verdict.culprit, culprit);
        assert.equal(
          verdict.headline.match(/^(PASS|FAIL|UNPROVEN):/)?.[1].toLowerCase() ?? 'measured',
          outcome,
        );
        const opening = plain(stdout.split('\n\n')[0]);
        assert.equal(
          asMarkdown ? opening.slice(2, -2).replace(/\\(.)/g, '$1') : opening,
          verdict.headline,
        );
        const isCalm = verdict.headline.startsWith('No route harmed');
        const [, tone, heading] = readFileSync(page, 'utf8').match(
          /<main>\n<header class="verdict (\w+)">\n<h1>(.*)<\/h1>/,
        );
        assert.deepEqual(
          [tone, unescapeHtml(heading)],
          [isCalm ? 'neutral' : TONE[outcome], verdict.headline],
        );
      });
    },
  );

  for (const [habit, gate, finding] of [
    ['wait=20', []],
    ['wait=20', GATE.split(' ')],
    ['block=40', [], /load on \/a, health p99/],
  ]) {
    test(`a server that dies while another is loaded: ${habit} ${gate}`, async (t) => {
      const [first, second] = [await startAwkward(t), await startAwkward(t)];
      const {status, verdict} = await measure(
        t,
        [`${first.url}/a?${habit}`, `${second.url}/b?wait=20`, '-d', '2s', ...gate],
        async (running) => {
          await until(() => running.stderr.includes('Loading /b'));
          await fetch(`${first.url}/?exit=0`).catch(() => {});
        },
      );
      assert.equal(status, 1);
      assert.match(verdict.headline, RegExp(`server of ${first.url}/health was found dead`));
      assert.doesNotMatch(verdict.findings.join(), /not restart/);
      if (finding) assert.match(verdict.findings.join(), finding);
    });
  }

  test('one refused connection in a soak is not a death', async (t) => {
    const server = createServer((_, reply) => reply.end()).listen(0, '127.0.0.1');
    t.after(() => shutDown(server));
    await once(server, 'listening');
    const {port} = server.address();
    const {status, verdict, runs} = await measure(
      t,
      ['--health', `127.0.0.1:${port}/health`, '-d', '3s'],
      async (running) => {
        await until(() => running.stderr.includes('Probing'));
        await sleep(1000);
        shutDown(server);
        await sleep(50);
        server.listen(port, '127.0.0.1');
      },
    );
    assert.ok(runs[0].health.failures['cannot connect'] > 0);
    assert.deepEqual([status, verdict.outcome], [0, 'measured']);
  });

  test('Ctrl-C prints and saves the finished steps', async (t) => {
    const {url} = await startAwkward(t);
    const {signal, stdout, runs, verdict} = await measure(
      t,
      [`${url}/a?wait=20`, `${url}/b?wait=20`, '-d', '2s'],
      async (running) => {
        await until(() => running.stderr.includes('Loading /b'));
        running.child.kill('SIGINT');
      },
    );
    assert.deepEqual(
      [signal, verdict.outcome, runs.map(({name}) => name)],
      ['SIGINT', 'unproven', ['idle', '/a']],
    );
    assert.match(stdout, /interrupted[^]*\n\/a /);
  });

  test('Ctrl-C ends a soak without failing the probes that are under way', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(
      t,
      ['--health', `${url}/health?wait=40`, '-d', '1h'],
      async (running) => {
        await until(() => running.stderr.includes('Probing'));
        await sleep(1500);
        running.child.kill('SIGINT');
      },
    );
    assert.ok(runs[0].health.sent > 10 && runs[0].health.failed === 0);
  });

  test('one output that cannot be written does not stop the others', async (t) => {
    const {url} = await startAwkward(t);
    const {status, stdout, stderr, verdict} = await measure(t, [
      `${url}/a?wait=20`,
      '--html',
      '/dev/full',
    ]);
    assert.deepEqual([status, verdict.outcome], [2, 'measured']);
    assert.match(stdout + stderr, /No route harmed[^]*cannot write \/dev\/full: No space/);
  });
});

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {measure, seenBy, sideBySide, startAwkward} from './measuring.js';

const QUICK_PROBE = ['--probe-period', '300ms', '--probe-timeout', '200ms'];
const redirecting = (times, last) =>
  times === 0
    ? last
    : `/health-${times}?redirect=${encodeURIComponent(redirecting(times - 1, last))}`;

sideBySide('the fresh probe', () => {
  test('probes that time out have failed, and restart the pod', async (t) => {
    const {url} = await startAwkward(t);
    const {runs, stdout, said} = await measure(t, [
      `${url}/a?block=300`,
      '-c',
      '2',
      '-d',
      '2s',
      ...QUICK_PROBE,
    ]);
    const {fresh, liveness} = runs[1];
    assert.ok(fresh.failed >= 4 && fresh.max_ms < 1000);
    assert.equal(fresh.samples[1].error, 'timed out');
    assert.ok(liveness.restart === 'yes' && liveness.after_s > 0.8 && liveness.after_s < 2);
    assert.match(said, /Kubernetes would restart this pod after about \d s/);
    assert.match(said, /httpGet liveness probe with periodSeconds 0.3, timeoutSeconds 0.2 and/);
    assert.match(stdout, new RegExp(`^/a( +\\S+){3} +${fresh.failed} `, 'm'));
  });

  test('it asks for no compression, and reads only the start of a body', async (t) => {
    const {url} = await startAwkward(t);
    await measure(t, [
      '--health',
      `${url}/health?endless`,
      '--probe-rate',
      '1',
      '--patience',
      '1s',
      '-H',
      'Accept-Encoding: br',
    ]).then(({runs}) => assert.deepEqual([runs[0].fresh.sent, runs[0].fresh.failed], [1, 0]));
    const {headers} = (await seenBy(url, /health/)).findLast(
      ({headers}) => headers.connection === 'close',
    );
    assert.deepEqual([headers.accept, headers['accept-encoding']], ['*/*', undefined]);
    assert.match(headers['user-agent'], /^kube-probe\/1\.\d+$/);
  });

  test('redirects are followed on the same host, up to nine', async (t) => {
    const {url} = await startAwkward(t);
    const probe = (path) => measure(t, ['--health', url + path]);
    const down = await probe(redirecting(9, '/down?status=503'));
    assert.deepEqual(
      [down.runs[0].health.failed, down.runs[0].fresh.samples[0].status],
      [100, 503],
    );
    assert.match((await probe(redirecting(10, '/up'))).said, /redirects 10 times/);
    const elsewhere = await probe(redirecting(1, 'http://elsewhere.invalid/'));
    assert.deepEqual(
      [elsewhere.runs[0].fresh.failed, elsewhere.runs[0].fresh.samples[0].status],
      [0, 302],
    );
  });

  test("each URL's health check is on its own origin", async (t) => {
    const [first, second] = [await startAwkward(t), await startAwkward(t)];
    const {runs} = await measure(t, [`${first.url}/a?wait=20`, `${second.url}/b?block=100`]);
    assert.deepEqual(
      runs.map(({name, health_url}) => [name, health_url]),
      [
        ['idle', `${first.url}/health`],
        ['/a', `${first.url}/health`],
        ['idle #2', `${second.url}/health`],
        ['/b', `${second.url}/health`],
      ],
    );
    assert.ok(runs[3].health.p50_ms > 100);
  });

  test('with no route it only probes, and says so', async (t) => {
    const {url} = await startAwkward(t);
    const {status, said, runs} = await measure(t, [
      '--health',
      `${url}/health`,
      '--probe-rate',
      '30',
    ]);
    assert.deepEqual([status, runs.length, runs[0].health.sent, await seenBy(url)], [0, 1, 30, []]);
    assert.match(said, /did not see the load/);
  });
});

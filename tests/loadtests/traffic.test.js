import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';

import {run, until} from '../support/program.js';
import {measure, scratchFile, seenBy, sideBySide, startAwkward} from './measuring.js';

sideBySide('the load', () => {
  test('--rate sends on schedule whatever the replies do, and {{n}} counts up', async (t) => {
    const {url} = await startAwkward(t);
    const body = scratchFile(t, 'body.json', '{"id": {{n}}}');
    const {runs} = await measure(t, [`${url}/a?wait=1500&n={{n}}`, '--rate', '40', '--body', body]);
    const {ok, rate, p50_ms} = runs[1].load;
    assert.deepEqual([ok, rate, p50_ms >= 1499], [40, 40, true]);
    const load = (await seenBy(url)).slice(1);
    assert.ok(
      load.at(-1).at - load[0].at < 1490,
      'the last was sent before the first was answered',
    );
    assert.deepEqual(
      load.map((request) => [request.url.split('n=')[1], request.body]).sort(([a], [b]) => a - b),
      Array.from({length: 40}, (_, i) => [`${i + 2}`, `{"id": ${i + 2}}`]),
    );
  });

  test('a request is timed from when it was due, and counts even if it is never sent', async (t) => {
    const {url} = await startAwkward(t);
    const {runs, said} = await measure(t, [`${url}/a?wait=200`, '--rate', '20', '-c', '1']);
    const {ok, failures, max_ms} = runs[1].load;
    assert.match(said, /20 a second, at most 1 in flight/);
    assert.ok(
      ok <= 7 && ok + failures['not sent'] === 20 && max_ms > 900,
      JSON.stringify(runs[1].load),
    );
  });

  test('every connection is accepted before the clock starts', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [`${url}/a?block=40`, '-c', '32', '-d', '2s']);
    assert.equal(runs[1].load.accepted_before_start, 32);
    const load = (await seenBy(url)).slice(1);
    assert.equal(
      new Set(load.slice(0, 64).map(({port}) => port)).size,
      32,
      'in the first two turns',
    );
    assert.ok(runs[1].health.p50_ms > 640, 'half a turn of all 32');
  });

  test('a request that never comes back counts, with the time that it waited', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [`${url}/a?wait=5&from=2&upto=4&hang`, '--patience', '1s']);
    assert.deepEqual(runs[1].load.failures, {'never answered': 3});
    assert.ok(runs[1].load.max_ms >= 1900);
  });

  test('a reply without end takes constant memory', async (t) => {
    const {url} = await startAwkward(t);
    let peak = 0;
    const {runs} = await measure(
      t,
      [`${url}/a?from=2&endless`, '-c', '1', '--patience', '1s'],
      ({child}) =>
        until(() => {
          if (child.exitCode !== null) return true;
          const status = readFileSync(`/proc/${child.pid}/status`, 'utf8');
          peak = Number(status.match(/VmHWM:\s+(\d+)/)?.[1] ?? peak);
        }),
    );
    assert.deepEqual(runs[1].load.failures, {'never answered': 1});
    assert.ok(peak > 0 && peak < 30e3, `${peak} kB`);
  });

  test('--mix loads the routes together', async (t) => {
    const {url} = await startAwkward(t);
    const requests = scratchFile(
      t,
      'requests',
      `curl ${url}/a\ncurl -d x '${url}/a?from=3&status=500'`,
    );
    const {runs} = await measure(t, [`${url}/b`, '--requests', requests, '--mix', '--rate', '30']);
    assert.deepEqual(
      runs.map(({name}) => name),
      ['idle', 'mix'],
    );
    assert.deepEqual(
      [runs[1].load.ok, runs[1].load.failed_by_route],
      [20, {'/b': 0, 'GET /a': 0, 'POST /a': 10}],
    );
  });

  test('--find-rate brackets the rate at which a blocking route falls behind', async (t) => {
    const {url} = await startAwkward(t);
    const {status, runs} = await measure(t, [
      `${url}/a?block=50`,
      '--find-rate',
      '--max-p99',
      '250ms',
      '-d',
      '2s',
    ]);
    const {safe_rate, curve, load} = runs[1];
    const unsafe = curve.find(({rate}) => rate > safe_rate);
    assert.equal(status, 0);
    assert.ok(safe_rate > 13 && safe_rate < 22 && load.rate === safe_rate, String(safe_rate));
    assert.ok(unsafe.problem && unsafe.rate <= 1.15 * safe_rate);
  });

  test('it sends only the requests that it counts', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [`${url}/a?wait=100`]);
    assert.equal((await seenBy(url)).length, 1 + runs[1].load.ok);
  });

  test("--wrk sends the query and the headers, which are not on wrk's command line", async (t) => {
    const {url} = await startAwkward(t);
    let commandLine;
    await measure(t, [`${url}/a?wait=20&key=hunter`, '--wrk', '-H', 'X-Token: hunter: 2'], () =>
      until(async () => {
        const {stdout} = await run('pgrep', ['-af', `wrk .*${url}`]);
        return (commandLine = stdout.match(/^\d+ \S*wrk .*/m)?.[0]);
      }),
    );
    assert.doesNotMatch(commandLine, /hunter/);
    const {url: path, headers} = (await seenBy(url)).at(-1);
    assert.deepEqual([path, headers['x-token']], ['/a?wait=20&key=hunter', 'hunter: 2']);
  });

  test('--wrk has wrk make the load', async (t) => {
    const {url} = await startAwkward(t);
    const {status, runs} = await measure(t, [
      `${url}/a?wait=20&status=418`,
      '--wrk',
      '--expect-status',
      '418',
    ]);
    assert.equal(status, 0);
    assert.ok(runs[1].load.ok > 0 && runs[1].load.wrk.p50_ms >= 19 && !('p50_ms' in runs[1].load));
  });
});

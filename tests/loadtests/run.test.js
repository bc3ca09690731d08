import assert from 'node:assert/strict';
import {test} from 'node:test';

import {looplab} from '../support/program.js';
import {freePort, measure, scratchFile, seenBy, sideBySide, startAwkward} from './measuring.js';

const query = (habits) => new URLSearchParams(habits).toString();

sideBySide('run', () => {
  test('routes are ranked by harm, and one does not spill into the next', async (t) => {
    const {port} = await startAwkward(t);
    const urls = ['/fine?wait=5', '/block?block=100', '/block?wait=5'].map(
      (path) => `http://localhost:${port}${path}`,
    );
    const {status, stdout, runs} = await measure(t, [...urls, '-c', '3', '-d', '2s']);
    assert.equal(status, 0);
    assert.deepEqual(
      runs.map(({name, health, fresh}) => [name, health.sent, fresh.sent]),
      ['idle', '/fine', '/block', '/block #2'].map((name) => [name, 200, 2]),
    );
    assert.match(stdout, /route .*\n\/block +\d/);
    assert.ok(runs[2].health.p50_ms > 100 && runs[3].health.samples[0].latency_ms < 100);
    assert.ok(stdout.split('\n').every((line) => line.length <= 80));
  });

  test('the method, headers and body reach the server, and no secret reaches an output', async (t) => {
    const server = await startAwkward(t, '--host', '::1');
    const body = scratchFile(t, 'my "body".json', '\0hunter\r\n');
    const url = `${server.url.replace('//', '//me:hunter@')}/a?wait=20&key=hunter`;
    const {status, saved, said} = await measure(t, [
      '-X',
      'put',
      '-H',
      'x-token:hunter',
      url,
      '--body',
      body,
    ]);
    assert.equal(status, 0, said);
    const {method, headers, body: sent} = (await seenBy(server.url))[1];
    assert.deepEqual(
      [method, headers.authorization, headers['x-token'], headers['content-type'], sent],
      ['PUT', `Basic ${btoa('me:hunter')}`, 'hunter', 'application/json', '\0hunter\r\n'],
    );
    assert.doesNotMatch(saved + said, new RegExp(`hunter|${btoa('me:hunter')}`));
  });

  for (const [habit, habits] of Object.entries({
    chunked: {chunked: ''},
    closing: {header: 'Connection:close'},
    'ended by a close': {end: 'HTTP/1.1 200 OK\r\nServer: awkward\r\n\r\nok'},
    'closing unannounced': {every: 7, drop: ''},
    'after early hints': {hints: ''},
    'a 204 with a length': {status: 204, header: 'Content-Length:2'},
    'without headers': {end: 'HTTP/1.1 204 No Content\r\n\r\n'},
    'in bare LF': {end: 'HTTP/1.1 200 OK\nContent-Length: 2\nConnection: close\n\nok'},
  })) {
    test(`a reply that is ${habit} is good, from a route and from the health check`, async (t) => {
      const {url} = await startAwkward(t);
      const {status, runs, said} = await measure(t, [
        ...[
          `${url}/a?wait=10&${query(habits)}`.replace('every=7', 'every=70'),
          '--health',
          `/health?${query(habits)}`,
        ],
        ...['--max-p99', '5s'],
      ]);
      assert.equal(status, 0, said);
      assert.deepEqual(
        [runs[1].health.sent, runs[1].health.failed, runs[1].load.failed],
        [100, 0, 0],
      );
    });
  }

  test('a first reply that is not good gets no load, and says what to try', async (t) => {
    const {url} = await startAwkward(t);
    for (const [habits, advice, ...flags] of [
      [{status: 404}, /404.*-X POST.*--expect-status 404/],
      [{status: 401}, /401.*token/],
      [{status: 405, header: 'Allow:PUT'}, /-X; it takes PUT/],
      [{status: 422}, /--body FILE/],
      [{redirect: '/signin?next=hunter'}, /302, a redirect to \/signin;.*token/],
      [{raw: 'hello'}, /could not be parsed: it is not HTTP/],
      [{endless: ''}, /no reply ended/, '--patience', '300ms'],
      [{gzip: 'errors'}, /without the text of --expect-body/, '--expect-body', 'data'],
      [{status: 400, echo: ''}, /replied: bad \*\*\* for/, '-H', 'Authorization: Bearer hunter=='],
    ]) {
      const before = (await seenBy(url)).length;
      const {status, said, saved} = await measure(t, [`${url}/bad?${query(habits)}`, ...flags]);
      assert.equal(status, 2);
      assert.match(said, advice);
      assert.doesNotMatch(said + saved, /hunter/);
      assert.equal((await seenBy(url)).length - before, 1);
    }
  });

  test('--expect-body sees through gzip', async (t) => {
    const {url} = await startAwkward(t);
    const {runs} = await measure(t, [
      `${url}/a?upto=6&gzip=data`,
      '--rate',
      '8',
      '--expect-body',
      'data',
    ]);
    assert.deepEqual([runs[1].load.ok, runs[1].load.failures], [5, {'unexpected body': 3}]);
  });

  test('what cannot be measured exits with 2 and the cause', async (t) => {
    const {url} = await startAwkward(t);
    for (const [args, cause, options] of [
      [[`127.0.0.1:${await freePort()}`], /cannot connect to .*refused/],
      [[url.replace('http', 'ftp')], /http:\/\/ or https:/],
      [[`POST ${url}`], /write -X POST URL/],
      [[`curl ${url}`], /--requests FILE/],
      [[], /name a URL/],
      [[url, '--body', 'missing.json'], /cannot read missing\.json: No such file/],
      [[url, '--body', '{"password": "hunter"}'], /--body takes a file/],
      [[url, '--wrk'], /wrk is not on the PATH/, {env: {PATH: ''}}],
      [[url, '--wrk', '--rate', '5'], /leave out --wrk/],
      [[url, '--find-rate'], /--max-p99/],
      [[url, '--rate', '-1'], /--rate/],
      [[url, '--expect-status', '2xx'], /such as 200,503/],
      [[url, '--health', '/health?status=404'], /answers 404; name the health check with --health/],
      [[url, '--health', '/health?raw=hello'], /could not be parsed/],
      [[url, '--pid', '2147483647'], /no such process/],
      [[url, '-H', 'no colon'], /Name: value/],
      [[url, '-H', 'A: b\r\nC: d'], /one line/],
      [[url, '-d', '500ms'], /whole seconds/],
      [[url, '--out', '/proc/result.json'], /cannot write \/proc/],
    ]) {
      const {status, stderr} = await looplab(['run', ...args], options);
      assert.equal(status, 2);
      assert.match(stderr, cause);
      assert.doesNotMatch(stderr, /hunter/);
    }
  });
});

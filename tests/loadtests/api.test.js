// Tokens, GraphQL, large bodies and bad routes, on a server in this process.

import assert from 'node:assert/strict';
import {createHash} from 'node:crypto';
import {once} from 'node:events';
import {createServer} from 'node:http';
import {test} from 'node:test';

import {looplab} from '../support/program.js';
import {measure, scratchFile, shutDown, sideBySide} from './measuring.js';

const GATE = ['--max-p99', '900ms', '--rate', '20'];

async function serve(t, handle) {
  const server = createServer((request, response) =>
    request.url === '/health' ? response.end() : handle(request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => shutDown(server));
  return `http://127.0.0.1:${server.address().port}`;
}

const withRequests = (t, text, ...flags) =>
  measure(t, ['--requests', scratchFile(t, 'requests', text), ...flags]);

sideBySide('run', () => {
  test('fetches a token again when it expires, and never shows it', async (t) => {
    let [issued, usesLeft] = [0, 0];
    const url = await serve(t, ({url: path, headers}, response) => {
      if (path === '/token') return ((usesLeft = 25), response.end(`sesame${++issued}\n`));
      const isGood =
        path === '/account' && headers.authorization === `Bearer sesame${issued}` && usesLeft-- > 0;
      response.writeHead(isGood ? 200 : 401).end(`bad ${headers.authorization}`);
    });
    const flags = [
      '-H',
      'Authorization: Bearer {{token}}',
      '--token-from',
      `curl -s --noproxy '*' ${url}/token`,
      ...GATE,
    ];
    const {runs, saved} = await measure(t, [`${url}/account`, '-d', '2s', ...flags]);
    assert.deepEqual([runs[1].load.failed, issued > 1], [0, true]);
    const refused = await measure(t, [`${url}/admin`, ...flags]);
    assert.match(refused.said, /replied: bad \*\*\*/);
    assert.doesNotMatch(saved + refused.saved + refused.said, /sesame/);
    assert.match(
      (await measure(t, [url, ...flags.slice(0, 3), 'exit 3'])).said,
      /--token-from exited with status 3/,
    );
  });

  test('does not pass a load that only waited for its token', async (t) => {
    let count = 0;
    const url = await serve(t, ({headers}, response) =>
      response.writeHead(++count > 1 && headers.key === '1' ? 401 : 200).end(),
    );
    const counter = scratchFile(t, 'counter', '');
    const command = `[ -s ${counter} ] && sleep 1.3; echo >> ${counter}; wc -l < ${counter}`;
    const {verdict} = await measure(t, [
      url,
      '-H',
      'Key: {{token}}',
      '--token-from',
      command,
      '--max-p99',
      '900ms',
    ]);
    assert.match(verdict.headline, /^UNPROVEN: .* waiting for --token-from/);
  });

  test('stops a load that has turned into refusals, and does not pass it', async (t) => {
    let count = 0;
    const url = await serve(t, (_, response) =>
      response.writeHead(++count > 500 ? 401 : 200).end(),
    );
    const {status, verdict} = await measure(t, [url, '-d', '4s', '--max-p99', '900ms']);
    assert.equal(status, 2);
    assert.match(verdict.headline, /stopped early, as it got nothing but status 401/);
    assert.ok(count < 1300, `${count}`);
  });

  test('skips a bad route, an event stream and GraphQL errors, and measures the rest', async (t) => {
    const url = await serve(t, (request, response) => {
      if (request.url === '/events')
        return response.writeHead(200, {'content-type': 'text/event-stream'}).write(':\n\n');
      response
        .writeHead({'/gone': 404, '/moved': 302}[request.url] ?? 200)
        .end('{"errors":[{"message":"no"}]}');
    });
    const {status, runs, said} = await withRequests(
      t,
      `curl ${url}/gone
      curl ${url}/events
      curl ${url}/graphql --json '{"query":"mutation Login { login }"}'
      # @name Old page
      # @expect-status 302
      curl ${url}/moved
      curl ${url}/rest`,
      ...GATE,
      '--patience',
      '1s',
    );
    assert.deepEqual([status, runs.map(({name}) => name)], [2, ['idle', 'Old page', '/rest']]);
    assert.match(said, /\/gone.*404.*\/events.*it is an event stream.*Login.*held GraphQL errors/);
  });

  test('matches routes that share a name by their requests, and not their order', async (t) => {
    const url = await serve(t, (request, response) =>
      setTimeout(() => response.end(), request.url.endsWith('slow') ? 400 : 40),
    );
    const [slow, quick] = [`${url}/a?slow`, `${url}/a?quick`];
    const [before, after] = await Promise.all(
      [
        [slow, quick],
        [quick, slow],
      ].map((urls) => measure(t, [...urls, ...GATE])),
    );
    const {stdout} = await looplab(['compare', before.file, after.file]);
    assert.match(stdout.split('\n/a\n')[1], /load p50 +[4-9]\d\d ms +[4-9]\d\d ms/);
  });

  test('fills in a large body wherever its pieces end', async (t) => {
    const body = ('x'.repeat(65_533) + '{{n}}').repeat(40) + '{{token}}';
    const digest = (text) => createHash('md5').update(text).digest('hex');
    const seen = [];
    const url = await serve(t, async (request, response) => {
      seen.push(digest(Buffer.concat(await request.toArray())));
      response.end();
    });
    await measure(t, [
      url,
      '--body',
      scratchFile(t, 'body', body),
      '--token-from',
      'echo abc',
      '--rate',
      '2',
    ]);
    const expected = [1, 2, 3].map((n) =>
      digest(body.replaceAll('{{n}}', n).replace('{{token}}', 'abc')),
    );
    assert.ok(expected.every((each) => seen.includes(each)));
  });
});

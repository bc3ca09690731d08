// The clients that people really use. Chromium is in dashboard.test.js.

import assert from 'node:assert/strict';
import {join} from 'node:path';
import {test} from 'node:test';

import {startNginx} from '../../support/nginx.js';
import {run, scratchDirectory, until, withServer} from '../../support/program.js';

const DOCUMENT = JSON.stringify(Array(300e3).fill('abc'));
const curl = async (args, input) =>
  (await run('curl', ['-sS', '--noproxy', '*', ...args], {input})).stdout;

test('curl: plain, --http2, -I, and an upload from a pipe', (t) =>
  withServer(t, [], async ({url}) => {
    assert.equal(JSON.parse(await curl([`${url}/health`])).status, 'ok');
    assert.equal(JSON.parse(await curl(['--http2', '-d', '[1]', `${url}/json/pool`])).numbers, 1);
    assert.match(await curl(['-I', `${url}/health`]), /^HTTP\/1.1 200 OK/);
    for (const upload of [
      ['-T', '-'],
      ['--data-binary', '@-'],
    ]) {
      assert.equal(
        JSON.parse(await curl([...upload, `${url}/json/worker`], DOCUMENT)).strings,
        300e3,
      );
    }
  }));

test('wrk and ApacheBench see no errors', (t) =>
  withServer(t, [], async ({url}) => {
    const wrk = await run('wrk', [
      '-t1',
      '-c16',
      '-d1s',
      '-s',
      'loadtests/pipeline.lua',
      `${url}/health`,
    ]);
    assert.match(wrk.stdout, /[1-9]\d* requests in/);
    assert.doesNotMatch(wrk.stdout, /errors|Non-2xx/);
    for (const keepAlive of [[], ['-k']]) {
      const {stdout} = await run('ab', [...keepAlive, '-n200', '-c4', `${url}/ready`]);
      assert.match(stdout, /Complete requests: +200\nFailed requests: +0\n(?!Non-2xx)/);
    }
  }));

test("Node's fetch and Python's http.client", (t) =>
  withServer(t, [], async ({url, port}) => {
    const reply = await fetch(`${url}/json/sliced`, {method: 'POST', body: DOCUMENT});
    assert.equal((await reply.json()).strings, 300e3);
    const python = `
import http.client, json
connection = http.client.HTTPConnection("127.0.0.1", ${port})
for body in [b"[1]", iter([b"[1,", b"2]"])]:
    connection.request("POST", "/json/worker", body)
    print(json.load(connection.getresponse())["numbers"])`;
    assert.equal((await run('python3', ['-c', python])).stdout, '1\n2\n');
  }));

test('nginx as a proxy in front, over HTTP/1.0 and kept-alive HTTP/1.1', (t) =>
  withServer(t, [], async ({port}) => {
    const socket = join(scratchDirectory(t), 'nginx.sock');
    startNginx(
      t,
      `upstream looplab { server 127.0.0.1:${port}; keepalive 2; }
       server {
         listen unix:${socket};
         location /old/ { proxy_pass http://looplab/; }
         location /new/ {
           proxy_pass http://looplab/; proxy_http_version 1.1;
           proxy_set_header Connection ""; proxy_request_buffering off;
         }
       }`,
    );
    const through = (path, args = [], input) =>
      curl(['--unix-socket', socket, ...args, `http://proxy${path}`], input);
    await until(async () => (await through('/old/health')).includes('"ok"'));
    for (const prefix of ['/old', '/new', '/new']) {
      assert.equal(
        JSON.parse(await through(`${prefix}/json/worker`, ['-T', '-'], DOCUMENT)).strings,
        300e3,
      );
    }
  }));

import assert from 'node:assert/strict';
import {once} from 'node:events';
import {createServer} from 'node:http';
import {join} from 'node:path';
import {test} from 'node:test';
import {chromium} from 'playwright-core';

import {looplab, run, scratchDirectory} from '../support/program.js';
import {PYTHONS, uvicorn} from '../watch/watching.js';
import {freePort, measure, scratchFile, shutDown} from './measuring.js';

const imported = (file, origin = 'localhost:9') => looplab(['import', file, '--origin', origin]);

test("two commands go from FastAPI's document to a line behind its sign-in", async (t) => {
  const python = PYTHONS.at(-1);
  const print = 'import app, json; print(json.dumps(app.app.openapi()))';
  const document = (await run(python, ['-B', '-c', print], {cwd: 'examples/fastapi'})).stdout;
  const port = await freePort();
  const {stdout} = await imported(scratchFile(t, 'openapi.json', document), `127.0.0.1:${port}`);
  assert.match(stdout, /^# curl -X 'POST' .*\/token'$/m);
  assert.match(stdout, /^# Fill in number/m);

  const token = `curl -s --noproxy '*' -X POST 127.0.0.1:${port}/token | cut -d'"' -f4`;
  const {runs} = await measure(t, [
    ...['--requests', scratchFile(t, 'requests', stdout), '--token-from', token, '-c', '1'],
    ...['--max-p99', '40ms'], // so that a fast processor's hash is a stall too
    ...['--', ...uvicorn(python, 'examples/fastapi/app.py', port)],
  ]);
  const worstOf = (name) => runs.find((each) => each.name === name).blockers[0].function;
  assert.deepEqual(['GET /login', 'GET /orders/{number}/total'].map(worstOf), [
    'check_password',
    'total',
  ]);
});

test('a recording that Chromium made keeps its requests, and none of its credentials', async (t) => {
  const server = createServer(({url}, response) => {
    const type =
      url === '/' ? 'text/html' : url.endsWith('.js') ? 'text/javascript' : 'application/json';
    response
      .writeHead(200, {'content-type': type, 'set-cookie': 'sid=cookiesesame'})
      .end(url === '/' ? '<script src="/a.js"></script>' : '1');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => shutDown(server));
  const {port} = server.address();
  const path = join(scratchDirectory(t), 'a.har');
  const executablePath = (await run('sh', ['-c', 'command -v chromium'])).stdout.trim();
  const browser = await chromium.launch({executablePath});
  t.after(() => browser.close());
  const context = await browser.newContext({recordHar: {path}});
  const page = await context.newPage();
  await page.goto(`http://127.0.0.1:${port}/`);
  await page.evaluate(async (other) => {
    const headers = {authorization: 'Bearer tokensesame', 'x-tenant': "it's"};
    for (const id of [1, 2]) await fetch(`/orders/${id}?api_key=keysesame`, {headers});
    await fetch('/login', {
      method: 'POST',
      body: JSON.stringify({user: 'a\nb', password: 'sesame'}),
    });
    for (const [path, body] of Object.entries({
      xml: '<password>sesame</password>',
      deep: '{"tokens":["sesame"],"query":"{a(password:\\"sesame\\")}"}',
    }))
      await fetch(`/${path};jsessionid=sesame?accessKey=sesame`, {method: 'PUT', body});
    await fetch(other, {mode: 'no-cors'});
  }, `http://localhost:${port}/beacon`);
  await context.close();

  const {stdout} = await imported(path);
  assert.deepEqual(stdout.match(/^(# )?curl .*?http[^']*/gm), [
    "curl 'http://localhost:9/",
    "curl 'http://localhost:9/orders/1?api_key={{token}}",
    "# curl -X 'POST' 'http://localhost:9/login",
    "# curl -X 'PUT' 'http://localhost:9/xml?accessKey=FILL_IN",
    "# curl -X 'PUT' 'http://localhost:9/deep?accessKey=FILL_IN",
  ]);
  assert.match(stdout, /authorization: Bearer \{\{token\}\}[^]*"password":"FILL_IN"/i);
  assert.doesNotMatch(stdout, new RegExp(`sesame|${port}`));
});

test('a document gives its own values, and no text of it leaves its quotes or its comment', async (t) => {
  const schema = {$ref: '#/components/schemas/Node'};
  const document = {
    openapi: '3.1.0',
    servers: [{url: 'https://live.example/{version}', variables: {version: {default: 'v2'}}}],
    components: {schemas: {Node: {properties: {next: schema, kind: {enum: ['leaf']}}}}},
    paths: {
      '/a/{id}': {
        parameters: [{name: 'id', in: 'path', example: 'x/y'}],
        get: {
          parameters: [
            {name: 'n', in: 'query', required: true, schema: {type: 'integer', minimum: 5}},
          ],
        },
        put: {requestBody: {content: {'application/json': {schema}}}},
      },
      '/b\ncurl evil': {
        delete: {requestBody: {content: {'text/plain': {example: "'\ncurl evil"}}}},
      },
    },
  };
  const {stdout} = await imported(scratchFile(t, 'a.json', `\ufeff${JSON.stringify(document)}`));
  assert.deepEqual(stdout.match(/^[^#\n].*/gm), ["curl 'http://localhost:9/v2/a/x%2Fy?n=5'"]);
  assert.match(stdout, /"kind":"leaf"/);
  for (const [text, cause] of [
    ['openapi: 3.0.0', /not as YAML/],
    ['{"swagger":"2.0"}', /Swagger 2/],
    ['{"log":', /not whole JSON/],
  ]) {
    const {status, stderr} = await imported(scratchFile(t, 'bad', text));
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

// The request behind a stall is named, or nothing is.

import assert from 'node:assert/strict';
import {resolve} from 'node:path';
import {test} from 'node:test';

import {sideBySide} from '../loadtests/measuring.js';
import {NODES, until} from '../support/program.js';
import {SHOP, SLEEP, get, project, stallsIn, watch} from './watching.js';

/** Waits for a further stall of the test's own making in the log, and gives its request. */
async function requestOf(running, act) {
  const isOurs = (each) => /^(work|nap)$/.test(each.function) || each.library === 'body-parser';
  const long = () =>
    stallsIn(running.stderr).filter((each) => !each.ongoing && each.blockers.some(isOurs));
  const known = long().length;
  await act();
  return (await until(() => long()[known])).request;
}

for (const node of NODES.map((each) => resolve(each))) {
  test(`Express's patterns, and none for a chore, on ${node}`, async (t) => {
    const running = watch(t, ['--log', '-', '--', node, SHOP]);
    const url = await running.url();
    await get(`${url}/health`);
    for (const [path, name] of Object.entries({
      '/orders/17?token=hunter2': 'GET /orders/:id',
      '/between/4': 'GET /between/:id',
      '/callback': 'GET /callback',
      '/shops/acme/items/hat': 'GET /shops/:shop/items/:item',
      '/reset/swordfish': 'GET /reset/:token',
    }))
      assert.equal(await requestOf(running, () => get(url + path)), name);

    const body = JSON.stringify(Array.from({length: 900_000}, (_, i) => ({hunter2: `${i}`})));
    const headers = {'content-type': 'application/json', authorization: 'hunter2'};
    const post = () => fetch(`${url}/body/list`, {method: 'POST', headers, body});
    assert.equal(await requestOf(running, post), 'POST /body/:kind');

    const choreBesidePoll = async () => {
      const reply = get(`${url}/poll`);
      await until(() => running.stdout.includes('polling'));
      running.child.kill('SIGUSR2');
      await reply;
    };
    assert.equal(await requestOf(running, choreBesidePoll), null);
    for (const paths of [
      ['/idle', '/hook'],
      ['/wait', '/events'],
    ]) {
      const ask = () => Promise.all(paths.map((path) => fetch(url + path)));
      assert.equal(await requestOf(running, ask), null, `${paths}`);
    }

    const {stderr, saved} = await running.stop();
    assert.match(stderr, /^In GET \/orders\/:id, for \d+ ms:\n +\d+% {2}work/m);
    assert.doesNotMatch(stderr + saved, /hunter2|acme|swordfish|SharedArrayBuffer/);
  });

  sideBySide(`on ${node}`, () => {
    const listen = `.listen(0, '127.0.0.1', function () { console.log('http://127.0.0.1:' + this.address().port); });`;
    const serve = (t, code) =>
      watch(t, ['--log', '-', '--', node, 'a.js'], {
        cwd: project(t, {'a.js': SLEEP + code + listen}),
      });

    test("Fastify's pattern, in validation, where no handler has run", async (t) => {
      const running = serve(
        t,
        `const app = require(${JSON.stringify(resolve('node_modules/fastify'))})();
         app.addHook('onRequest', async () => {});
         const validatorCompiler = () => () => (nap(250), true);
         app.post('/users/:name', {schema: {body: {}}, validatorCompiler}, () => new Promise((done) => setTimeout(done, 30, 'ok')));
         app.post('/users/me', () => 'ok');
         app.ready();
         app.server`,
      );
      const url = await running.url();
      await fetch(`${url}/users/me`, {method: 'POST'}); // once it is ready
      const post = () => fetch(`${url}/users/alice`, {method: 'POST', body: 'text'});
      assert.equal(await requestOf(running, post), 'POST /users/:name');
    });

    test('a masked path with no framework, beside another request in flight', async (t) => {
      const running = serve(
        t,
        `require('http').createServer((request, response) => request.url === '/wait' ? response.flushHeaders() : response.end(nap(250)))`,
      );
      const url = await running.url();
      await fetch(`${url}/wait`);
      const ask = () => get(`${url}/v2/reset/Zm9vYmFy8Q/users/42?next=/`);
      assert.equal(await requestOf(running, ask), 'GET /v2/reset/:id/users/:id');
    });
  });
}

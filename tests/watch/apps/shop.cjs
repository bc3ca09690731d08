// Routes that stall at each point of a request's life, and a chore that belongs to none.
const express = require('express');
const {access} = require('node:fs');
const {setTimeout: sleep} = require('node:timers/promises');

// It sleeps, so that tests can share a machine.
function work(ms = 250) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

const wrap = (handler) => async (request, response) => await handler(request, response);

let waiter;
const app = express();
const shop = express.Router();
app.get('/health', (_, response) => response.send('ok'));
app.get('/orders/:id', (_, response) => response.json([process.env.FIXED || work()]));
app.get('/between/:id', async function between(_, response) {
  await sleep(30);
  work();
  await sleep(30);
  response.end();
});
app.get('/callback', (_, response) => access('.', () => response.end(work())));
app.get(['/reset/:token'], (_, response) => response.end(work()));
app.get(
  '/idle',
  wrap(async (_, response) => response.end(await sleep(200))),
);
app.get(
  '/hook',
  wrap(async (_, response) => (response.end(), await sleep(30), work())),
);
// The timer belongs to no request, though one started it and another waits for it.
app.get(
  '/events',
  (_, response) => (response.flushHeaders(), setTimeout(() => (work(), waiter?.end()), 200)),
);
app.get('/wait', (_, response) => (waiter = response));
app.post('/body/:kind', express.json({limit: '100mb'}), (_, response) => response.end());
app.post('/check/:field', express.json(), (request, response) => {
  response.json(/^(a+)+$/.test(request.body.text)); // hang
});
shop.get('/items/:item', (_, response) => response.end(work()));
app.use('/shops/:shop', shop);
// Its reply is due during the chore.
app.get('/poll', (_, response) => (console.log('polling'), setTimeout(() => response.end(), 300)));
process.on('SIGUSR2', async function chore() {
  await sleep(1);
  work(500);
});
if (process.env.GRACEFUL) process.on('SIGTERM', () => server.close());
const server = app.listen(0, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);

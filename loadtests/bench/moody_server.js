// A server that stalls by itself, with two innocent routes and one that blocks. It sleeps and does
// not compute, so that several can share a machine.
//
//   node moody_server.js PORT timer|random|burst

import {createServer} from 'node:http';

/** @param {number} ms */
const block = (ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
/** @param {number} low @param {number} high */
const between = (low, high) => low + (high - low) * Math.random();

const stallMs = between(200, 500);

/** @type {Record<string, () => void>} */
const MOODS = {
  timer: () => void setInterval(block, between(1000, 7000), stallMs),
  random: () =>
    void setTimeout(() => (block(stallMs), MOODS.random()), -2500 * Math.log(Math.random())),
  burst() {
    const [start, count] = [between(5500, 14_000), between(6, 30)];
    for (let i = 0; i < count; i++) setTimeout(block, start + 2 * stallMs * i, stallMs);
  },
};

const [port, mood] = process.argv.slice(2);
MOODS[mood]();
createServer(({url}, reply) => {
  if (url === '/login') block(100);
  if (url === '/health' || url === '/login') reply.end('ok');
  else setTimeout(() => reply.end('ok'), 40);
}).listen(Number(port), '127.0.0.1');

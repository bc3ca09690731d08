// Sends mixed, aborted and bad requests for a while, and fails if the server's memory creeps up.

import {setTimeout as sleep} from 'node:timers/promises';

import {looplab, withServer} from './servers.js';

const SECONDS = Number(process.argv[2] ?? 300);
const SPELLS = 10;
const ALLOWED_GROWTH = 1e6;
const MODES = ['sync', 'microtask', 'sliced', 'pool', 'worker'];
const DOCUMENT = JSON.stringify(Array(100e3).fill({a: 1}));

/** @template T @param {T[]} items */
const pick = (items) => items[Math.floor(Math.random() * items.length)];

/** @param {string} target @param {string} [body] */
const request = (target, body) =>
  `${body ? 'POST' : 'GET'} ${target} HTTP/1.1\r\nHost: soak\r\nConnection: close\r\n` +
  `Content-Length: ${body?.length ?? 0}\r\n\r\n${body ?? ''}`;

const REQUESTS = [
  () =>
    request(
      pick([
        '/health',
        '/ready',
        '/metrics',
        '/stalls',
        '/trace?last_ms=100',
        '/',
        `/${Math.random()}`,
      ]),
    ),
  () => request(`/pbkdf2/${pick(MODES)}?iterations=${pick(['2000', '20000', 'many'])}`),
  () => request(`/file/${pick(MODES)}?kb=2000`),
  () => request(`/spin/${pick(MODES)}?ms=3`),
  () => request(`/json/${pick(MODES)}`, pick([DOCUMENT, DOCUMENT.slice(0, -9), '['.repeat(2000)])),
  () => request(pick(['/lessons/puzzle', '/lessons/phases', '/lessons/nope'])),
  () =>
    pick(['nonsense\r\n\r\n', 'GET / HTTP/1.1\n\n', `GET /${'a'.repeat(70e3)} HTTP/1.1\r\n\r\n`]),
];

/** @param {import('./servers.js').Server} server */
async function visit(server) {
  const socket = (await server.connect()).on('error', () => {}).resume();
  const closed = new Promise((resolve) => socket.on('close', resolve));
  const bytes = pick(REQUESTS)();
  const manner = pick(['patient', 'patient', 'cut short', 'reset']);
  socket.write(manner === 'cut short' ? bytes.slice(0, bytes.length / 2) : bytes);
  if (manner !== 'patient') {
    await sleep(pick([0, 1, 5]));
    if (manner === 'reset' && !socket.writableEnded) socket.resetAndDestroy();
    else socket.destroy();
  }
  await closed;
}

await withServer(looplab(), async (server) => {
  const readings = [];
  let visits = 0;
  while (readings.length < SPELLS) {
    const end = Date.now() + (SECONDS * 1000) / SPELLS;
    const visitor = async () => {
      for (; Date.now() < end; visits++) await visit(server);
    };
    await Promise.all(Array.from({length: 16}, visitor));
    await sleep(1500); // for the spare blocks of bodies to be freed
    readings.push(server.memory('VmRSS'));
    console.log(`${visits} requests: ${(server.memory('VmRSS') / 1e6).toFixed(2)} MB resident`);
  }
  // The bounded histories fill up during the first half.
  const growth =
    Math.max(...readings.slice(SPELLS / 2)) - Math.max(...readings.slice(0, SPELLS / 2));
  console.log(`The second half peaked ${(growth / 1e6).toFixed(2)} MB above the first.`);
  process.exitCode = growth > ALLOWED_GROWTH ? 1 : 0;
});

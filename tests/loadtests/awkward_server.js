// A real Node server with every habit that fools a load tool. A route's path is only its name: its
// query says what it does. /seen lists the requests that have come.
//
//   node awkward_server.js [--host H] [--port N] [--max-connections N] [--tls DIRECTORY]
//                          [--chore EVERY_MS,FOR_MS] [--workers N]

import {execFileSync} from 'node:child_process';
import cluster from 'node:cluster';
import {readFileSync} from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import {setTimeout as sleep} from 'node:timers/promises';
import {parseArgs} from 'node:util';
import {gzipSync} from 'node:zlib';

const names = ['host', 'port', 'max-connections', 'tls', 'chore', 'workers'];
const {values: flags} = parseArgs({
  options: Object.fromEntries(names.map((name) => [name, {type: 'string'}])),
});

// It sleeps, so that tests can share a machine.
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(ms));
const seen = [];
const counts = new Map();
let flush;
let lock = Promise.resolve();
let healthHabits = '';

// Each gets its value from the query. One that returns true has dealt with the reply.
const HABITS = {
  block: (ms) => void block(ms),
  spin(ms) {
    for (const end = performance.now() + Number(ms); performance.now() < end;);
  },
  exec: (seconds) => void execFileSync('sleep', [seconds]),
  'freeze-in': (ms) => void setTimeout(block, Number(ms), Infinity),
  'only-for': (agent, {request, response}) =>
    void (response.statusCode = request.headers['user-agent'].startsWith(agent) ? 200 : 401),
  throw(_, {body}) {
    throw new Error(`cannot store ${body}`);
  },
  'block-later': (ms) => void (clearTimeout(flush), (flush = setTimeout(block, 900, ms))),
  wait: (ms) => sleep(Number(ms)),
  lock: (ms) => (lock = lock.then(() => (ms ? sleep(Number(ms)) : undefined))),
  status: (status, {response}) => void (response.statusCode = Number(status)),
  header: (line, {response}) => void response.setHeader(...line.split(/:(.*)/, 2)),
  redirect: (location, {response}) => response.writeHead(302, {location}).end() && true,
  hints: (_, {response}) => response.writeEarlyHints({link: '</a.css>; rel=preload'}),
  chunked: (_, {response}) => void response.write('o'),
  gzip: (text, {response}) =>
    response.writeHead(200, {'Content-Encoding': 'gzip'}).end(gzipSync(text.padStart(99e3))) &&
    true,
  echo: (_, {request, response, body}) =>
    response.end(`bad ${request.headers.authorization} for ${body}`) && true,
  raw: (bytes, {request}) => request.socket.write(bytes) || true,
  end: (bytes, {request}) => request.socket.end(bytes) && true,
  drop: (_, {request}) => void setImmediate(() => request.socket.end()),
  hang: () => true,
  endless(_, {response}) {
    const more = (error) => error || response.write(Buffer.alloc(65536), more);
    return more() || true;
  },
  health: (habits) => void (healthHabits = habits),
  exit: (ms) => void setTimeout(() => (console.error('giving up'), process.exit(3)), Number(ms)),
  // These three choose which requests the habits after them apply to.
  from: (first, {number}) => (number >= first ? undefined : 'skip'),
  upto: (last, {number}) => (number <= last ? undefined : 'skip'),
  every: (nth, {number}) => (number % nth === 0 ? undefined : 'skip'),
};

async function handle(request, response) {
  const [path, query] = request.url.split(/\?(.*)/);
  if (path === '/seen') return response.end(JSON.stringify(seen));
  const body = Buffer.concat(await request.toArray().catch(() => []));
  const {method, url, headers, socket} = request;
  if (seen.length < 50e3) {
    const {servername, remotePort: port} = socket;
    seen.push({
      method,
      url,
      headers,
      body: body.toString('latin1'),
      at: performance.now(),
      servername,
      port,
    });
  }
  const number = (counts.get(path) ?? 0) + 1;
  counts.set(path, number);
  for (const [name, value] of new URLSearchParams(
    path === '/health' ? healthHabits || query : query,
  )) {
    const outcome = await HABITS[name]?.(value, {request, response, body, number});
    if (outcome === true) return;
    if (outcome === 'skip') break;
  }
  response.end('ok');
}

if (flags.chore) {
  const [every, length] = flags.chore.split(',').map(Number);
  setInterval(() => block(length), every);
}
const pem = (name) => readFileSync(`${flags.tls}/${name}.pem`);
const server = flags.tls
  ? https.createServer({key: pem('key'), cert: pem('cert')}, handle)
  : http.createServer(handle);
server.maxConnections = Number(flags['max-connections'] ?? 10_000);
if (flags.workers && cluster.isPrimary) Array.from({length: flags.workers}, () => cluster.fork());
else server.listen(Number(flags.port ?? 0), flags.host ?? '127.0.0.1');
server.on('listening', () => {
  const {address, family, port} = server.address();
  console.log(`http://${family === 'IPv6' ? `[${address}]` : address}:${port}`);
});

// A small Node server with looplab's PBKDF2 routes: its peer in benchmarks, and a server to
// practise on. /login does the same work in the mode that --login names.
//
//   node node_server.mjs [--port 3000] [--login sync|pool|worker]

import {pbkdf2, pbkdf2Sync} from 'node:crypto';
import {readFile} from 'node:fs/promises';
import {createServer} from 'node:http';
import {availableParallelism} from 'node:os';
import {parseArgs, promisify} from 'node:util';
import {Worker, isMainThread, parentPort} from 'node:worker_threads';

/** @typedef {[password: string, salt: string, iterations: number, keylen: number, digest: string]} Input */
/** @typedef {{input: Input, resolve: (key: string) => void}} Job */

const THIS_FILE = new URL(import.meta.url);
const MAX_WAITING = 256;
const DEFAULTS = {
  password: 'password',
  salt: 'salt',
  iterations: '600000',
  keylen: '32',
  digest: 'sha256',
};

class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {URLSearchParams} query @returns {Input} */
function readInput(query) {
  for (const name of query.keys()) {
    if (!Object.hasOwn(DEFAULTS, name) || query.getAll(name).length > 1) {
      throw new Refusal(400, `give only ${Object.keys(DEFAULTS).join(', ')}, and each once`);
    }
  }
  const given = {...DEFAULTS, ...Object.fromEntries(query)};
  /** @param {'iterations' | 'keylen'} name @param {number} most */
  const integer = (name, most) => {
    if (/^[1-9]\d*$/.test(given[name]) && Number(given[name]) <= most) return Number(given[name]);
    throw new Refusal(400, `'${name}' must be a whole number from 1 to ${most}`);
  };
  const digest = given.digest.toLowerCase().replace('-', '');
  if (!['sha1', 'sha256', 'sha512'].includes(digest)) {
    throw new Refusal(400, "'digest' must be sha1, sha256 or sha512");
  }
  return [given.password, given.salt, integer('iterations', 1e7), integer('keylen', 1024), digest];
}

/** One thread per core, and a bounded queue. */
class WorkerPool {
  idle = Array.from({length: availableParallelism()}, () => new Worker(THIS_FILE));
  /** @type {Job[]} */
  waiting = [];

  /** @param {Input} input @returns {Promise<string>} */
  run(input) {
    if (this.waiting.length >= MAX_WAITING) throw new Refusal(503, 'the queue is full');
    return new Promise((resolve) => {
      this.waiting.push({input, resolve});
      this.startNext();
    });
  }

  startNext() {
    if (this.idle.length === 0 || this.waiting.length === 0) return;
    const worker = /** @type {Worker} */ (this.idle.pop());
    const job = /** @type {Job} */ (this.waiting.shift());
    worker.once('message', (key) => {
      job.resolve(key);
      this.idle.push(worker);
      this.startNext();
    });
    worker.postMessage(job.input);
  }
}

/** @param {Input} input */
const hashHere = (input) => pbkdf2Sync(...input).toString('hex');

function serve() {
  const {values: flags} = parseArgs({
    options: {port: {type: 'string', default: '3000'}, login: {type: 'string', default: 'sync'}},
  });
  const workers = new WorkerPool();
  /** @type {Map<string, (input: Input) => string | Promise<string>>} */
  const hashers = new Map();
  hashers.set('/pbkdf2/sync', hashHere);
  hashers.set('/pbkdf2/pool', async (input) => (await promisify(pbkdf2)(...input)).toString('hex'));
  hashers.set('/pbkdf2/worker', (input) => workers.run(input));
  const login = hashers.get(`/pbkdf2/${flags.login}`);
  if (!login) throw new Error('--login must be sync, pool or worker');
  hashers.set('/login', login);

  /** @param {import('node:http').IncomingMessage} request */
  async function answer(request) {
    if (request.url === '/health') return {status: 'ok'};
    if (request.url === '/ready') return readFile(THIS_FILE).then(() => ({status: 'ready'}));
    const url = new URL(request.url ?? '/', 'http://localhost');
    const hash = hashers.get(url.pathname);
    if (!hash) throw new Refusal(404, `there are: /health /ready ${[...hashers.keys()].join(' ')}`);
    if (request.headers['sec-fetch-site'] === 'cross-site') {
      throw new Refusal(403, 'a page on another site may not start work here');
    }
    return {key: await hash(readInput(url.searchParams))};
  }

  const server = createServer(async (request, response) => {
    const body = await answer(request).catch((error) => {
      response.statusCode = error instanceof Refusal ? error.status : 500;
      return {error: error.message};
    });
    response.setHeader('Content-Type', 'application/json');
    response.end(`${JSON.stringify(body)}\n`);
  });
  server.listen(Number(flags.port), '127.0.0.1', () => {
    const {port} = /** @type {import('node:net').AddressInfo} */ (server.address());
    console.log(`listening on http://127.0.0.1:${port}`);
  });
}

if (isMainThread) serve();
else parentPort?.on('message', (input) => parentPort?.postMessage(hashHere(input)));

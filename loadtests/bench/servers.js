// Starts the servers that are measured, and reads what the kernel knows about them.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync} from 'node:fs';
import {connect, createServer} from 'node:net';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

export const LOOPLAB = 'build/looplab';
export const SCRATCH = mkdtempSync(join(tmpdir(), 'looplab-bench-'));

/** @type {Set<import('node:child_process').ChildProcess>} */
const children = new Set();
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(SCRATCH, {recursive: true});
});
process.on('SIGINT', () => process.exit(130));
process.on('SIGTERM', () => process.exit(143));

/** A process that ends with this one at the latest. @param {string[]} command */
export function startProcess([program, ...args]) {
  const child = spawn(program, args, {stdio: 'ignore'});
  children.add(child);
  return child.on('exit', () => children.delete(child));
}

/** @typedef {(port: string) => string[]} Command */

/** @param {string[]} flags @returns {Command} */
export const looplab =
  (...flags) =>
  (port) => [LOOPLAB, 'serve', '--port', port, ...flags];

/** @param {string} runtime @returns {Command} */
export const peer = (runtime) => (port) => [runtime, 'loadtests/node_server.mjs', '--port', port];

/** One process, no access log, and the same body as looplab's. @type {Command} */
export const nginx = (port) => nginxWith('access_log off;', port);

/** @param {string} logging @param {string} port */
export function nginxWith(logging, port) {
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path .;`,
  );
  writeFileSync(
    join(SCRATCH, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       ${logging} keepalive_requests 1000000000; default_type application/json; ${paths.join(' ')}
       server {
         listen 127.0.0.1:${port};
         location = /load { return 200 ok; }
         location = /health { return 200 '{"status": "ok", "waited_ms": 0, "blocked_by": null}\\n'; }
       }
     }`,
  );
  return ['nginx', '-p', SCRATCH, '-c', 'nginx.conf', '-e', 'stderr'];
}

export class Server {
  /** @param {number} pid @param {number} port */
  constructor(pid, port) {
    this.pid = pid;
    this.port = port;
    this.url = `http://127.0.0.1:${port}`;
  }

  /** Of all its threads, to the nanosecond. */
  cpuSeconds() {
    const tasks = `/proc/${this.pid}/task`;
    const times = readdirSync(tasks).map((task) =>
      parseInt(readFileSync(`${tasks}/${task}/schedstat`, 'utf8')),
    );
    return times.reduce((a, b) => a + b) / 1e9;
  }

  /** In bytes. @param {'VmRSS' | 'VmHWM'} field */
  memory(field) {
    return 1024 * parseInt(readFileSync(`/proc/${this.pid}/status`, 'utf8').split(`${field}:`)[1]);
  }

  async connect() {
    const socket = connect(this.port, '127.0.0.1');
    await once(socket, 'connect');
    return socket;
  }
}

export async function freePort() {
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const {port} = /** @type {import('node:net').AddressInfo} */ (holder.address());
  await once(holder.close(), 'close');
  return port;
}

/**
 * @template T
 * @param {Command} command
 * @param {(server: Server) => Promise<T>} use
 */
export async function withServer(command, use) {
  const port = await freePort();
  const child = startProcess(command(String(port)));
  await once(child, 'spawn');
  const server = new Server(Number(child.pid), port);
  while (
    !(await server.connect().then(
      (socket) => socket.destroy(),
      () => false,
    ))
  ) {
    if (child.exitCode !== null) throw new Error(`${child.spawnargs.join(' ')} did not start`);
    await sleep(20);
  }
  try {
    return await use(server);
  } finally {
    child.kill('SIGKILL');
  }
}

// Each measure returns named figures for one round. bench.js turns them into ratios.

import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {availableParallelism} from 'node:os';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

import {blameRates, guideTime} from './blame_measures.js';
import {largeBodies, slowReaders, streamedBodies, uploads} from './body_measures.js';
import {blockedNode, loadCost, rateAccuracy, saturatingLoad} from './load_measures.js';
import {curlMs, looplabRun, median, output} from './tools.js';
import {watchPython} from './python_measures.js';
import {watchAccuracy, watchCost, watchMemory, watchThroughput} from './watch_measures.js';
import {SCRATCH, looplab, nginx, peer, startProcess, withServer} from './servers.js';

/** @typedef {Record<string, number>} Figures */
/** @typedef {Map<string, string>} Runtimes The command for each peer's name. */
/** @typedef {import('./servers.js').Server} Server */

// Enough to keep every core busy with a job to spare.
const SATURATING = String(Math.max(8, 2 * availableParallelism()));

/**
 * `looplab run`: idle first, then each path.
 * @param {Server} server @param {string[]} paths @param {string[]} flags
 * @returns {Promise<{p99: number, perSecond: number}[]>}
 */
async function probe(server, paths, ...flags) {
  const {runs} = await looplabRun(...paths.map((path) => server.url + path), '--wrk', ...flags);
  return runs.map((/** @type {any} */ run) => ({
    p99: run.health.p99_ms,
    perSecond: run.load.ok_per_s,
  }));
}

/** @param {Server} server @param {string} path @param {string[]} flags */
async function wrk(server, path, ...flags) {
  const cpuBefore = server.cpuSeconds();
  const text = await output('wrk', ['-t1', ...flags, server.url + path]);
  if (/errors|Non-2xx/.test(text.replace(/.*connect 0, read 0, write 0.*/, '')))
    throw new Error(text);
  const requests = Number(text.match(/(\d+) requests in/)?.[1]);
  return {
    requests,
    perSecond: Number(text.match(/Requests\/sec: +(\S+)/)?.[1]),
    cpuMicroseconds: (1e6 * (server.cpuSeconds() - cpuBefore)) / requests,
  };
}

/** @param {Runtimes} runtimes */
async function saturation(runtimes) {
  /** @type {Figures} */
  const figures = {};
  const servers = [/** @type {const} */ (['looplab', looplab()])];
  const peers = [...runtimes].map(
    ([name, runtime]) => /** @type {const} */ ([name, peer(runtime)]),
  );
  for (const [name, command] of [...servers, ...peers]) {
    const [idle, worker, pool] = await withServer(command, (server) =>
      probe(server, ['/pbkdf2/worker', '/pbkdf2/pool'], '-c', SATURATING),
    );
    figures[`${name} idle, health p99 ms`] = idle.p99;
    figures[`${name} worker, health p99 ms`] = worker.p99;
    figures[`${name} pool, health p99 ms`] = pool.p99;
    figures[`${name} worker, jobs/s`] = worker.perSecond;
    figures[`${name} pool, jobs/s`] = pool.perSecond;
  }
  return figures;
}

const neighbours = () =>
  withServer(looplab(), async (server) => {
    const load = () => wrk(server, '/pbkdf2/worker', '-c', SATURATING, '-d4s');
    const alone = await load();
    const hogs = Array.from({length: availableParallelism()}, () =>
      startProcess(['sh', '-c', 'while :; do :; done']),
    );
    const beside = await load();
    for (const hog of hogs) hog.kill('SIGKILL');
    return {
      'worker alone, jobs/s': alone.perSecond,
      'worker beside busy processes, jobs/s': beside.perSecond,
    };
  });

const slicing = () =>
  withServer(looplab(), async (server) => {
    // Small jobs, so that those still unfinished at the end are a small part of the work done.
    const [sliced, sync] = ['sliced', 'sync'].map((mode) => `/pbkdf2/${mode}?iterations=20000`);
    const [, few] = await probe(server, [sliced], '-c', '8');
    const [, many, blocking] = await probe(server, [sliced, sync], '-c', '128');
    return {
      '8 sliced, health p99 ms': few.p99,
      '128 sliced, health p99 ms': many.p99,
      '128 sliced, jobs/s': many.perSecond,
      '128 sync, jobs/s': blocking.perSecond,
    };
  });

/** @param {Runtimes} runtimes */
async function hashing(runtimes) {
  /** @type {Figures} */
  const figures = {};
  for (const [name, ms] of Object.entries(
    JSON.parse(await output('build/loadtests/bench/job_floors', [])),
  )) {
    figures[`${name}, ms`] = ms;
  }
  /** @param {Server} server */
  const timeKey = async ({url}) => {
    const times = [];
    while (times.length < 5) times.push(await curlMs(`${url}/pbkdf2/sync`));
    return median(times);
  };
  figures['looplab, ms per key'] = await withServer(looplab(), timeKey);
  for (const [name, runtime] of runtimes)
    figures[`${name}, ms per key`] = await withServer(peer(runtime), timeKey);
  return figures;
}

/** @param {Runtimes} runtimes */
async function healthCost(runtimes) {
  /** @type {[name: string, command: import('./servers.js').Command, ...wrkFlags: string[]][]} */
  const rivals = [
    ['nginx', nginx],
    ['looplab', looplab()],
    ['looplab unmonitored', looplab('--no-monitor')],
  ];
  /** @type {typeof rivals} */
  const others = [['looplab pipelined', looplab(), '-s', 'loadtests/pipeline.lua']];
  for (const [name, runtime] of runtimes) others.push([name, peer(runtime)]);

  // The rivals differ by less than one run differs from the next, so they take many short turns.
  /** @type {Record<string, number[]>} */
  const costs = {};
  for (const [name, command, ...flags] of [...Array(7).fill(rivals).flat(), ...others]) {
    const duration = rivals.some(([rival]) => rival === name) ? '-d1s' : '-d3s';
    const {cpuMicroseconds} = await withServer(command, (server) =>
      wrk(server, '/health', '-c64', duration, ...flags),
    );
    (costs[`${name}, CPU us per /health`] ??= []).push(cpuMicroseconds);
  }
  return Object.fromEntries(Object.entries(costs).map(([name, values]) => [name, median(values)]));
}

/** In user space, as counted by callgrind. Unlike time, this is the same in every run. */
function healthInstructions() {
  const file = join(SCRATCH, 'callgrind');
  const valgrind = ['valgrind', '--tool=callgrind', `--callgrind-out-file=${file}`];
  return withServer(
    (port) => [...valgrind, ...looplab('--stall-threshold', '10s')(port)],
    async (server) => {
      await fetch(`${server.url}/health`);
      await output('callgrind_control', ['--zero', String(server.pid)]);
      const {requests} = await wrk(server, '/health', '-c64', '-d3s');
      await output('callgrind_control', ['--dump', String(server.pid)]);
      const total = Number(readFileSync(`${file}.1`, 'utf8').match(/^summary: (\d+)/m)?.[1]);
      return {'instructions per /health': total / requests};
    },
  );
}

const idleServer = () =>
  withServer(looplab(), async (server) => {
    const cpuBefore = server.cpuSeconds();
    await sleep(4000);
    const figures = {
      'idle, % of a core': (100 * (server.cpuSeconds() - cpuBefore)) / 4,
      'idle, MB resident': server.memory('VmRSS') / 1e6,
    };

    const before = server.memory('VmRSS');
    const sockets = [];
    while (sockets.length < 10_000) {
      const socket = await server.connect();
      socket.write(
        'GET /health HTTP/1.1\r\nHost: bench\r\nUser-Agent: bench\r\nAccept: */*\r\n\r\n',
      );
      await once(socket, 'data');
      sockets.push(socket);
    }
    const bytes = (server.memory('VmRSS') - before) / sockets.length;
    for (const socket of sockets) socket.resetAndDestroy();
    return {...figures, 'idle connection, bytes': bytes};
  });

/** How long after its clients leave the last job of a full queue has ended, seen from outside. */
const departures = () =>
  withServer(looplab(), async (server) => {
    /** @type {Figures} */
    const figures = {};
    for (const mode of ['sliced', 'pool', 'worker']) {
      /** @param {number} count */
      const untilUnfinished = async (count) => {
        const line = `looplab_jobs_unfinished{mode="${mode}"} ${count}\n`;
        while (!(await (await fetch(`${server.url}/metrics`)).text()).includes(line));
      };
      const sockets = await Promise.all(Array.from({length: 256}, () => server.connect()));
      for (const socket of sockets)
        socket.write(`GET /spin/${mode}?ms=60000 HTTP/1.1\r\nHost: bench\r\n\r\n`);
      await untilUnfinished(sockets.length);
      for (const socket of sockets) socket.destroy();
      const left = performance.now();
      await untilUnfinished(0);
      figures[`${mode}, ms to stop 256 jobs`] = performance.now() - left;
    }
    return figures;
  });

const CROSSOVER_SIZES = [1, 30, 100, 300, 1000, 3000];

const crossover = () =>
  withServer(looplab(), async (server) => {
    /** @type {Figures} */
    const figures = {};
    for (const size of CROSSOVER_SIZES) {
      for (const mode of ['sync', 'worker']) {
        const path = `/pbkdf2/${mode}?iterations=${size}`;
        figures[`${size} iterations ${mode}, jobs/s`] = (
          await wrk(server, path, '-c16', '-d1s')
        ).perSecond;
      }
    }
    for (const mode of ['sync', 'worker']) {
      const {perSecond} = await wrk(server, `/pbkdf2/${mode}?iterations=1`, '-c1', '-d1s');
      figures[`one empty job at a time, ${mode}, us`] = 1e6 / perSecond;
    }
    return figures;
  });

/** @type {Record<string, (runtimes: Runtimes) => Promise<Figures>>} */
export const MEASURES = {
  saturation,
  neighbours,
  uploads,
  slicing,
  hashing,
  healthCost,
  healthInstructions,
  idleServer,
  largeBodies,
  streamedBodies,
  slowReaders,
  departures,
  crossover,
  rateAccuracy,
  loadCost,
  saturatingLoad,
  blockedNode,
  guideTime,
  blameRates,
  watchThroughput,
  watchCost,
  watchPython,
  watchAccuracy,
  watchMemory,
};

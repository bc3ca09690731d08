// Names the jobs in libuv's thread pool, and is on only while the other thread finds that full.
//
// The pool's queue is first in, first out. So a trivial job that is queued just before a real one
// ends as the real one gets its thread, and the time in the queue is not counted.
'use strict';

const {createHook} = require('node:async_hooks');
const {lookup} = require('node:dns');
const {access} = require('node:fs');

const {guarded, now} = require('./shared.cjs');

const {nextTick} = process;

/** @typedef {{name: string, share: number, queueTrivialJob: (done: () => void) => void}} Pool */
/** @type {Pool[]} */
const POOLS = [
  {name: 'libuv', share: 1, queueTrivialJob: (done) => access('/', done)},
  // A number needs no network.
  {name: 'dns.lookup', share: 0.5, queueTrivialJob: (done) => lookup('0', done)},
];
const [LIBUV, LOOKUPS] = POOLS;

const NODES_OWN = [
  'FSREQCALLBACK',
  'FSREQPROMISE',
  'GETADDRINFOREQWRAP',
  'GETNAMEINFOREQWRAP',
  'ZLIB',
];
const MOST_OF_A_TYPE = 20; // between two reports; after that, each that is timed stands for several
const MOST_TIMED = 2000;

/** Crypto's jobs, and those of addons such as bcrypt, are known by how their names end.
 * @param {string} type */
const isPoolJob = (type) =>
  NODES_OWN.includes(type) ||
  (type.endsWith('REQUEST') && !type.startsWith('HTTP')) ||
  type.endsWith('Worker') ||
  type.endsWith('async_work');

/** @typedef {{frames: unknown[], weight: number, startedAt: number, stream?: any}} Job */

/** @param {import('./shared.cjs').Send} send @param {() => unknown[]} takeFrames */
function watchPool(send, takeFrames) {
  /** @type {Map<number, Job>} By async id. */
  const jobs = new Map();
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {{held_ms: number, frames: unknown[]}[]} */
  let done = [];
  let isOwnJob = false;
  /** @type {Pool | undefined} */
  let fullPool;

  /** @param {Pool} pool @param {() => void} onEnd */
  function queueMarker(pool, onEnd) {
    isOwnJob = true;
    pool.queueTrivialJob(onEnd);
    isOwnJob = false;
  }

  /** @param {number} id @param {Job} job */
  function awaitStart(id, job) {
    job.startedAt = 0;
    queueMarker(fullPool ?? LIBUV, () => {
      job.startedAt = now();
      if (job.stream && !job.stream.buffer) jobs.delete(id); // it waits for input
    });
  }

  /** While the whole pool is full, the queue of lookups moves in steps. So this marker goes after
   * the real one, and some of that one's time may go uncounted. @param {Job} job */
  const awaitLookupStart = (job) => queueMarker(LOOKUPS, () => (job.startedAt = now()));

  const hook = createHook({
    init: guarded((id, type, _, resource) => {
      if (type === 'PROMISE' || isOwnJob || !isPoolJob(type)) return;
      const isLookup = type.endsWith('INFOREQWRAP');
      if (fullPool === LOOKUPS && !isLookup) return;
      const count = (counts.get(type) ?? 0) + 1;
      counts.set(type, count);
      const weight = 2 ** Math.floor(Math.log2(Math.ceil(count / MOST_OF_A_TYPE)));
      if (count % weight !== 0) return;
      if (jobs.size === MOST_TIMED) jobs.delete(Number(jobs.keys().next().value));
      const job = {frames: takeFrames(), weight, startedAt: 0, stream: type === 'ZLIB' && resource};
      jobs.set(id, job);
      if (isLookup && fullPool === LIBUV) nextTick(awaitLookupStart, job);
      else awaitStart(id, job);
    }),
    before: guarded((id) => {
      const job = jobs.get(id);
      if (!job) return;
      if (job.startedAt)
        done.push({held_ms: job.weight * (now() - job.startedAt), frames: job.frames});
      if (job.stream)
        awaitStart(id, job); // zlib queues each piece anew
      else jobs.delete(id);
    }),
  });

  /** Call it a few times a second. @param {Pool | undefined} pool The one that is full. */
  return (pool) => {
    if (done.length > 0) send({pool: {name: fullPool?.name, at_ms: now(), jobs: done}});
    done = [];
    counts.clear();
    if (pool === fullPool) return;
    fullPool = pool;
    jobs.clear();
    if (pool) hook.enable();
    else hook.disable();
  };
}

module.exports = {POOLS, watchPool};

// Names the jobs in libuv's thread pool, and is on only while the other thread finds that full.
//
// The pool's queue is first in, first out. So a trivial job that is queued just before a real one
// ends as the real one gets its thread, and the time in the queue is not counted.
'use strict';

const {createHook} = require('node:async_hooks');
const {access} = require('node:fs');

const {guarded, now} = require('./shared.cjs');

const {nextTick} = process;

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
  let isOn = false;

  /** @param {number} id @param {Job} job */
  function awaitStart(id, job) {
    job.startedAt = 0;
    isOwnJob = true;
    access('/', () => {
      job.startedAt = now();
      if (job.stream && !job.stream.buffer) jobs.delete(id); // it waits for input
    });
    isOwnJob = false;
  }

  /** Lookups have a queue of their own, which moves in steps. So this trivial one goes after the
   * real one, and some of that one's time may go uncounted. @param {Job} job */
  function awaitLookupStart(job) {
    isOwnJob = true;
    require('node:dns').lookup('0', () => (job.startedAt = now())); // a number needs no network
    isOwnJob = false;
  }

  const hook = createHook({
    init: guarded((id, type, _, resource) => {
      if (type === 'PROMISE' || isOwnJob || !isPoolJob(type)) return;
      const count = (counts.get(type) ?? 0) + 1;
      counts.set(type, count);
      const weight = 2 ** Math.floor(Math.log2(Math.ceil(count / MOST_OF_A_TYPE)));
      if (count % weight !== 0) return;
      if (jobs.size === MOST_TIMED) jobs.delete(Number(jobs.keys().next().value));
      const job = {frames: takeFrames(), weight, startedAt: 0, stream: type === 'ZLIB' && resource};
      jobs.set(id, job);
      if (type.endsWith('INFOREQWRAP')) nextTick(awaitLookupStart, job);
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

  /** Call it a few times a second. @param {boolean} isFull */
  return (isFull) => {
    if (done.length > 0) send({pool: {name: 'libuv', at_ms: now(), jobs: done}});
    done = [];
    counts.clear();
    if (isFull === isOn) return;
    isOn = isFull;
    if (isOn) hook.enable();
    else (hook.disable(), jobs.clear());
  };
}

module.exports = {watchPool};

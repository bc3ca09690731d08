// The agent's second thread. It talks to looplab, and carries on while the main one is stalled.
'use strict';

const {parentPort, workerData} = require('node:worker_threads');

const {POOLS} = require('./pool.cjs');
const {
  LAST_BEAT,
  BEAT_DUE,
  CAPTURE_COST,
  CAPTURE,
  RUNS_VM,
  STOPPED,
  FULL_POOL,
  NONE,
  ASKING,
  ASKED,
  now,
  stringify,
} = require('./shared.cjs');

const RECORDS_VERSION = 1;
const CAPTURE_SHARE = 0.01; // of the time, once CAPTURE_BURST_MS is spent
const CAPTURE_BURST_MS = 15;
const SESSION_MS = 0.3; // what asking for a capture costs
const LONGEST_CAPTURE_MS = 3; // one that took longer was waiting for a core
const POOL_PROBE_MS = 500;
const FULL_POOL_WAIT_MS = 50;
const FREE_POOL_WAIT_MS = 5;
const MOST_UNSENT_BYTES = 4 << 20;

/** @param {import('./shared.cjs').Shared} shared */
function keepWatch({settings: {socket: path, key, thresholdMs}, times, flags, contextId}) {
  const {Session} = require('node:inspector');
  const socket = require('node:net').connect(path);
  const stop = () => (
    Atomics.store(flags, STOPPED, 1),
    Atomics.notify(flags, STOPPED),
    process.exit()
  );
  socket.on('error', stop).on('close', stop);
  let hasLost = false;
  /** @param {string} line */
  function write(line) {
    const isFull = socket.writableLength > MOST_UNSENT_BYTES;
    if (!isFull) socket.write(`${line}\n`);
    else if (!hasLost) socket.write(`${stringify({milestone: {name: 'lost', at_ms: now()}})}\n`);
    hasLost ||= isFull;
  }
  write(stringify({version: RECORDS_VERSION, key}));
  parentPort?.on('message', (message) => {
    if (typeof message === 'number') probePools(message, flags, write);
    else if (message === null) socket.end(stop);
    else write(message);
  });

  // The session lasts for the one request. Node waits at exit for any that is still connected.
  function askForCapture() {
    Atomics.store(flags, CAPTURE, ASKING);
    const mayAsk = Atomics.load(flags, RUNS_VM) === 0;
    if (mayAsk) {
      const session = new Session();
      session.connectToMainThread();
      session.post('Runtime.evaluate', {expression: `capture(${now()})`, contextId, silent: true});
      session.disconnect();
    }
    Atomics.compareExchange(flags, CAPTURE, ASKING, mayAsk ? ASKED : NONE);
    Atomics.notify(flags, CAPTURE);
  }

  let [allowanceMs, lastTick] = [CAPTURE_BURST_MS, now()];
  // looplab sends a byte many times a second, unless the main thread is idle.
  socket.on('data', () => {
    const [turn, due, at] = [times[LAST_BEAT], times[BEAT_DUE], now()];
    allowanceMs = Math.min(allowanceMs + CAPTURE_SHARE * (at - lastTick), CAPTURE_BURST_MS);
    lastTick = at;
    if (at - due > thresholdMs / 10 && allowanceMs > 0 && Atomics.load(flags, CAPTURE) === NONE) {
      allowanceMs -= SESSION_MS + Math.min(times[CAPTURE_COST], LONGEST_CAPTURE_MS);
      askForCapture();
    }
    // So that it counts even if the process is killed, or never comes back.
    if (at - due >= thresholdMs) write(stringify({stall: {turn, at_ms: due, length_ms: at - due}}));
  });
}

/** The process has one pool, so the wait of a trivial job here is that of the program's jobs.
 * Lookups may take only half of its threads, and so can queue while it has room.
 * @param {number} size @param {Int32Array} flags @param {(line: string) => void} write */
function probePools(size, flags, write) {
  const probes = POOLS.map(({queueTrivialJob}) => queueProbe(queueTrivialJob));
  /** @param {number} index @param {number} fullMs */
  function tell(index, fullMs) {
    const {name, share} = POOLS[index];
    const threads = Math.ceil(share * size);
    write(stringify({pool: {name, threads, at_ms: now(), full_ms: fullMs, jobs: []}}));
  }
  let lastAt = now();
  tell(0, 0);
  setInterval(() => {
    const [jobMs, lookupMs] = probes.map((lastWaitMs) => lastWaitMs());
    // Any queue in the whole pool holds lookups up too, and that is not their doing.
    const areLookupsFull = lookupMs > FULL_POOL_WAIT_MS && jobMs < FREE_POOL_WAIT_MS;
    const full = [jobMs > FULL_POOL_WAIT_MS, areLookupsFull].indexOf(true);
    // One slow probe may only have waited for a core, so it takes two.
    if (Atomics.exchange(flags, FULL_POOL, full) === full && full >= 0) tell(full, now() - lastAt);
    lastAt = now();
  }, POOL_PROBE_MS);
}

/** Gives a function that says how long the last job had to wait, and queues the next.
 * @param {(done: () => void) => void} queueTrivialJob */
function queueProbe(queueTrivialJob) {
  let waitMs = 0;
  return () => {
    const [lastMs, at] = [waitMs, now()];
    waitMs = Infinity;
    if (lastMs < Infinity) queueTrivialJob(() => (waitMs = now() - at));
    return lastMs;
  };
}

keepWatch(workerData);

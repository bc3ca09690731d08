// Finds each stall as it ends, and the end of start-up.
'use strict';

const {
  OPTIONS,
  LAST_BEAT,
  BEAT_DUE,
  CAPTURE,
  RUNS_VM,
  STOPPED,
  NONE,
  ASKED,
  now,
} = require('./shared.cjs');

/** A timer runs once in each turn of the loop at most, so a late one measures a long turn.
 * @param {import('./shared.cjs').Shared} shared
 * @param {ReturnType<typeof import('./profiler.cjs').startProfiler>} profiler
 * @param {import('./shared.cjs').Send} send
 * @param {Record<'listened' | 'sweep' | 'stop', () => void>} chores A sweep comes twice a second. */
function startHeartbeat({settings: {thresholdMs}, times, flags}, profiler, send, chores) {
  const {nodeTiming} = require('node:perf_hooks').performance;
  const {getHeapStatistics} = require('node:v8');
  const oldSpaceMiB = Number(OPTIONS.match(/.*max.old.space.size=(\d+)/)?.[1]);
  const heapLimit = oldSpaceMiB * 2 ** 20 || getHeapStatistics().heap_size_limit;
  // Time since the last beat that was not idle counts as one turn, so a busy loop needs more beats.
  const [idleMs, busyMs] = [0.4, 0.1].map((share) => Math.ceil(share * Math.min(thresholdMs, 50)));
  const [idleTimer, busyTimer] = [idleMs, busyMs].map((ms) =>
    setTimeout(() => next(ms), ms).unref(),
  );
  let periodMs = busyMs;
  let idleSoFarMs = 0;
  /** @type {Map<string, boolean>} Whether each has been sent. */
  const milestones = new Map();
  /** @param {string} name */
  const reach = (name) => void milestones.set(name, milestones.get(name) ?? false);
  require('node:diagnostics_channel').subscribe('tracing:net.server.listen:asyncStart', () => {
    if (milestones.has('listened')) return;
    reach('listened');
    chores.listened();
    beat(); // start-up ends here, and a client would wait for the rest of this turn
  });

  function beat() {
    const [at, idle] = [now(), nodeTiming.idleTime];
    const from = times[LAST_BEAT] + idle - idleSoFarMs;
    if (at - from >= thresholdMs) {
      const used = getHeapStatistics().used_heap_size;
      send({
        stall: {
          turn: times[LAST_BEAT],
          at_ms: from,
          length_ms: at - from,
          has_ended: true,
          heap_share: used / heapLimit,
        },
      });
      profiler.noteStall(at);
    }
    if (idle > 1) reach('waited');
    if (idle > 250) reach('rested');
    for (const [name, wasSent] of milestones) {
      if (!wasSent) (send({milestone: {name, at_ms: at}}), milestones.set(name, true));
    }
    [times[BEAT_DUE], times[LAST_BEAT], idleSoFarMs] = [at + periodMs, at, idle];
    return {at, turnMs: at - from};
  }

  /** @param {number} firedMs */
  function next(firedMs) {
    if (firedMs !== periodMs) return; // both are set at the start
    if (Atomics.load(flags, STOPPED)) return (profiler.stop(), chores.stop());
    const {at, turnMs} = beat();
    periodMs = turnMs > periodMs / 4 ? busyMs : idleMs;
    times[BEAT_DUE] = at + periodMs;
    Atomics.store(flags, RUNS_VM, 0);
    Atomics.compareExchange(flags, CAPTURE, ASKED, NONE); // it failed, as at the stack's limit
    if (profiler.isOldAt(at) || profiler.hasWholeStallAt(at)) (profiler.turnOver(), chores.sweep());
    (periodMs === busyMs ? busyTimer : idleTimer).refresh();
  }
  return beat;
}

module.exports = {startHeartbeat};

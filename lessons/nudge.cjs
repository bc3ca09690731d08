// Preloaded by `looplab lesson FILE.js` to bring out the other side of a race between a timer and
// something else. Node's own code still decides the order; only the timers' clock is nudged, as a
// faster or a slower machine would nudge it.
'use strict';

const {Console} = require('node:console');
const {readFileSync} = require('node:fs');
const {PassThrough} = require('node:stream');
const {isMainThread} = require('node:worker_threads');

const HOLD_MS = 10;
const MOST_NUDGES = 20; // so that a quick interval still ends in time
const TELLING_TIME =
  /Date\.now|new Date|performance\.now|hrtime|Atomics\.wait|(exec|execFile|spawn)Sync\(/;

let nudges = 0;
let heldUntil = 0;
let lostMs = 0;
let lastDue = -Infinity; // of the timer that Node looked at last, as it does just before it fires one

/** As on a machine so fast that the code after a setTimeout takes no time. @param {number} now */
function holdClock(now) {
  if (now >= heldUntil && nudges++ < MOST_NUDGES) {
    heldUntil = now + HOLD_MS;
    const lateness = now - lastDue; // which such a machine would not have either
    lostMs += HOLD_MS + (lateness > 0 && lateness < HOLD_MS ? lateness : 0);
  }
  return Math.max(now, heldUntil);
}

/** As on one so slow that the clock ticks after each setTimeout. @param {number} now */
function letClockTick(now) {
  if (nudges++ < MOST_NUDGES) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  return now;
}

/** Node counts a timer's delay from its `_idleStart`. @param {(now: number) => number} nudge */
function nudgeTimers(nudge) {
  const sample = setTimeout(() => {});
  clearTimeout(sample);
  const starts = new WeakMap();
  Object.defineProperty(Object.getPrototypeOf(sample), '_idleStart', {
    get() {
      if (!starts.has(this)) return null;
      const start = starts.get(this) + lostMs;
      lastDue = start + this._idleTimeout;
      return start;
    },
    set(now) {
      if (now !== null) starts.set(this, nudge(now) - lostMs);
    },
  });
}

if (isMainThread) {
  process.execArgv.length = 0; // so that a forked child is left alone
  // A program that tells the time can prove that a timer is due, and then the hold would be a lie.
  const tellsTime = TELLING_TIME.test(readFileSync(process.argv[1], 'utf8'));
  if (process.env.LOOPLAB_NUDGE === 'slow') {
    nudgeTimers(letClockTick);
  } else {
    // The first line to be printed takes milliseconds.
    process.stdout.write('');
    new Console(new PassThrough()).log('%s', 1);
    nudgeTimers(tellsTime ? (now) => now : holdClock);
  }
}

// What the agent's files, and its two threads, have in common.
'use strict';

const OPTIONS = `${process.env.NODE_OPTIONS} ${process.execArgv}`;

const [LAST_BEAT, BEAT_DUE, CAPTURE_COST] = [0, 1, 2]; // in `times`
const [CAPTURE, RUNS_VM, STOPPED, FULL_POOL] = [0, 1, 2, 3]; // in `flags`
const [NONE, ASKING, ASKED] = [0, 1, 2]; // the states of CAPTURE

/** @typedef {object} Settings
 * @property {string} socket
 * @property {string} key
 * @property {number} thresholdMs
 * @property {boolean} namesRequests
 * @property {string} scriptOptions */
/** @typedef {{settings: Settings, times: Float64Array, flags: Int32Array, contextId: number}} Shared */
/** @typedef {(record: object) => void} Send */

// Taken now, before a test's fake clock can replace them.
const {hrtime} = process;
const {stringify} = JSON;

/** The system's monotonic clock, which the profiler and looplab also use, in milliseconds. */
function now() {
  const time = hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}

/** An error in a listener would end the program, where it should only leave something unseen.
 * @param {(...values: any[]) => unknown} work @returns {(...values: any[]) => void} */
function guarded(work) {
  return (first, second, third, fourth) => {
    try {
      work(first, second, third, fourth);
    } catch {
      // The program may have put anything in the objects that the agent reads.
    }
  };
}

/** Calls `observe` as a method is looked up. It may give a wrapper; otherwise no stack
 * gains a frame.
 * @param {any} object @param {string} name @param {(self: any, method: any) => any} observe */
function onRead(object, name, observe) {
  const {value, enumerable} = Object.getOwnPropertyDescriptor(object, name) ?? {};
  if (!value)
    throw new Error('something else observes it, as this agent does if it is loaded twice');
  let method = value;
  Object.defineProperty(object, name, {
    enumerable,
    configurable: true,
    get() {
      return observe(this, method) ?? method;
    },
    set(other) {
      if (this === object) method = other;
      else
        Object.defineProperty(this, name, {
          value: other,
          enumerable: true,
          configurable: true,
          writable: true,
        });
    },
  });
}

module.exports = {
  OPTIONS,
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
  guarded,
  now,
  onRead,
  stringify,
};

// Time in which the main thread could not run, and for which its code is therefore not to blame.
'use strict';

const {existsSync, openSync, readSync} = require('node:fs');

const {now} = require('./shared.cjs');

const SHORTEST_SUSPENSION_MS = 20;

/** @typedef {{from: number, to: number}} Absence */

/** The kernel's account of a thread, where it keeps one. @param {string} path */
function schedulerTimes(path) {
  const file = existsSync(path) ? openSync(path, 'r') : undefined;
  const bytes = Buffer.alloc(64);
  return () => {
    const text = file ? bytes.toString('latin1', 0, readSync(file, bytes, 0, 64, 0)) : '0 0';
    const [runningMs, waitingMs] = text.split(' ').map((nanoseconds) => Number(nanoseconds) / 1e6);
    return {runningMs, waitingMs};
  };
}

/** @param {Absence[]} absences @param {number} from @param {number} to */
const overlapMs = (absences, from, to) =>
  absences.reduce(
    (sum, each) => sum + Math.max(0, Math.min(to, each.to) - Math.max(from, each.from)),
    0,
  );

class Absences {
  #ownTimes = schedulerTimes('/proc/thread-self/schedstat');
  #mainTimes = schedulerTimes('/proc/self/schedstat');
  #last = this.#read();
  /** @type {Absence[]} */ #suspensions = [];
  /** @type {Absence[]} */ #waitsForCore = [];

  /** @param {number} tickMs The longest that this thread means to sleep. @param {number} historyMs */
  constructor(tickMs, historyMs) {
    this.tickMs = tickMs;
    this.historyMs = historyMs;
  }

  #read() {
    const {runningMs, waitingMs} = this.#ownTimes();
    return {at: now(), awakeMs: runningMs + waitingMs, mainWaitingMs: this.#mainTimes().waitingMs};
  }

  // If this thread overslept, then the whole process was stopped, frozen or throttled.
  tick() {
    const [last, next] = [this.#last, this.#read()];
    this.#last = next;
    const asleepMs = next.at - last.at - (next.awakeMs - last.awakeMs);
    const waitedMs = next.mainWaitingMs - last.mainWaitingMs;
    if (asleepMs > this.tickMs + SHORTEST_SUSPENSION_MS) {
      this.#suspensions.push({from: last.at, to: last.at + asleepMs});
    }
    if (waitedMs > 1) this.#waitsForCore.push({from: next.at - waitedMs, to: next.at});
    while (this.#waitsForCore[0]?.to < last.at - this.historyMs) this.#waitsForCore.shift();
    if (this.#suspensions.length > 1000) this.#suspensions.shift();
  }

  /** @param {number} from @param {number} to */
  suspendedMs(from, to) {
    return overlapMs(this.#suspensions, from, to);
  }

  /** A wait is seen only at the tick after it. @param {number} from @param {number} to */
  waitingForCoreMs(from, to) {
    return overlapMs(this.#waitsForCore, from, to + this.tickMs);
  }
}

module.exports = {Absences};

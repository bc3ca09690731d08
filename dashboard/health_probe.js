import {byId, getJson, sleep} from './page.js';

const PAUSE_MS = 50;
const KEPT_MS = 60_000;

/** @typedef {{sent: number, answered?: number, blockedBy?: string | null}} Check */

/**
 * Asks /health again and again, one request at a time. A browser allows six connections to a
 * host, and a probe that queued in the browser would not be measuring the server.
 */
export class HealthProbe {
  /** @type {Check[]} Oldest first. Only the last can be unanswered. */
  checks = [];

  async run() {
    for (;;) {
      /** @type {Check} */
      const check = {sent: performance.now()};
      this.checks = [...this.checks.filter(({sent}) => check.sent - sent < KEPT_MS), check];
      try {
        check.blockedBy = (await getJson('health')).blocked_by;
        check.answered = performance.now();
      } catch {
        this.checks.pop();
      }
      byId('gone').hidden = check.answered !== undefined;
      await sleep(check.answered ? PAUSE_MS : 1000);
    }
  }

  /** The slowest check that was still out at `time` or came later. @param {number} time */
  slowestSince(time) {
    const recent = this.checks.filter(({answered}) => (answered ?? Infinity) >= time);
    return recent.sort((a, b) => waitOf(b) - waitOf(a)).at(0);
  }
}

/** @param {Check} check */
export const waitOf = (check) => (check.answered ?? performance.now()) - check.sent;

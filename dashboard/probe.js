import {Refusal, getJson, sleep} from './page.js';

/** A wait from here up is worth explaining. */
export const SLOW_MS = 100;
const PAUSE_MS = 50;
const CHECKS_KEPT = 5000;

/**
 * @typedef {object} Check Its times are on the page's clock.
 * @property {number} asked
 * @property {number} sent Later than `asked` if the browser had no connection free.
 * @property {number} [answered]
 */

/** @param {Check} check */
export const endOf = (check) => check.answered ?? performance.now();

/** How long the server kept it. Until it is answered, that may include the browser. */
export const waitOf = (/** @type {Check} */ check) => endOf(check) - check.sent;

/** Asks one path again and again, one request at a time. Dispatches "gone" and "back". */
export class Probe extends EventTarget {
  /** @type {Check[]} Oldest first. Only the last can be unanswered. */
  #checks = [];
  /** @type {(timing: PerformanceResourceTiming) => void} */
  #onTiming = () => {};
  isGone = false;

  /** @param {string} path */
  constructor(path) {
    super();
    this.url = new URL(path, location.href).href;
    // The browser's own timing knows when a request really left, however late this script runs.
    new PerformanceObserver((list) => {
      for (const timing of list.getEntriesByName(this.url)) {
        this.#onTiming(/** @type {PerformanceResourceTiming} */ (timing));
      }
    }).observe({type: 'resource'});
  }

  async run() {
    for (;;) {
      const isGone = !(await this.#check());
      if (isGone !== this.isGone) {
        this.isGone = isGone;
        if (!isGone) this.#checks = []; // they were another server's
        this.dispatchEvent(new Event(isGone ? 'gone' : 'back'));
      }
      await sleep(isGone ? 500 : PAUSE_MS);
    }
  }

  /** Returns whether the server answered. */
  async #check() {
    const asked = performance.now();
    /** @type {Check} */
    const check = {asked, sent: asked};
    if (this.#checks.push(check) > CHECKS_KEPT) this.#checks.shift();
    /** @type {Promise<PerformanceResourceTiming>} */
    const timed = new Promise((resolve) => {
      this.#onTiming = (timing) => timing.responseStart >= asked - 1 && resolve(timing);
    });
    try {
      await getJson(this.url);
      const {requestStart, responseStart} = await timed;
      Object.assign(check, {sent: requestStart, answered: responseStart});
      return true;
    } catch (error) {
      this.#checks.pop();
      return error instanceof Refusal;
    }
  }

  /** The checks that were still out at `time`, or came later. @param {number} time */
  since(time) {
    return this.#checks.slice(this.#checks.findLastIndex((check) => endOf(check) < time) + 1);
  }

  /** Waits for the check that is out now, if one is. */
  async settle() {
    const last = this.#checks.at(-1);
    while (last && last === this.#checks.at(-1) && !last.answered) await sleep(10);
  }
}

// The main thread's recent past, recorded in two ways through the inspector, with no port.
// V8's profiler samples it all the time, native code included, but knows lines only for the
// innermost function. A captured stack has every line, but has to wait for JavaScript to run.
'use strict';

const {Session} = require('node:inspector/promises');

const {INTERRUPTS, now} = require('./shared.cjs');
const {Sources} = require('./sources.cjs');

const SAMPLE_MS = 2;

/**
 * @typedef {import('node:inspector').Profiler.Profile} Profile
 * @typedef {import('node:inspector').Profiler.ProfileNode & {parent?: Node}} Node
 * @typedef {{at: number, ms: number, node: Node}} Sample It stands for the `ms` before `at`.
 * @typedef {import('./interrupts.cjs').Capture & {ms: number}} Capture
 */

/** @param {Profile} profile @returns {{at: number, node: Node}[]} */
function samplesOf({nodes, samples = [], timeDeltas = [], startTime}) {
  /** @type {Map<number, Node>} */
  const byId = new Map(nodes.map((node) => [node.id, node]));
  for (const parent of nodes) {
    for (const id of parent.children ?? []) Object.assign(byId.get(id) ?? {}, {parent});
  }
  let microseconds = startTime;
  return samples.map((id, i) => ({
    at: (microseconds += timeDeltas[i]) / 1000,
    node: /** @type {Node} */ (byId.get(id)),
  }));
}

class Recorder {
  #session = new Session();
  /** @type {Profile[]} */ #profiles = [];
  /** @type {Capture[]} */ #captures = [];
  /** @type {Promise<unknown> | undefined} */ #nextProfile;
  #recordedUntil = now();
  #isCapturing = false;

  sources = new Sources((file, url) => this.#interrupt('sourceOf', file, url));

  async start() {
    this.#session.connectToMainThread();
    this.#session.on('Profiler.consoleProfileFinished', ({params: {title, profile}}) => {
      if (title?.startsWith('looplab')) this.#profiles.push(profile);
    });
    await this.#session.post('Profiler.enable');
    await this.#session.post('Profiler.setSamplingInterval', {interval: 1000 * SAMPLE_MS});
    await this.#interrupt('nextProfile');
  }

  stop() {
    this.#session.disconnect();
  }

  /** Calls a function of interrupts.cjs on the main thread. Gives nothing once detached.
   * @param {string} name @param {string[]} args */
  async #interrupt(name, ...args) {
    const target = `process[Symbol.for(${JSON.stringify(INTERRUPTS)})]`;
    const expression = `${target}.${name}(...${JSON.stringify(args)})`;
    const reply = this.#session.post('Runtime.evaluate', {
      expression,
      returnByValue: true,
      silent: true,
    });
    return reply.then(
      ({result}) => result.value,
      () => undefined,
    );
  }

  /** Fetches the profiler's samples, unless those until `time` are here. @param {number} time */
  async catchUpTo(time) {
    while (this.#recordedUntil < time) await (this.#nextProfile ??= this.#fetchProfile());
  }

  /** The same, without waiting. @param {number} time */
  keepUpWith(time) {
    if (this.#recordedUntil < time) this.#nextProfile ??= this.#fetchProfile();
  }

  async #fetchProfile() {
    const askedAt = now();
    await this.#interrupt('nextProfile');
    [this.#recordedUntil, this.#nextProfile] = [askedAt, undefined];
  }

  /** @param {number} periodMs The time that it stands for, if it does not have to wait. */
  async captureStack(periodMs) {
    if (this.#isCapturing) return;
    this.#isCapturing = true;
    const askedAt = now();
    const capture = await this.#interrupt('capture');
    if (capture?.stack) this.#captures.push({...capture, ms: capture.at - askedAt + periodMs});
    this.#isCapturing = false;
  }

  /** @param {number} from @param {number} to @returns {Sample[]} */
  samplesBetween(from, to) {
    const samples = [];
    let previous = from;
    for (const {at, node} of this.#profiles
      .filter(({endTime}) => endTime / 1000 > from)
      .flatMap(samplesOf)) {
      if (at <= previous || at > to) continue;
      samples.push({at, ms: at - previous, node});
      previous = at;
    }
    return samples;
  }

  /** @param {number} from @param {number} to */
  capturesBetween(from, to) {
    return this.#captures.filter(({at}) => at > from && at <= to);
  }

  /** @param {number} time */
  forgetBefore(time) {
    while (this.#profiles[0]?.endTime / 1000 < time) this.#profiles.shift();
    while (this.#captures[0]?.at < time) this.#captures.shift();
  }
}

module.exports = {Recorder};

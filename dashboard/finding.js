// What an experiment showed, in words. Nothing is claimed without evidence for it.

import {formatMs, largest} from './page.js';
import {SLOW_MS, endOf, waitOf} from './probe.js';
import {NOT_RUNNING} from './server_history.js';

// A block shorter than this could pass between two checks, but then it is among the stalls.
const LONGEST_GAP_MS = 500;

/** @typedef {import('./probe.js').Check} Check */
/** @typedef {import('./server_history.js').Span} Span */
/** @typedef {{from: number, to: number}} Stretch */

/**
 * @typedef {object} Evidence
 * @property {string} route Of the jobs.
 * @property {Stretch} jobs From sending them to their reply.
 * @property {Check[]} health
 * @property {Check[]} ready
 * @property {import('./server_history.js').History} history
 */

/** @typedef {{tone: 'blocked' | 'queued' | 'fine' | 'unsure', label: string, text: string}} Finding */

/** @param {Stretch} one @param {Stretch} other */
const overlap = (one, other) =>
  Math.max(0, Math.min(one.to, other.to) - Math.max(one.from, other.from));

/** The route that fills most of the time for which `check` was out, if one does. */
function routeDuring(/** @type {Check} */ check, /** @type {Span[]} */ spans) {
  /** @type {Map<string, number>} */
  const times = new Map();
  for (const span of spans) {
    const time = overlap(span, {from: check.sent, to: endOf(check)});
    times.set(span.route, (times.get(span.route) ?? 0) + time);
  }
  return [...times].find(([, time]) => time > waitOf(check) / 2)?.[0];
}

/** The stall that kept a slow check waiting: a route's, NOT_RUNNING, or none. */
export const causeOf = (/** @type {Check} */ check, /** @type {Evidence['history']} */ history) =>
  routeDuring(check, history.stalls);

/** @param {string} what @param {string | undefined} cause @returns {Finding} */
function heldUp(what, cause) {
  if (cause === NOT_RUNNING) {
    const text = `${what}: the system had paused the server, which is no fault of this mode.`;
    return {tone: 'unsure', label: 'paused by the system', text};
  }
  if (cause) {
    const text = `${what}: the loop was blocked by ${cause}, and could hear nobody.`;
    return {tone: 'blocked', label: `blocked by ${cause}`, text};
  }
  const text = `${what} for the server, which recorded no cause. Is the machine busy?`;
  return {tone: 'unsure', label: 'slow, cause unknown', text};
}

/** The longest time in which no check was with the server. @param {Evidence} evidence */
function longestGap({jobs, health}) {
  const starts = [jobs.from, ...health.map(endOf)];
  const ends = [...health.map(({sent}) => sent), jobs.to];
  return Math.max(...starts.map((from, i) => overlap({from, to: ends[i]}, jobs)));
}

/** @param {Evidence} evidence @returns {Finding} */
function unwatched(evidence) {
  const inBrowser = Math.max(0, ...evidence.health.map(({asked, sent}) => sent - asked));
  const text =
    inBrowser >= LONGEST_GAP_MS / 2
      ? `A health check waited ${formatMs(inBrowser)} in the browser, not in the server, so this ` +
        'shows nothing. All tabs share six connections: close the others.'
      : `For ${formatMs(longestGap(evidence))} this page made no check, as happens in a hidden ` +
        'tab, so it cannot tell whether the loop stayed free.';
  return {tone: 'unsure', label: 'not seen', text};
}

/** @param {Evidence} evidence @returns {Span[][]} The jobs of each thread of the shared pool. */
const poolOf = ({history}) =>
  [...history.threads].filter(([name]) => name.startsWith('pool')).map(([, spans]) => spans);

/** Whether a job was still queued when the first ended in the pool. @param {Evidence} evidence */
function queuedForPool(evidence) {
  const {route, jobs, history} = evidence;
  const own = poolOf(evidence)
    .flat()
    .filter((span) => span.route === route && overlap(span, jobs) > 0);
  const firstEnd = Math.min(...own.map(({to}) => to));
  return history.queued.some(({from, to}) => from < firstEnd && to >= firstEnd);
}

/** @param {Check} slowest @param {Evidence} evidence @returns {Finding} */
function freeLoop(slowest, evidence) {
  const free = `The loop stayed free: the slowest health check took ${formatMs(waitOf(slowest))}.`;
  const full = /** @type {const} */ ({tone: 'queued', label: 'free, but pool full'});
  const slowestReady = largest(evidence.ready, waitOf);
  if (!slowestReady || waitOf(slowestReady) < SLOW_MS) {
    if (!queuedForPool(evidence)) return {tone: 'fine', label: 'free', text: free};
    const text = `${free} But the jobs filled the shared pool. Longer ones would hold /ready up.`;
    return {...full, text};
  }
  const waited = `${free} But /ready waited ${formatMs(waitOf(slowestReady))}`;
  const holders = new Set(poolOf(evidence).map((spans) => routeDuring(slowestReady, spans)));
  if (holders.size === 0 || holders.has(undefined)) {
    return {tone: 'unsure', label: 'free, /ready slow', text: `${waited}.`};
  }
  const held = `${waited}: it reads a file, and`;
  if (holders.has(evidence.route)) {
    return {...full, text: `${held} the jobs held every thread of the shared pool.`};
  }
  const others = [...holders].join(' and ');
  const text = `${held} other jobs, at ${others}, held the shared pool. That is no fault of this mode.`;
  return {tone: 'fine', label: `free; ${others} filled the pool`, text};
}

/** @param {Evidence} evidence @returns {Finding} */
export function findingOf(evidence) {
  const {jobs, health, history} = evidence;
  const slowest = largest(health, waitOf);
  if (slowest && waitOf(slowest) >= SLOW_MS) {
    const what = `A health check waited ${formatMs(waitOf(slowest))}`;
    const [cause, busyWith] = [causeOf(slowest, history), routeDuring(slowest, history.loop)];
    if (cause || !busyWith) return heldUp(what, cause);
    // The trace joins a sliced job's slices, so a busy loop is no proof of a blocked one.
    const text = `${what} while the loop was busy with ${busyWith}. The server counted no stall.`;
    return {tone: 'unsure', label: 'busy, /health slow', text};
  }
  const stall = largest(history.stalls, (each) => overlap(each, jobs));
  if (stall && overlap(stall, jobs) >= SLOW_MS) {
    return heldUp(`The server stalled for ${formatMs(stall.to - stall.from)}`, stall.route);
  }
  if (!slowest || longestGap(evidence) > LONGEST_GAP_MS) return unwatched(evidence);
  return freeLoop(slowest, evidence);
}

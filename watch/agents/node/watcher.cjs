// The watcher's thread: sees the main thread's heartbeat stop, and logs each stall for looplab.
'use strict';

const {openSync, writeSync} = require('node:fs');
const {setTimeout: sleep} = require('node:timers/promises');
const {parentPort, workerData} = require('node:worker_threads');

const {Absences} = require('./absences.cjs');
const {explain} = require('./blame.cjs');
const {Recorder} = require('./recorder.cjs');
const {BEAT_MS, LOG, Stage, now, settings, sharedState} = require('./shared.cjs');

const TICK_MS = 10;
const PROFILE_MS = 1000;
const NAMED_AFTER_MS = 250;
const HISTORY_MS = 30_000; // a longer stall is explained by its last part

/** @typedef {{turn: number, from: number, to: number}} Span `turn` is the beat before it. */

const {lastBeat, stage} = sharedState(workerData);
const logFile = openSync(LOG, 'a');
const recorder = new Recorder();
const absences = new Absences(TICK_MS, HISTORY_MS);

/** Messages are handled one at a time, and history is kept for those that wait. */
let backlog = Promise.resolve();
let backlogSize = 0;
/** @type {NodeJS.Timeout | undefined} */
let ticker;
let lasting = {turn: 0, nextReportMs: 0};

/** @param {object} record */
const log = (record) =>
  writeSync(logFile, JSON.stringify({process: process.pid, ...record}) + '\n');

/** @param {number} next */
function enter(next) {
  Atomics.store(stage, 0, next);
  Atomics.notify(stage, 0);
}

/** A later record of the same turn replaces this one. A length of 0 says that it was no stall.
 * @param {Span} span @param {boolean} hasEnded */
async function report({turn, from, to}, hasEnded) {
  const lengthMs = to - from - absences.suspendedMs(from, to);
  const isStall = lengthMs - absences.waitingForCoreMs(from, to) >= settings.thresholdMs;
  const record = {turn, at_ms: from, length_ms: isStall ? lengthMs : 0};
  log(record); // at once, since naming it takes time
  if (!isStall || (!hasEnded && lengthMs < NAMED_AFTER_MS)) return;

  // Native code cannot be interrupted, so a stall that goes on in it stays unnamed for now.
  const recorded = recorder.catchUpTo(to);
  await (hasEnded ? recorded : Promise.race([recorded, sleep(50)]));
  const samples = recorder.samplesBetween(from, to);
  for (const sample of samples) sample.ms -= absences.suspendedMs(sample.at - sample.ms, sample.at);
  const stall = {lengthMs, samples, captures: recorder.capturesBetween(from, to)};
  const explanation = await explain(stall, recorder.sources, hasEnded && settings.keepsSamples);
  log({...record, ...explanation, is_explained: true, has_ended: hasEnded});
}

/** @param {() => unknown} work */
function enqueue(work) {
  backlogSize++;
  backlog = backlog
    .then(async () => void (await work()))
    .catch((error) => void log({failure: error.name}))
    .finally(() => backlogSize--);
}

function tick() {
  absences.tick();
  const [turn, at] = [lastBeat[0], now()];
  const overdueMs = turn > 0 ? at - turn - BEAT_MS : 0;
  if (overdueMs > BEAT_MS) recorder.captureStack(TICK_MS);
  recorder.keepUpWith(at - PROFILE_MS);
  if (backlogSize > 0) return recorder.forgetBefore(at - 2 * HISTORY_MS);

  // The message about the turn that the last tick saw may still be on its way.
  recorder.forgetBefore(Math.max(lasting.turn, at - HISTORY_MS) - 100);
  if (turn !== lasting.turn) lasting = {turn, nextReportMs: settings.thresholdMs};
  if (overdueMs < lasting.nextReportMs) return;
  // So that it counts even if the process is killed, or never comes back.
  lasting.nextReportMs = Math.min(2 * overdueMs, overdueMs + 1000);
  enqueue(() => report({turn, from: turn + BEAT_MS, to: at}, false));
}

parentPort?.on('message', (message) => {
  absences.tick();
  enqueue(() => {
    if (message.turn) return report(message, true);
    if (message.milestone) return log({milestone: message.milestone, at_ms: message.at});
    clearInterval(ticker);
    recorder.stop();
    enter(Stage.finished);
  });
});

recorder.start().then(() => {
  log({milestone: 'started', at_ms: now()});
  ticker = setInterval(tick, TICK_MS);
  enter(Stage.watching);
});

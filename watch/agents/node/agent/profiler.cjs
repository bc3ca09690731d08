// Samples the main thread, and sends the profiles that hold a stall.
'use strict';

const {now} = require('./shared.cjs');

const SAMPLE_MS = 20;
const PROFILE_MS = 500; // ending a profile pauses the program in proportion to its length

/** V8's profiler also samples native code, but knows lines only for the innermost function.
 * @param {import('node:inspector').Session} session @param {import('./shared.cjs').Send} send
 * @param {(url: string) => void} describeScript */
function startProfiler(session, send, describeScript) {
  const {profile, profileEnd} = require('node:inspector').console;
  let [number, startedAt, stalledAt] = [0, now(), 0];
  session.on('Profiler.consoleProfileFinished', ({params: {title, profile: raw}}) => {
    if (stalledAt && title?.startsWith('looplab')) send({profile: flatten(raw, describeScript)});
  });
  session.post('Profiler.enable');
  session.post('Profiler.setSamplingInterval', {interval: 1000 * SAMPLE_MS});
  profile('looplab 0');
  return {
    /** @param {number} at */ isOldAt: (at) => at - startedAt > PROFILE_MS,
    /** @param {number} at */ noteStall: (at) => void (stalledAt = at),
    // A sample reaches the profile only as the next is taken.
    /** @param {number} at */ hasWholeStallAt: (at) => stalledAt > 0 && at > stalledAt + SAMPLE_MS,
    // With no profile running, V8 would drop its map of the code, and making that again is a stall.
    turnOver() {
      startedAt = now();
      profile(`looplab ${++number}`);
      profileEnd(`looplab ${number - 1}`);
      stalledAt = 0;
    },
    stop: () => profileEnd(`looplab ${number}`),
  };
}

/** @param {import('node:inspector').Profiler.Profile} profile @param {(url: string) => void} describeScript */
function flatten({nodes, samples = [], timeDeltas = [], startTime, endTime}, describeScript) {
  /** @type {Map<string, number>} */
  const known = new Map();
  /** @type {unknown[]} */
  const functions = [];
  const calls = nodes.map(({id, callFrame, children = [], positionTicks = []}) => {
    const {functionName, scriptId, url, lineNumber, columnNumber} = callFrame;
    const key = `${scriptId} ${lineNumber} ${columnNumber} ${functionName}`;
    if (!known.has(key)) {
      known.set(key, functions.push([functionName, url, lineNumber + 1, columnNumber + 1]) - 1);
      describeScript(url);
    }
    return [id, known.get(key), children, positionTicks.map(({line, ticks}) => [line, ticks])];
  });
  for (const library of nativeLibraries()) describeScript(library);
  let microseconds = startTime;
  const timed = samples.map((id, i) => [(microseconds += timeDeltas[i]) / 1000, id]);
  return {until_ms: endTime / 1000, functions, calls, samples: timed};
}

/** The profiler shows no frame for a call into one of these. */
function nativeLibraries() {
  const addons = Object.keys(require.cache).filter((file) => file.endsWith('.node'));
  const hasSqlite = /** @type {any} */ (process).moduleLoadList.includes('NativeModule sqlite');
  return hasSqlite ? [...addons, 'node:sqlite'] : addons;
}

module.exports = {SAMPLE_MS, startProfiler};

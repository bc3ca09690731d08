// What the main thread and the watcher both know.
'use strict';

const {readFileSync} = require('node:fs');

/** Written beside this file by looplab.
 * @type {{thresholdMs: number, directory: string, keepsSamples: boolean}} */
const settings = JSON.parse(readFileSync(`${__dirname}/settings.json`, 'utf8'));

const {hrtime} = process; // before a test's fake clock can replace it

/** The system's monotonic clock, which the profiler and looplab also use, in milliseconds. */
function now() {
  const [seconds, nanoseconds] = hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

const sharedState = (memory = new SharedArrayBuffer(12)) => ({
  memory,
  lastBeat: new Float64Array(memory, 0, 1),
  stage: new Int32Array(memory, 8, 1),
});

module.exports = {
  BEAT_MS: 5,
  INTERRUPTS: __dirname, // names the symbol under which the watcher finds interrupts.cjs
  LOG: `${__dirname}/stalls.jsonl`,
  Stage: {starting: 0, watching: 1, finished: 2},
  now,
  settings,
  sharedState,
};

// The main thread's part: it keeps a heartbeat, and leaves the rest to a thread, watcher.cjs.
'use strict';

const {accessSync, appendFile, constants} = require('node:fs');
const {Session} = require('node:inspector');
const net = require('node:net');
const {performance} = require('node:perf_hooks');
const {Worker} = require('node:worker_threads');

const {BEAT_MS, INTERRUPTS, LOG, Stage, now, settings, sharedState} = require('./shared.cjs');

const BEATS_OF_A_REST = 50;
const LONGEST_WAIT_MS = 3000;

function start() {
  accessSync(LOG, constants.W_OK);
  // The parent process of --test or --watch has no inspector. That throws here, but aborts a thread.
  const trial = new Session();
  trial.connect();
  trial.disconnect();

  const interrupts = require('./interrupts.cjs');
  Object.defineProperty(process, Symbol.for(INTERRUPTS), {value: interrupts});

  const {memory, lastBeat, stage} = sharedState();
  // It takes none of the user's options, and leaves their standard streams untouched.
  const options = {workerData: memory, execArgv: [], env: {}, stdout: true, stderr: true};
  const watcher = new Worker(require.resolve('./watcher.cjs'), options);
  watcher.on('error', (error) => {
    Atomics.store(stage, 0, Stage.finished);
    appendFile(LOG, `${JSON.stringify({process: process.pid, failure: error.name})}\n`, () => {});
  });
  watcher.unref();
  // Starting the profiler takes a pause for all the code loaded so far, so it has to come first.
  Atomics.wait(stage, 0, Stage.starting, LONGEST_WAIT_MS);

  let idleAtLastBeat = 0;
  let idleBeats = 0;
  let isListening = false;
  let hasListened = false;

  // A timer runs once in each turn of the loop at most, so a late one measures a long turn.
  function beat() {
    const [previous, at, idle] = [lastBeat[0], now(), performance.nodeTiming.idleTime];
    const idleMs = idle - idleAtLastBeat;
    if (at - previous >= settings.thresholdMs) {
      watcher.postMessage({turn: previous, from: previous + idleMs, to: at});
    }
    if (idleMs > 1 && ++idleBeats === 1) watcher.postMessage({milestone: 'waited', at});
    if (idleMs > 1 && idleBeats === BEATS_OF_A_REST) watcher.postMessage({milestone: 'rested', at});
    if (!hasListened && isListening) watcher.postMessage({milestone: 'listened', at});
    hasListened = isListening;
    [lastBeat[0], idleAtLastBeat] = [at, idle];
    interrupts.stopCountingRequests();
  }
  lastBeat[0] = now();
  setInterval(beat, BEAT_MS).unref();

  // Lets the watcher report the last stall and detach, or Node would say that it waits for it.
  function finish() {
    beat();
    watcher.postMessage({isExiting: true});
    Atomics.wait(stage, 0, Stage.watching, LONGEST_WAIT_MS);
  }
  process.on('exit', finish);
  before(process, 'kill', (pid, signal = 'SIGTERM') => {
    const isFatal = /^SIG(TERM|INT|HUP|QUIT|USR2)$/.test(signal) && !process.listenerCount(signal);
    if (pid === process.pid && isFatal) finish();
  });
  before(net.Server.prototype, 'listen', () => (isListening = true));
  before(module.constructor.prototype, '_compile', interrupts.noteCompiled);
}

/** Calls `observe` before each call of a method.
 * @param {any} object @param {string} method @param {(...args: any[]) => unknown} observe */
function before(object, method, observe) {
  object[method] = new Proxy(object[method], {
    apply(original, self, args) {
      observe(...args);
      return Reflect.apply(original, self, args);
    },
  });
}

module.exports = {start};

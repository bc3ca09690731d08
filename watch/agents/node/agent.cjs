// Preloaded into every Node process of a watched command. It only observes: it sends raw stacks and
// times to looplab, as the records of watch/records.h. docs/finding-the-line.md has the method.
'use strict';

const {existsSync, readFileSync} = require('node:fs');
const {Worker, isMainThread, parentPort, workerData} = require('node:worker_threads');

const RECORDS_VERSION = 1;
const SAMPLE_MS = 20;
const PROFILE_MS = 500; // ending a profile pauses the program in proportion to its length
const CAPTURE_SHARE = 0.01; // of the time, once CAPTURE_BURST_MS is spent
const CAPTURE_BURST_MS = 15;
const SESSION_MS = 0.3; // what asking for a capture costs
const LONGEST_CAPTURE_MS = 3; // one that took longer was waiting for a core
const MOST_UNSENT_BYTES = 4 << 20;
const LONGEST_WAIT_MS = 500; // for the other thread
const ADDRESS_SPACE_NEEDED = 200e6; // Node aborts if the other thread finds too little
const OPTIONS = `${process.env.NODE_OPTIONS} ${process.execArgv}`;
const PACKAGE_MANAGER = /\/(npm|npx|pnpm|yarn|corepack)(-cli|-[\d.]+)?(\.c?js)?$/;

// The two threads share these.
const [LAST_BEAT, BEAT_DUE, CAPTURE_COST] = [0, 1, 2]; // in `times`
const [CAPTURE, RUNS_VM, STOPPED] = [0, 1, 2]; // in `flags`
const [NONE, ASKING, ASKED] = [0, 1, 2]; // the states of CAPTURE

/** @typedef {{socket: string, key: string, thresholdMs: number, scriptOptions: string}} Settings */
/** @typedef {{settings: Settings, times: Float64Array, flags: Int32Array, contextId: number}} Shared */

// Taken now, before a test's fake clock can replace them.
const {hrtime} = process;
const {stringify} = JSON;

/** The system's monotonic clock, which the profiler and looplab also use, in milliseconds. */
function now() {
  const time = hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}

// The main thread

/** @param {Settings} settings */
function watch(settings) {
  const session = new (require('node:inspector').Session)();
  session.connect(); // which throws in the parent process of --test or --watch
  const times = new Float64Array(new SharedArrayBuffer(24)).fill(now(), LAST_BEAT, CAPTURE_COST);
  const flags = new Int32Array(new SharedArrayBuffer(12));
  const forbidCaptures = () => {
    Atomics.store(flags, RUNS_VM, 1);
    Atomics.wait(flags, CAPTURE, ASKING, LONGEST_WAIT_MS);
    Atomics.wait(flags, CAPTURE, ASKED, SAMPLE_MS);
  };
  // A capture that a vm's timeout lands in swallows it, and the script then never stops.
  const vm = /** @type {any} */ (require('node:vm'));
  onRead(Object.getPrototypeOf(vm.Script.prototype), 'runInContext', forbidCaptures);
  if (vm.Module) onRead(vm.Module.prototype, 'evaluate', forbidCaptures);

  const {context, contextId} = makePrivateContext(session);
  const worker = new Worker(__filename, {
    workerData: {looplab: {settings, times, flags, contextId}},
    ...{execArgv: [], env: {}, stdout: true, stderr: true}, // nothing of the program's
    resourceLimits: {codeRangeSizeMb: 16, maxYoungGenerationSizeMb: 2, stackSizeMb: 1},
  });
  worker.on('error', () => Atomics.store(flags, STOPPED, 1)).unref();
  /** @param {object} record */
  const send = (record) => worker.postMessage(stringify(record));

  let isCapturing = false;
  const describeScript = describeScripts(send, () => !isCapturing);
  const profiler = startProfiler(session, send, describeScript);
  const takeStack = stackTaker(context, describeScript);
  /** The other thread has this run between two steps of the program. @param {number} askedAt */
  context.capture = (askedAt) => {
    const at = now();
    if (times[LAST_BEAT] < askedAt) {
      isCapturing = true;
      send({capture: {at_ms: at, late_ms: at - askedAt, ...takeStack()}});
      times[CAPTURE_COST] = now() - at;
      profiler.noteStall(at);
      if (profiler.ageAt(at) > PROFILE_MS) profiler.turnOver();
      isCapturing = false;
    }
    Atomics.store(flags, CAPTURE, NONE);
    Atomics.notify(flags, CAPTURE);
  };

  Atomics.store(flags, RUNS_VM, 0); // that script was the agent's own
  const beat = startHeartbeat({settings, times, flags, contextId}, profiler, send);
  process.on('exit', (status) => {
    if (!(/** @type {any} */ (process)._exiting)) return; // the program only emitted the event
    forbidCaptures();
    beat();
    profiler.stop();
    send({milestone: {name: 'exited', at_ms: now(), status}});
    worker.postMessage(null);
    Atomics.wait(flags, STOPPED, 0, LONGEST_WAIT_MS);
  });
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

/** It has an Error of its own to take stacks with, and a global that only the other thread can reach.
 * @param {import('node:inspector').Session} session */
function makePrivateContext(session) {
  const context = require('node:vm').createContext({}, {name: 'looplab'});
  let contextId = 0;
  session.on('Runtime.executionContextCreated', ({params}) => {
    if (params.context.name === 'looplab') contextId = params.context.id;
  });
  session.post('Runtime.enable');
  session.post('Runtime.disable');
  return {context, contextId};
}

/** A timer runs once in each turn of the loop at most, so a late one measures a long turn.
 * @param {Shared} shared @param {ReturnType<typeof startProfiler>} profiler @param {(record: object) => void} send */
function startHeartbeat({settings: {thresholdMs}, times, flags}, profiler, send) {
  const {nodeTiming} = require('node:perf_hooks').performance;
  const {getHeapStatistics} = require('node:v8');
  const oldSpaceMiB = Number(OPTIONS.match(/.*max.old.space.size=(\d+)/)?.[1]);
  const heapLimit = oldSpaceMiB * 2 ** 20 || getHeapStatistics().heap_size_limit;
  // Time since the last beat that was not idle counts as one turn, so a busy loop needs more beats.
  const [idleMs, busyMs] = [0.4, 0.1].map((share) => Math.ceil(share * Math.min(thresholdMs, 50)));
  const [idleTimer, busyTimer] = [idleMs, busyMs].map((ms) =>
    setTimeout(() => next(ms), ms).unref(),
  );
  let periodMs = busyMs;
  let idleSoFarMs = 0;
  /** @type {Map<string, boolean>} Whether each has been sent. */
  const milestones = new Map();
  /** @param {string} name */
  const reach = (name) => void milestones.set(name, milestones.get(name) ?? false);
  require('node:diagnostics_channel').subscribe('tracing:net.server.listen:asyncStart', () => {
    if (milestones.has('listened')) return;
    reach('listened');
    beat(); // start-up ends here, and a client would wait for the rest of this turn
  });

  function beat() {
    const [at, idle] = [now(), nodeTiming.idleTime];
    const from = times[LAST_BEAT] + idle - idleSoFarMs;
    if (at - from >= thresholdMs) {
      const used = getHeapStatistics().used_heap_size;
      send({
        stall: {
          turn: times[LAST_BEAT],
          at_ms: from,
          length_ms: at - from,
          has_ended: true,
          heap_share: used / heapLimit,
        },
      });
      profiler.noteStall(at);
    }
    if (idle > 1) reach('waited');
    if (idle > 250) reach('rested');
    for (const [name, wasSent] of milestones) {
      if (!wasSent) (send({milestone: {name, at_ms: at}}), milestones.set(name, true));
    }
    [times[BEAT_DUE], times[LAST_BEAT], idleSoFarMs] = [at + periodMs, at, idle];
    return {at, turnMs: at - from};
  }

  /** @param {number} firedMs */
  function next(firedMs) {
    if (firedMs !== periodMs) return; // both are set at the start
    if (Atomics.load(flags, STOPPED)) return profiler.stop();
    const {at, turnMs} = beat();
    periodMs = turnMs > periodMs / 4 ? busyMs : idleMs;
    times[BEAT_DUE] = at + periodMs;
    Atomics.store(flags, RUNS_VM, 0);
    Atomics.compareExchange(flags, CAPTURE, ASKED, NONE); // it failed, as at the stack's limit
    if (profiler.ageAt(at) > PROFILE_MS || profiler.hasWholeStallAt(at)) profiler.turnOver();
    (periodMs === busyMs ? busyTimer : idleTimer).refresh();
  }
  return beat;
}

/** V8's profiler also samples native code, but knows lines only for the innermost function.
 * @param {import('node:inspector').Session} session @param {(record: object) => void} send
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
    /** @param {number} at */ ageAt: (at) => at - startedAt,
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

/** A stack has every line, but can be taken only when JavaScript runs.
 * @param {import('node:vm').Context} context @param {(url: string) => void} describeScript */
function stackTaker(context, describeScript) {
  const {executionAsyncId} = require('node:async_hooks');
  /** @type {{callSites: () => NodeJS.CallSite[] | string, afterThisMicrotask: (work: () => void) => void}} */
  const {callSites, afterThisMicrotask} = require('node:vm').runInContext(
    `Error.stackTraceLimit = 200;
     Error.prepareStackTrace = (_, sites) => sites;
     ({callSites: () => new Error().stack, afterThisMicrotask: (work) => Promise.resolve().then(work)})`,
    context,
    {filename: __filename},
  );
  let microtasks = 0;
  return () => {
    // Microtasks have no id unless hooks are on, and then no hook is there to see this promise.
    const callback = executionAsyncId();
    if (callback === 0) afterThisMicrotask(() => microtasks++);
    const sites = callSites(); // text, if the program was making a stack of its own
    const frames = (typeof sites === 'string' ? [] : sites)
      .filter((site) => !site.isAsync())
      .map((site) => {
        const url = site.getScriptNameOrSourceURL() ?? '';
        describeScript(url);
        const start = [site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()];
        const place = [...start, site.getLineNumber(), site.getColumnNumber()];
        return [site.getFunctionName() ?? '', url, ...place.map((number) => number ?? 0)];
      });
    return {task: `${callback} ${microtasks}`, frames};
  };
}

/** Gives a function that tells looplab of a script that it cannot simply read from disk.
 * @param {(record: object) => void} send
 * @param {() => boolean} mayRunRegex One in a capture would change the program's RegExp.$1. */
function describeScripts(send, mayRunRegex) {
  const Module = /** @type {any} */ (require('node:module'));
  const {extname} = require('node:path');
  const {unescape} = require('node:querystring');
  /** @param {string} url */
  const isPlain = (url) =>
    url.startsWith('node:') ||
    url.includes('/node_modules/') ||
    (!url.startsWith('webpack') && ['', '.js', '.cjs', '.mjs'].includes(extname(url)));

  /** @type {Map<string, string>} V8 keeps these same strings, so they take no more memory. */
  const compiled = new Map();
  onRead(Module.prototype, '_compile', ({filename}, compile) => {
    const hasLoader = filename && !isPlain(filename) && Module._extensions[extname(filename)];
    if (!hasLoader) return undefined;
    /** @this {unknown} @param {string} code @param {unknown[]} rest */
    return function (code, ...rest) {
      compiled.set(filename, code);
      return compile.call(this, code, ...rest);
    };
  });

  // Only Node's own stripping of types leaves everything in its place.
  const {typescript} = /** @type {any} */ (process.features);
  const stripsTypes = Boolean(typescript) && !/loader|--import/.test(OPTIONS);
  /** @type {Map<string, boolean>} Whether its map has been looked for too. */
  const described = new Map();
  /** @type {string[]} */
  const awaitingMaps = [];
  /** @param {string} url */
  return function describe(url) {
    while (mayRunRegex() && awaitingMaps.length > 0) describe(String(awaitingMaps.pop()));
    const isNative = url.endsWith('.node') || url === 'node:sqlite';
    if (described.get(url) || (described.has(url) && !mayRunRegex()) || described.size > 10_000)
      return;
    described.set(url, isNative || isPlain(url) || mayRunRegex());
    if (isNative) send({script: {url}});
    if (isNative || isPlain(url)) return;
    if (!mayRunRegex()) awaitingMaps.push(url);
    const path = url.startsWith('file://') ? unescape(url.slice('file://'.length)) : url;
    const map = mayRunRegex() && (Module.findSourceMap(url) ?? Module.findSourceMap(path))?.payload;
    const hosts = url.startsWith('webpack')
      ? Object.keys(require.cache).filter((file) => !file.includes('/node_modules/'))
      : [];
    send({
      script: {
        url,
        text: compiled.get(path),
        map: map ? stringify(map) : '',
        hosts,
        is_as_on_disk: stripsTypes,
      },
    });
  };
}

// The other thread, which carries on while the main one is stalled

/** @param {Shared} shared */
function keepWatch({settings: {socket: path, key, thresholdMs}, times, flags, contextId}) {
  const {Session} = require('node:inspector');
  const socket = require('node:net').connect(path);
  const stop = () => (
    Atomics.store(flags, STOPPED, 1),
    Atomics.notify(flags, STOPPED),
    process.exit()
  );
  socket.on('error', stop).on('close', stop);
  let hasLost = false;
  /** @param {string} line */
  function write(line) {
    const isFull = socket.writableLength > MOST_UNSENT_BYTES;
    if (!isFull) socket.write(`${line}\n`);
    else if (!hasLost) socket.write(`${stringify({milestone: {name: 'lost', at_ms: now()}})}\n`);
    hasLost ||= isFull;
  }
  write(stringify({version: RECORDS_VERSION, key}));
  parentPort?.on('message', (line) => (line === null ? socket.end(stop) : write(line)));

  // The session lasts for the one request. Node waits at exit for any that is still connected.
  function askForCapture() {
    Atomics.store(flags, CAPTURE, ASKING);
    const mayAsk = Atomics.load(flags, RUNS_VM) === 0;
    if (mayAsk) {
      const session = new Session();
      session.connectToMainThread();
      session.post('Runtime.evaluate', {expression: `capture(${now()})`, contextId, silent: true});
      session.disconnect();
    }
    Atomics.compareExchange(flags, CAPTURE, ASKING, mayAsk ? ASKED : NONE);
    Atomics.notify(flags, CAPTURE);
  }

  let [allowanceMs, lastTick] = [CAPTURE_BURST_MS, now()];
  // looplab sends a byte many times a second, unless the main thread is idle.
  socket.on('data', () => {
    const [turn, due, at] = [times[LAST_BEAT], times[BEAT_DUE], now()];
    allowanceMs = Math.min(allowanceMs + CAPTURE_SHARE * (at - lastTick), CAPTURE_BURST_MS);
    lastTick = at;
    if (at - due > thresholdMs / 10 && allowanceMs > 0 && Atomics.load(flags, CAPTURE) === NONE) {
      allowanceMs -= SESSION_MS + Math.min(times[CAPTURE_COST], LONGEST_CAPTURE_MS);
      askForCapture();
    }
    // So that it counts even if the process is killed, or never comes back.
    if (at - due >= thresholdMs) write(stringify({stall: {turn, at_ms: due, length_ms: at - due}}));
  });
}

function hasAddressSpace() {
  const [, limit] = readFileSync('/proc/self/limits', 'utf8').split(/Max address space +/);
  const [, usedKiB] = readFileSync('/proc/self/status', 'utf8').split('VmSize:');
  return !(parseInt(limit) - 1024 * parseInt(usedKiB) < ADDRESS_SPACE_NEEDED); // or it is unlimited
}

try {
  if (workerData?.looplab) {
    keepWatch(workerData.looplab);
  } else if (isMainThread && process.env.LOOPLAB_WATCH) {
    delete require.cache[__filename];
    /** @type {Settings} */
    const settings = JSON.parse(process.env.LOOPLAB_WATCH);
    if (PACKAGE_MANAGER.test(process.argv[1])) process.env.NODE_OPTIONS += settings.scriptOptions;
    else if (existsSync(settings.socket) && hasAddressSpace()) watch(settings);
  }
} catch {
  // The program must run even where it cannot be watched, as under --permission.
}

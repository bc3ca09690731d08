// Preloaded into every Node process of a watched command. It only observes: it sends raw stacks and
// times to looplab, as the records of watch/records.h. docs/finding-the-line.md has the method.
'use strict';

const {existsSync, readFileSync} = require('node:fs');
const {Worker, isMainThread} = require('node:worker_threads');

const LONGEST_WAIT_MS = 500; // for the other thread
const ADDRESS_SPACE_NEEDED = 200e6; // Node aborts if the other thread finds too little
const PACKAGE_MANAGER = /\/(npm|npx|pnpm|yarn|corepack)(-cli|-[\d.]+)?(\.c?js)?$/;

/** @param {import('./shared.cjs').Settings} settings */
function watch(settings) {
  const {startHeartbeat} = require('./heartbeat.cjs');
  const {POOLS, watchPool} = require('./pool.cjs');
  const {SAMPLE_MS, startProfiler} = require('./profiler.cjs');
  const {trackRequests} = require('./requests.cjs');
  const {describeScripts} = require('./scripts.cjs');
  const {
    LAST_BEAT,
    CAPTURE_COST,
    CAPTURE,
    RUNS_VM,
    STOPPED,
    FULL_POOL,
    NONE,
    ASKING,
    ASKED,
    now,
    onRead,
    stringify,
  } = require('./shared.cjs');
  const {makePrivateContext, stackSearcher, stackTaker} = require('./stacks.cjs');

  const session = new (require('node:inspector').Session)();
  session.connect(); // which throws in the parent process of --test or --watch
  const times = new Float64Array(new SharedArrayBuffer(24)).fill(now(), LAST_BEAT, CAPTURE_COST);
  const flags = new Int32Array(new SharedArrayBuffer(16)).fill(-1, FULL_POOL);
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
  const worker = new Worker(`${__dirname}/watchdog.cjs`, {
    workerData: {settings, times, flags, contextId},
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
  const requests = settings.namesRequests
    ? trackRequests(send, stackSearcher(session, context, contextId))
    : undefined;
  /** The other thread has this run between two steps of the program. @param {number} askedAt */
  context.capture = (askedAt) => {
    const at = now();
    if (times[LAST_BEAT] < askedAt) {
      isCapturing = true;
      const {task, frames, sites} = takeStack();
      send({capture: {at_ms: at, late_ms: at - askedAt, task, frames}});
      requests?.noteCapture({at, sites});
      times[CAPTURE_COST] = now() - at;
      profiler.noteStall(at);
      if (profiler.isOldAt(at)) profiler.turnOver();
      isCapturing = false;
    }
    Atomics.store(flags, CAPTURE, NONE);
    Atomics.notify(flags, CAPTURE);
  };

  Atomics.store(flags, RUNS_VM, 0); // that script was the agent's own
  const followPool = watchPool(send, () => takeStack({withAwaiting: true}).frames);
  const beat = startHeartbeat({settings, times, flags, contextId}, profiler, send, {
    // The program has set UV_THREADPOOL_SIZE by now, and the pool's first job fixes its size.
    listened: () => worker.postMessage(Number(process.env.UV_THREADPOOL_SIZE ?? 4) || 1),
    sweep: () => (requests?.sweep(), followPool(POOLS[Atomics.load(flags, FULL_POOL)])),
    stop: () => (requests?.stop(), followPool(undefined)),
  });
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

function hasAddressSpace() {
  const [, limit] = readFileSync('/proc/self/limits', 'utf8').split(/Max address space +/);
  const [, usedKiB] = readFileSync('/proc/self/status', 'utf8').split('VmSize:');
  return !(parseInt(limit) - 1024 * parseInt(usedKiB) < ADDRESS_SPACE_NEEDED); // or it is unlimited
}

try {
  if (isMainThread && process.env.LOOPLAB_WATCH) {
    /** @type {import('./shared.cjs').Settings} */
    const settings = JSON.parse(process.env.LOOPLAB_WATCH);
    if (PACKAGE_MANAGER.test(process.argv[1])) process.env.NODE_OPTIONS += settings.scriptOptions;
    else if (existsSync(settings.socket) && hasAddressSpace()) watch(settings);
  }
} catch {
  // The program must run even where it cannot be watched, as under --permission.
}
for (const file in require.cache) {
  if (file.startsWith(__dirname)) delete require.cache[file];
}

// Preloaded by `looplab lesson FILE.js`. Notes each write to standard output or error, with the
// line, phase and queue that it came from, in log.jsonl beside this file. It queues nothing and
// waits for nothing, so the order stays Node's own.
'use strict';

const {AsyncResource, createHook, executionAsyncResource} = require('node:async_hooks');
const fs = require('node:fs');
const {pathToFileURL} = require('node:url');
const {inspect} = require('node:util');
const {isMainThread} = require('node:worker_threads');

const MOST_LINES = 10_000;
const MOST_CHARACTERS = 1_000_000;
// Reading a stack is slow enough that a hundred would change which timer is due first.
const MOST_ORIGINS = 20;

/** @type {Record<string, string>} The queues that are drained after a callback, by its type. */
const QUEUES = {TickObject: 'tick', PROMISE: 'microtask', Microtask: 'microtask'};

const {writeSync} = fs;
const entry = fs.realpathSync(process.argv[1]);
const entryNames = [entry, pathToFileURL(entry).href];
const log = fs.openSync(`${__dirname}/log.jsonl`, 'a');
const startedAt = process.hrtime.bigint();

const place = {phase: 'entry', queue: 'callback', outerCallback: 0, callback: 0};
const outer = {queuedIn: 'entry', delayMs: 0};
/** @type {WeakMap<object, {type: string, queuedIn: string}>} Each callback but a promise's. */
const queued = new WeakMap();
/** @type {WeakMap<object, number>} The line that queued each of the first callbacks. */
const origins = new WeakMap();
let originsKept = 0;
let hasBegun = false; // until then, whatever runs is Node loading the file
let lines = 0;
let characters = 0;

/** @param {object} record */
const note = (record) => writeSync(log, `${JSON.stringify(record)}\n`);

/** @returns {NodeJS.CallSite[]} */
function callSites() {
  const {prepareStackTrace, stackTraceLimit} = Error;
  Object.assign(Error, {
    prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites,
    stackTraceLimit: 30,
  });
  const sites = /** @type {any} */ (new Error().stack);
  Object.assign(Error, {prepareStackTrace, stackTraceLimit});
  return sites.filter((/** @type {any} */ site) => !site.isAsync());
}

/** The innermost line of the user's file, or 0. @param {NodeJS.CallSite[]} sites */
const lineIn = (sites) =>
  sites.find((site) => entryNames.includes(site.getFileName() ?? ''))?.getLineNumber() ?? 0;

/** @param {NodeJS.CallSite} site */
const isAtStartOfFile = (site) => site.getLineNumber() === 1 && site.getColumnNumber() === 1;

/** @param {string} phase */
function enterPhase(phase) {
  Object.assign(place, {phase, queue: 'callback'});
  place.outerCallback++;
  place.callback++;
}

/** Only a closed port cannot be made to keep Node alive. @param {any} port */
function isPortClosed(port) {
  if (port.hasRef()) return false;
  port.ref();
  const isClosed = !port.hasRef();
  port.unref();
  return isClosed;
}

/** @param {string} type @param {object} resource */
function phaseOf(type, resource) {
  if (type === 'Timeout') return 'timers';
  if (type === 'Immediate') return 'check';
  // A handle is called back as the same resource for its I/O and for its close.
  const isClosed =
    type === 'MESSAGEPORT'
      ? isPortClosed(resource)
      : Object.getOwnPropertySymbols(resource).some((key) => key.description === 'handle_onclose');
  return isClosed ? 'close' : 'poll';
}

/** @param {number} _id @param {string} type @param {number} _trigger @param {object} resource */
function init(_id, type, _trigger, resource) {
  if (type !== 'PROMISE') queued.set(resource, {type, queuedIn: place.phase});
  if (originsKept === MOST_ORIGINS) return;
  const sites = callSites();
  const line = lineIn(sites);
  // A module with a top-level await makes a promise at its very start, before it is run.
  if (line > 1 || (line === 1 && !sites.some(isAtStartOfFile))) begin();
  if (!hasBegun) return;
  origins.set(resource, line);
  originsKept++;
}

function begin() {
  if (!hasBegun) place.callback = 0;
  hasBegun = true;
}

function before() {
  const resource = executionAsyncResource();
  const {type, queuedIn} = queued.get(resource) ?? {type: 'PROMISE'};
  if (type in QUEUES) {
    place.queue = QUEUES[type];
    place.callback++;
  } else if (hasBegun && !(resource instanceof AsyncResource)) {
    enterPhase(phaseOf(type, resource));
    Object.assign(outer, {queuedIn, delayMs: Reflect.get(resource, '_idleTimeout') ?? 0});
  }
}

/** @param {any} chunk @param {unknown} [encoding] */
function noteWrite(chunk, encoding) {
  const atMs = Number(process.hrtime.bigint() - startedAt) / 1e6;
  const text = Buffer.from(
    chunk,
    /** @type {any} */ (typeof encoding === 'string' && encoding),
  ).toString();
  lines += Math.max(1, text.split('\n').length - 1);
  characters += text.length;
  if (lines > MOST_LINES || characters > MOST_CHARACTERS) {
    note({failure: 'printed more than 10,000 lines or a million characters, and was stopped'});
    process.kill(process.pid, 'SIGKILL');
  }

  begin();
  const sites = callSites();
  const isRejection = sites.some((site) => site.getFunctionName() === 'processPromiseRejections');
  if (isRejection && place.queue !== 'rejections') {
    place.queue = 'rejections';
    place.callback++;
  }
  // With `then(console.log)`, no frame is the user's.
  const line = lineIn(sites) || (origins.get(executionAsyncResource()) ?? 0);
  const isInExecutor = sites.some(
    (site) => site.isConstructor() && site.getFunctionName() === 'Promise',
  );
  note({text, line, atMs, isInExecutor, isInModule: !process.mainModule, ...place, ...outer});
}

/**
 * Node makes the stream at its first use, and the time that takes decides some races.
 * @param {'stdout' | 'stderr'} name
 */
function traceStream(name) {
  const makeStream = /** @type {() => any} */ (Object.getOwnPropertyDescriptor(process, name)?.get);
  const get = () => {
    const stream = makeStream();
    const {write} = stream;
    stream.write = (/** @type {[any, any]} */ ...args) => {
      const result = write.apply(stream, args);
      noteWrite(...args);
      return result;
    };
    Object.defineProperty(process, name, {get: () => stream});
    return stream;
  };
  Object.defineProperty(process, name, {get});
}

function traceDirectWrites() {
  fs.writeSync = (/** @type {number} */ fd, /** @type {any[]} */ ...args) => {
    const written = writeSync(fd, .../** @type {[any]} */ (args));
    const [data, offset] = args;
    const start = Number(offset?.offset ?? offset ?? 0);
    if (fd === 1 || fd === 2) noteWrite(data.subarray?.(start, start + written) ?? data);
    return written;
  };
}

/** The hooks put their ids on every promise, where console.log would show them. */
function hideHookIds() {
  /** @this {object} */
  function value() {
    for (const key of Object.getOwnPropertySymbols(this)) {
      if (key.description?.endsWith('async_id_symbol')) {
        Object.defineProperty(this, key, {enumerable: false});
      }
    }
    return this;
  }
  Object.defineProperty(Promise.prototype, inspect.custom, {value, writable: true});
}

/** @param {unknown} error @param {string} origin */
function noteCrash(error, origin) {
  if (process.listenerCount('uncaughtException') > 0) return;
  const isParseError =
    error instanceof SyntaxError &&
    !hasBegun &&
    !error.stack?.includes(`(${entry}:`) &&
    !error.stack?.includes(`at ${entryNames[1]}:`);
  if (isParseError) note({failure: 'has a syntax error'});
  else if (origin === 'unhandledRejection') note({failure: 'left a rejected promise unhandled'});
  else note({failure: 'threw an exception that nothing caught'});
}

if (isMainThread) {
  process.execArgv.length = 0; // so that a forked child is not traced
  traceStream('stdout');
  traceStream('stderr');
  traceDirectWrites();
  hideHookIds();
  process.on('uncaughtExceptionMonitor', noteCrash);
  process.on('beforeExit', () => enterPhase('exit'));
  process.on('exit', () => enterPhase('exit'));
  callSites(); // the first is slow, so let it come before any timer is set
  createHook({init, before}).enable();
}

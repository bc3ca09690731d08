// Runs on the main thread when the watcher asks, between any two steps of the user's code. So all
// of it is brief, and leaves things as it found them.
'use strict';

const {executionAsyncId} = require('node:async_hooks');
const {channel} = require('node:diagnostics_channel');
const inspector = require('node:inspector');
const {findSourceMap} = require('node:module');

const {now} = require('./shared.cjs');

/**
 * @typedef {object} Site One frame of a captured stack. Lines and columns count from 1.
 * @property {string} name
 * @property {string} url
 * @property {number} functionLine
 * @property {number} line
 * @property {number} column
 *
 * @typedef {object} Capture
 * @property {number} at
 * @property {Site[]} stack Innermost first.
 * @property {string} callback Changes whenever another callback or microtask has begun.
 * @property {number} requests Begun in this turn, since its first capture.
 */

const requestStarts = channel('http.server.request.start');
const countRequest = () => void requests++;
let isCounting = false;
let requests = 0;
let microtasksRun = 0;

/** @returns {NodeJS.CallSite[]} */
function callSites() {
  // By descriptor, so as not to run the user's own setters.
  const {prepareStackTrace, stackTraceLimit} = Object.getOwnPropertyDescriptors(
    /** @type {any} */ (Error),
  );
  const unset = {value: undefined, writable: true, configurable: true};
  try {
    Object.defineProperties(Error, {
      prepareStackTrace: {...unset, value: (/** @type {unknown[]} */ ...args) => args[1]},
      stackTraceLimit: {...unset, value: 128},
    });
    const {stack} = new Error();
    return Array.isArray(stack) ? stack : []; // text, if this interrupted the making of another
  } finally {
    Object.defineProperties(Error, {
      prepareStackTrace: prepareStackTrace ?? unset,
      stackTraceLimit: stackTraceLimit ?? unset,
    });
  }
}

/** @returns {Capture} */
exports.capture = () => {
  if (!isCounting) requestStarts.subscribe(countRequest);
  isCounting = true;
  Promise.resolve().then(() => microtasksRun++);
  const stack = callSites()
    .filter((site) => !site.isAsync())
    .map((site) => ({
      name: site.getFunctionName() ?? '',
      url: site.getScriptNameOrSourceURL() ?? '',
      functionLine: site.getEnclosingLineNumber() ?? 0,
      line: site.getLineNumber() ?? 0,
      column: site.getColumnNumber() ?? 0,
    }));
  return {at: now(), stack, callback: `${executionAsyncId()} ${microtasksRun}`, requests};
};

exports.stopCountingRequests = () => {
  if (isCounting) requestStarts.unsubscribe(countRequest);
  [isCounting, requests] = [false, 0];
};

let profiles = 0;

// The next profile starts before the last one ends. With none running, V8 would drop its map of
// the code, and making that again is a stall in itself.
exports.nextProfile = () => {
  inspector.console.profile(`looplab ${++profiles}`);
  if (profiles > 1) inspector.console.profileEnd(`looplab ${profiles - 1}`);
};

/** Code that a loader such as ts-node compiled in memory. @type {Map<string, string>} */
const compiled = new Map();

/** @param {string} code @param {string} file */
exports.noteCompiled = (code, file) => {
  if (!/\/node_modules\/|\.[cm]?js$/.test(file)) compiled.set(file, code);
};

/** @param {string} file @param {string} url */
exports.sourceOf = (file, url) => ({code: compiled.get(file), map: findSourceMap(url)?.payload});

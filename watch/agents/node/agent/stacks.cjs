// Takes the main thread's stack, and touches nothing of the program's to do so.
'use strict';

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
  return ({withAwaiting = false} = {}) => {
    // Microtasks have no id unless hooks are on, and then no hook is there to see this promise.
    const callback = executionAsyncId();
    if (callback === 0 && !withAwaiting) afterThisMicrotask(() => microtasks++);
    const sites = callSites(); // text, if the program was making a stack of its own
    const all = typeof sites === 'string' ? [] : sites;
    const frames = all
      .filter((site) => withAwaiting || !site.isAsync())
      .map((site) => {
        const url = site.getScriptNameOrSourceURL() ?? '';
        describeScript(url);
        const start = [site.getEnclosingLineNumber(), site.getEnclosingColumnNumber()];
        const place = [...start, site.getLineNumber(), site.getColumnNumber()];
        return [site.getFunctionName() ?? '', url, ...place.map((number) => number ?? 0)];
      });
    return {task: `${callback} ${microtasks}`, frames, sites: all};
  };
}

/** Gives a function that says whether one of the program's is running, or awaits one that is. A
 * stack does not hold its functions, but it tells where each starts, and so does the inspector.
 * @param {import('node:inspector').Session} session @param {import('node:vm').Context} context
 * @param {number} contextId */
function stackSearcher(session, context, contextId) {
  /** @type {WeakMap<Function, {lineNumber: number, columnNumber: number} | undefined>} */
  const starts = new WeakMap();
  /** Both replies come at once. @param {Function} subject */
  function findStart(subject) {
    const objectGroup = 'looplab';
    context.subject = subject;
    starts.set(subject, undefined);
    session.post('Runtime.evaluate', {expression: 'subject', contextId, objectGroup}, (_, reply) =>
      session.post(
        'Runtime.getProperties',
        {objectId: `${reply?.result.objectId}`, ownProperties: true},
        (_, found) => {
          const start = found?.internalProperties?.find(
            ({name}) => name === '[[FunctionLocation]]',
          );
          starts.set(subject, start?.value?.value);
        },
      ),
    );
    session.post('Runtime.releaseObjectGroup', {objectGroup});
    context.subject = undefined;
  }
  /** @param {Function} subject @param {NodeJS.CallSite[]} sites */
  return (subject, sites) => {
    if (!starts.has(subject)) findStart(subject);
    const {lineNumber = NaN, columnNumber = NaN} = starts.get(subject) ?? {};
    // The inspector counts from 0, and may point at the parameters, past a keyword and a name.
    const head = Math.max(Function.prototype.toString.call(subject).indexOf('('), 0);
    return sites.some(
      (site) =>
        site.getEnclosingLineNumber() === lineNumber + 1 &&
        [0, head].includes(columnNumber + 1 - Number(site.getEnclosingColumnNumber())),
    );
  };
}

module.exports = {makePrivateContext, stackSearcher, stackTaker};

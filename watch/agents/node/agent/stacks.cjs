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

module.exports = {makePrivateContext, stackTaker};

// Tells looplab which HTTP request a capture fell in.
//
// From Node 24, a context follows each request at next to no cost. Before that it would slow every
// promise, so the evidence is the callback that stalled, with its microtasks: the request came in
// it, or its handler is on the stack, or it was answered in it. Merely being in flight proves
// nothing, since a timer may stall.
'use strict';

const {AsyncLocalStorage} = require('node:async_hooks');
const {subscribe} = require('node:diagnostics_channel');

const {OPTIONS} = require('./shared.cjs');

const HAS_CHEAP_CONTEXT =
  parseInt(process.versions.node) >= 24 && !OPTIONS.includes('no-async-context-frame');
const NEXT_JS = Symbol.for('NextInternalRequestMeta');
const SWEEPS_WITHOUT_CLIENT = 20; // its handler may still be at work
const MOST_KEPT = 1000;
const MOST_CHECKED = 100; // of a capture's owners, or of the replies between two sweeps

const {nextTick} = process;
const {Promise} = globalThis;

/** @typedef {import('node:http').ServerResponse} Response */
/** @typedef {{response?: Response, sweepsLeft: number}} Slot A context can outlive its request,
 * so this is emptied. */

/** @param {import('./shared.cjs').Send} send
 * @param {(subject: Function, sites: NodeJS.CallSite[]) => boolean} isOnStack */
function trackRequests(send, isOnStack) {
  /** @type {AsyncLocalStorage<Slot> | undefined} */
  const context = HAS_CHEAP_CONTEXT ? new AsyncLocalStorage() : undefined;
  /** @type {Map<Response, Slot>} */
  const inFlight = new Map();
  const served = servedNoter(send);

  // These three are of the callback that is running.
  /** @type {Response[]} */
  let arrived = [];
  /** @type {[atMs: number, owners: Response[]][]} */
  let captures = [];
  /** @type {[Response, number][] | undefined} Those in flight at its first doubtful capture. */
  let progressBefore;

  /** @param {number} at @param {Response[]} owners */
  const tell = (at, owners) =>
    send({
      owners: {capture_ms: at, requests: owners.length > MOST_CHECKED ? [] : owners.map(describe)},
    });

  // By now a framework has chosen the route, and it shows which requests were answered.
  const settleAfterCallback = afterCallback(
    guarded(() => {
      const [made, before] = [captures, progressBefore];
      [arrived, captures, progressBefore] = [[], [], undefined];
      const answered = (before ?? [])
        .filter(([each, was]) => progressOf(each) > was)
        .map(([each]) => each);
      for (const [at, owners] of made) {
        const likeliest = answered.filter((each) => owners.length === 0 || owners.includes(each));
        tell(at, likeliest.length > 0 ? likeliest : owners);
      }
    }),
  );

  /** @param {Slot} slot */
  function arrive(slot) {
    if (context) return context.enterWith(slot);
    if (slot.response) arrived.push(slot.response);
    settleAfterCallback();
  }

  /** @param {Response} response */
  function forget(response) {
    const slot = inFlight.get(response);
    if (slot) slot.response = undefined;
    inFlight.delete(response);
  }

  /** Those whose Express route has a handler on the stack. @param {NodeJS.CallSite[]} sites */
  function handledIn(sites) {
    /** @type {Map<any, boolean>} */
    const routes = new Map();
    return [...inFlight.keys()].filter((response) => {
      const {route} = /** @type {any} */ (response.req);
      /** @param {{handle: Function}} layer */
      const isRunning = ({handle}) => isOnStack(handle, sites);
      if (!routes.has(route)) routes.set(route, route?.stack?.some(isRunning));
      return routes.get(route);
    });
  }

  observe('http.server.request.start', ({request, response}) => {
    const slot = {response, sweepsLeft: SWEEPS_WITHOUT_CLIENT};
    inFlight.set(response, slot);
    arrive(slot);
    // A body parser goes on from here, and a context does not reach it.
    if (request.method !== 'GET') request.on('end', () => arrive(slot));
  });
  observe('http.server.response.finish', ({response}) => {
    forget(response);
    served.note(response);
  });
  // Fastify leaves no trace of the route on Node's request, so looplab matches the path itself.
  observe('fastify.initialization', ({fastify}) =>
    fastify.addHook('onRoute', (/** @type {{url: string}} */ {url}) => send({route: `${url}`})),
  );

  return {
    noteCapture: guarded(({at, sites}) => {
      const inContext = context?.getStore()?.response;
      const owners = inContext ? [inContext] : arrived.length > 0 ? [...arrived] : handledIn(sites);
      if (owners.length > 0) tell(at, owners); // in case the callback never ends
      if (owners.length !== 1)
        progressBefore ??= [...inFlight.keys()].map((each) => [each, progressOf(each)]);
      if (captures.length < MOST_KEPT) captures.push([at, owners]);
      settleAfterCallback();
    }),
    // A request whose client has gone never finishes.
    sweep: guarded(() => {
      for (const [each, slot] of inFlight) {
        if (each.req.socket?.destroyed && (each.writableEnded || --slot.sweepsLeft < 0))
          forget(each);
      }
      served.allowMore();
    }),
  };
}

/** An error would end the program, where it should only leave a request unnamed.
 * @param {(message?: any) => void} work @returns {(message?: any) => void} */
function guarded(work) {
  return (message) => {
    try {
      work(message);
    } catch {
      // The program may have put anything in a request's properties.
    }
  };
}

/** @param {string} channel @param {(message: any) => void} work */
const observe = (channel, work) => subscribe(channel, guarded(work));

/** @param {Response} response */
const progressOf = ({headersSent, writableEnded}) => Number(headersSent) + Number(writableEnded);

/** The query never leaves the process. @param {Response} response */
function describe(response) {
  const request = /** @type {any} */ (response.req);
  const pattern = request.route?.path ?? request[NEXT_JS]?.match?.definition?.pathname;
  const texts = [request.method, request.originalUrl ?? request.url, request.baseUrl, pattern].map(
    (text) => (typeof text === 'string' ? text : ''),
  );
  texts[1] = texts[1].split('?', 1)[0];
  return texts;
}

/** Tells of each route that has been served, so that `compare` knows what was tried.
 * @param {import('./shared.cjs').Send} send */
function servedNoter(send) {
  const told = new Set();
  let allowance = MOST_CHECKED;
  return {
    /** @param {Response} response */
    note(response) {
      if (allowance-- <= 0 || response.statusCode >= 400 || told.size >= MOST_KEPT) return;
      const request = describe(response);
      const [method, path, base, pattern] = request;
      const key = `${method} ${pattern ? base + pattern : path}`.slice(0, 200);
      if (!told.has(key)) (told.add(key), send({served: request}));
    },
    allowMore: () => void (allowance = MOST_CHECKED),
  };
}

/** Gives a function that has `work` run after this callback and its microtasks. It only resolves a
 * promise, which is safe to do in a capture. @param {() => void} work */
function afterCallback(work) {
  /** @type {(value?: unknown) => void} */
  let wake;
  (async () => {
    for (;;) {
      await new Promise((resolve) => (wake = resolve));
      nextTick(work);
    }
  })();
  return () => wake();
}

module.exports = {trackRequests};

// Tells looplab which HTTP request a capture fell in. Merely being in flight proves nothing, since
// a timer may stall. The evidence is the callback that stalled, with its microtasks: a request
// came in it, a route's handler is on its stack, or a request was answered in it. From Node 24
// there is also a context that follows each request, which before that would slow every promise.
'use strict';

const {AsyncLocalStorage, executionAsyncId} = require('node:async_hooks');
const {subscribe} = require('node:diagnostics_channel');

const {describe, handlersOf} = require('./routes.cjs');
const {OPTIONS, guarded} = require('./shared.cjs');

const HAS_CHEAP_CONTEXT =
  parseInt(process.versions.node) >= 24 && !OPTIONS.includes('no-async-context-frame');
const SWEEPS_WITHOUT_CLIENT = 20; // its handler may still be at work
const COST_OF_A_PATH = 4; // in checks: with an id in it, each one looks like news
const MOST_KEPT = 1000;
const MOST_CHECKED = 100; // of a capture's owners, or of the replies between two sweeps

const {nextTick} = process;
const {Promise} = globalThis;

/** @typedef {import('node:http').ServerResponse} Response */
/** @typedef {object} Slot A context can outlive its request, so this is emptied.
 * @property {Response} [response]
 * @property {import('node:net').Socket} [socket]
 * @property {number} arrivedIn A callback's id.
 * @property {number} sweepsLeft */
/** @typedef {object} Sighting
 * @property {number} at
 * @property {Response[]} owners Those that it is known to be among.
 * @property {(answered: Response) => boolean} fits Whether an answer may be of the same work. */

/** @param {import('./shared.cjs').Send} send
 * @param {(subject: Function, sites: NodeJS.CallSite[]) => boolean} isOnStack */
function trackRequests(send, isOnStack) {
  /** @type {AsyncLocalStorage<Slot> | undefined} */
  const context = HAS_CHEAP_CONTEXT ? new AsyncLocalStorage() : undefined;
  /** @type {Map<Response, Slot>} */
  let inFlight = new Map();
  const served = servedNoter(send);
  let isOn = true;

  // These three are of the callback that is running.
  /** @type {Response[]} */
  let arrived = [];
  /** @type {Sighting[]} */
  let sightings = [];
  /** @type {[Response, number][]} Those in flight at its first capture. */
  let progressBefore = [];

  /** @param {number} at @param {Response[]} owners */
  function tell(at, owners) {
    const requests = owners.length > MOST_CHECKED ? [] : owners.map(({req}) => describe(req));
    send({owners: {capture_ms: at, requests}});
  }

  // By now a framework has chosen the route, and it shows which requests were answered. An answer
  // to another request, as from a shared queue, casts doubt on the owner.
  const settleAfterCallback = afterCallback(() => {
    const [seen, before] = [sightings, progressBefore];
    [arrived, sightings, progressBefore] = [[], [], []];
    const answered = before.filter(([each, was]) => progressOf(each) > was).map(([each]) => each);
    for (const {at, owners, fits} of seen)
      tell(at, answered.length > 0 ? answered.filter(fits) : owners);
  });

  /** @param {NodeJS.CallSite[]} sites @returns {Omit<Sighting, 'at'>} */
  function sight(sites) {
    const {response: inContext, arrivedIn} = context?.getStore() ?? {};
    const isCallback = executionAsyncId() !== 0; // and not a step of a promise
    const isItsOwn = !isCallback || executionAsyncId() === arrivedIn;
    let owners = inContext && isItsOwn ? [inContext] : [...arrived];
    if (owners.length === 0 && !inContext) owners = handledIn(sites);
    if (owners.length > 0) return {owners, fits: (each) => owners.includes(each)};
    // A timer may answer requests that only waited for it, and a timer or a socket keeps the context
    // of whichever request made it.
    const isTimer = isCallback && sites.some((site) => site.getFunctionName() === 'listOnTimeout');
    const couldBeAnyones = isCallback ? !isTimer : !context;
    return {owners, fits: (each) => couldBeAnyones || each === inContext};
  }

  /** @param {NodeJS.CallSite[]} sites */
  function handledIn(sites) {
    /** @type {Map<unknown, boolean>} */
    const routes = new Map();
    return [...inFlight.keys()].filter(({req}) => {
      const {route} = /** @type {any} */ (req);
      if (!routes.has(route))
        routes.set(
          route,
          handlersOf(req).some((each) => isOnStack(each, sites)),
        );
      return routes.get(route);
    });
  }

  /** @param {Slot} slot */
  function arrive(slot) {
    context?.enterWith(slot);
    if (slot.response) arrived.push(slot.response);
    settleAfterCallback();
  }

  /** @param {Response} response */
  function forget(response) {
    const slot = inFlight.get(response);
    if (slot) slot.response = slot.socket = undefined;
    inFlight.delete(response);
  }

  /** @param {string} channel @param {(message: any) => void} work */
  const observe = (channel, work) =>
    subscribe(
      channel,
      guarded((message) => isOn && work(message)),
    );

  observe('http.server.request.start', ({request, response, socket}) => {
    const slot = {
      response,
      socket,
      arrivedIn: executionAsyncId(),
      sweepsLeft: SWEEPS_WITHOUT_CLIENT,
    };
    inFlight.set(response, slot);
    if (context) context.enterWith(slot);
    else arrive(slot);
    // A body parser goes on from here, and a context does not reach it.
    if (request.method !== 'GET') request.on('end', () => arrive(slot));
  });
  observe('http.server.response.finish', ({response}) => (forget(response), served.note(response)));
  // Fastify leaves no trace of the route on Node's request, so looplab matches the path itself.
  observe('fastify.initialization', ({fastify}) =>
    fastify.addHook(
      'onRoute',
      guarded(({method, url}) => {
        for (const each of [method].flat()) send({route: [`${each}`, '', '', `${url}`]});
      }),
    ),
  );

  return {
    noteCapture: guarded(({at, sites}) => {
      if (sightings.length === 0)
        progressBefore = [...inFlight.keys()].map((each) => [each, progressOf(each)]);
      const {owners, fits} = sight(sites);
      if (owners.length > 0) tell(at, owners); // in case the callback never ends
      if (sightings.length < MOST_KEPT) sightings.push({at, owners, fits});
      settleAfterCallback();
    }),
    // A request whose client has gone never finishes.
    sweep: guarded(() => {
      for (const [each, slot] of inFlight) {
        if (slot.socket?.destroyed && (each.writableEnded || --slot.sweepsLeft < 0)) forget(each);
      }
      // Once a Map is in V8's old space, its outgrown tables keep each finished request alive.
      inFlight = new Map(inFlight);
      served.allowMore();
    }),
    stop: () => ((isOn = false), [...inFlight.keys()].forEach(forget)),
  };
}

/** @param {Response} response */
const progressOf = ({headersSent, writableEnded}) => Number(headersSent) + Number(writableEnded);

/** Tells of each route that has been served, so that `compare` knows what was tried.
 * @param {import('./shared.cjs').Send} send */
function servedNoter(send) {
  const told = new Set();
  let allowance = MOST_CHECKED;
  return {
    /** @param {Response} response */
    note({req, statusCode}) {
      if (allowance-- <= 0 || statusCode >= 300) return;
      const served = describe(req);
      const [method, path, base, pattern] = served;
      const key = `${method} ${pattern ? base + pattern : path}`;
      if (told.size === MOST_KEPT) told.clear();
      if (told.has(key)) return;
      told.add(key);
      send({served});
      allowance -= pattern ? 0 : COST_OF_A_PATH;
    },
    allowMore: () => void (allowance = MOST_CHECKED),
  };
}

/** Gives a function that has `work` run after this callback and its microtasks. It only resolves a
 * promise, which is safe to do in a capture. @param {() => void} work */
function afterCallback(work) {
  const safeWork = guarded(work);
  /** @type {(value?: unknown) => void} */
  let wake;
  (async () => {
    for (;;) {
      await new Promise((resolve) => (wake = resolve));
      nextTick(safeWork);
    }
  })();
  return () => wake();
}

module.exports = {trackRequests};

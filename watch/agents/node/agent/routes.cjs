// What frameworks know of a request's route. It only reads their objects.
'use strict';

const NEXT_JS = Symbol.for('NextInternalRequestMeta');

/** @typedef {{handle: any, route?: Route, params?: object, rawPath?: unknown}} Layer Of
 * Express's router. Newer ones keep their pattern, and older ones the values that last matched it. */
/** @typedef {{stack: Layer[], path: unknown}} Route */

/** Every layer of an Express app, with the layers that it is mounted under.
 * @param {any} app @returns {Generator<[Layer, Layer[]]>} */
function layersOf(app) {
  /** @param {Layer[]} stack @param {Layer[]} mounts @returns {Generator<[Layer, Layer[]]>} */
  function* within(stack, mounts) {
    for (const layer of stack) {
      yield [layer, mounts];
      yield* within(layer.route?.stack ?? layer.handle?.stack ?? [], [...mounts, layer]);
    }
  }
  return within((app?._router ?? app?.router)?.stack ?? [], []);
}

/** @template T @param {(key: any, app: any) => T} find @returns {typeof find} */
function remembered(find) {
  const known = new WeakMap();
  return (key, app) => (known.has(key) ? known : known.set(key, find(key, app))).get(key);
}

const mountsOf = remembered(
  (route, app) => [...layersOf(app)].find(([layer]) => layer.route === route)?.[1] ?? [],
);

// Closures of one wrapper look alike on a stack, so such a handler says nothing of its route.
const isOwnCode = remembered(
  (handle, app) =>
    [...layersOf(app)].filter(([layer]) => `${layer.handle}` === `${handle}`).length === 1,
);

/** The functions that only this request's route runs. @param {any} request @returns {Function[]} */
const handlersOf = ({route, app}) =>
  (route?.stack ?? [])
    .map((/** @type {Layer} */ {handle}) => handle)
    .filter((/** @type {Function} */ each) => isOwnCode(each, app));

/** @param {string} path @param {(object | undefined)[]} params */
function withNames(path, params) {
  const named = params.flatMap((each) => Object.entries(each ?? {}));
  const nameOf = (/** @type {string} */ part) => named.find(([, value]) => value === part)?.[0];
  return path
    .split('/')
    .map((part) => (nameOf(part) ? `:${nameOf(part)}` : part))
    .join('/');
}

/** As a Request of watch/records.h. The query never leaves the process. @param {any} request */
function describe(request) {
  const {method, url, originalUrl = url, baseUrl = '', route, app, params} = request;
  const mounts = route ? mountsOf(route, app) : [];
  const values = [params, ...mounts.map((layer) => layer.params)];
  const path = `${originalUrl}`.split('?', 1)[0];
  const pattern = route?.path ?? request[NEXT_JS]?.match?.definition?.pathname;
  const prefixes = mounts.map((layer) => layer.rawPath);
  if (route && !app?.parent && [...prefixes, pattern].every((each) => typeof each === 'string'))
    return [`${method}`, path, prefixes.join('/'), pattern];
  const hasLeftItsRouter = mounts.length > 0 && !baseUrl; // as on its way to an error handler
  return typeof pattern === 'string' && !hasLeftItsRouter
    ? [`${method}`, path, withNames(`${baseUrl}`, values.slice(1)), pattern]
    : [`${method}`, withNames(path, values), '', ''];
}

module.exports = {describe, handlersOf};

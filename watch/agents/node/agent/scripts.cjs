// Tells looplab of code that was compiled in memory.
'use strict';

const {OPTIONS, onRead, stringify} = require('./shared.cjs');

/** Gives a function that tells looplab of a script that it cannot simply read from disk.
 * @param {import('./shared.cjs').Send} send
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

module.exports = {describeScripts};

// From a place in the code that runs to the place that its author wrote, and whose code that is.
'use strict';

const {readFile} = require('node:fs/promises');
const {SourceMap} = require('node:module');
const {dirname, resolve} = require('node:path');
const {fileURLToPath, pathToFileURL} = require('node:url');

/**
 * @typedef {object} Place
 * @property {'user' | 'package' | 'node' | 'engine' | 'looplab'} origin
 * @property {string} file A path, or a name such as node:fs.
 * @property {number} line
 * @property {string} library Such as bcryptjs or node:crypto.
 *
 * @typedef {{code?: string, map?: import('node:module').SourceMapPayload}} Loaded
 * @typedef {{lines: string[], map?: SourceMap, mapDirectory: string}} Script
 */

/** @param {string} url */
const pathOf = (url) => (url.startsWith('file:///') ? fileURLToPath(url) : url);

/** @param {string} file */
const textOf = (file) => readFile(file, 'utf8').catch(() => '');

/** @param {string} text */
const linesOf = (text) => text.split(/\r\n|[\r\n\u2028\u2029]/);

/** @param {string} file @param {number} line @returns {Place} */
function placeIn(file, line) {
  const [, ofNode] = file.match(/^node:(?:internal\/|_)?([a-z_0-9]+)/) ?? [];
  const [, ofPackage] = file.match(/.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/) ?? [];
  if (ofNode) return {origin: 'node', file, line, library: `node:${ofNode}`};
  if (ofPackage) return {origin: 'package', file, line, library: ofPackage};
  const origin = dirname(file) === __dirname ? 'looplab' : file.startsWith('/') ? 'user' : 'engine';
  return {origin, file: origin === 'engine' ? '' : file, line, library: ''};
}

class Sources {
  /** @type {Map<string, Promise<Script>>} */ #scripts = new Map();
  /** @type {Map<string, Promise<string[]>>} */ #originals = new Map();

  /** @param {(file: string, url: string) => Promise<Loaded | undefined>} askMainThread */
  constructor(askMainThread) {
    this.askMainThread = askMainThread;
  }

  /** @param {string} url @returns {Promise<Script>} */
  async #load(url) {
    const file = pathOf(url);
    const loaded = /\.[cm]?js$/.test(file) ? {} : await this.askMainThread(file, url);
    const lines = linesOf(loaded?.code ?? (await textOf(file)));
    const link = lines
      .findLast((line) => line.startsWith('//# sourceMappingURL='))
      ?.slice(21)
      .trim();
    try {
      const mapFile =
        !link || link.startsWith('data:') ? '' : fileURLToPath(new URL(link, pathToFileURL(file)));
      const json = mapFile
        ? await textOf(mapFile)
        : Buffer.from(link?.split(',')[1] ?? '', 'base64');
      const map = new SourceMap(loaded?.map ?? JSON.parse(String(json)));
      const root = loaded?.map ? '' : map.payload.sourceRoot;
      return {lines, map, mapDirectory: resolve(dirname(mapFile || file), root ?? '')};
    } catch {
      return {lines, mapDirectory: ''}; // no map, or none that can be used
    }
  }

  /** @param {string} url */
  #script(url) {
    const script = this.#scripts.get(url) ?? this.#load(url);
    this.#scripts.set(url, script);
    return script;
  }

  /** The next closing brace that is indented no further than a function's start, in the code that runs.
   * @param {import('node:inspector').Runtime.CallFrame} start */
  async lastLineOf({url, lineNumber, columnNumber}) {
    const {lines} = await this.#script(url);
    if (lineNumber === 0 && columnNumber === 0) return lines.length; // the top level
    const indent = lines[lineNumber]?.search(/\S/) ?? 0;
    const end = lines.findIndex(
      (text, i) => i > lineNumber && /^\s*}[^{]*$/.test(text) && text.indexOf('}') <= indent,
    );
    return end < 0 ? lines.length : end + 1;
  }

  /** Without a column, the line's first word is meant.
   * @param {string} url @param {number} line @param {number} [column] @returns {Promise<Place>} */
  async locate(url, line, column) {
    const place = placeIn(pathOf(url), line);
    if (place.origin !== 'user') return place;
    const {lines, map, mapDirectory} = await this.#script(url);
    const entry = map?.findEntry(
      line - 1,
      column ? column - 1 : (lines[line - 1]?.search(/\S/) ?? 0),
    );
    if (!entry || !('originalSource' in entry) || !entry.originalSource) return place;
    const source = pathOf(entry.originalSource.replace(/^webpack:\/\/[^/]*\//, '../'));
    return placeIn(resolve(mapDirectory, source), entry.originalLine + 1);
  }

  /** @param {string} file @returns {Promise<string[]>} */
  linesOf(file) {
    const lines = this.#originals.get(file) ?? textOf(file).then(linesOf);
    this.#originals.set(file, lines);
    return lines;
  }
}

exports.Sources = Sources;
exports.pathOf = pathOf;

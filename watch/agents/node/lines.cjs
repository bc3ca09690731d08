// Which lines of a function spent its time. A profile names only the function.
'use strict';

const {pathOf} = require('./sources.cjs');

const LONGEST_FUNCTION = 300; // lines
const RUNS_A_REGEX = /^(test|exec|match|search|replace|\[Symbol\.(match|search|replace|split))/;

/**
 * @typedef {import('./blame.cjs').Frame} Frame
 * @typedef {import('./blame.cjs').Work} Work
 * @typedef {import('./interrupts.cjs').Site} Site
 * @typedef {import('./recorder.cjs').Capture} Capture
 * @typedef {import('./sources.cjs').Sources} Sources
 * @typedef {{line: number, column?: number, isInRegex: boolean, weight: number}} Hit In the code that runs.
 * @typedef {{file: string, line: number, text: string, isInRegex: boolean, share: number}} Line
 */

/** @param {Site} site @param {Frame} frame */
const isIn = (site, {node: {callFrame}}) =>
  site.functionLine === callFrame.lineNumber + 1 && pathOf(site.url) === pathOf(callFrame.url);

/** Where captures found the owner while it was in the callee, or in no other script.
 * @param {Work} work @param {Capture[]} captures @returns {Hit[]} */
function capturedHits({owner, callee}, captures) {
  return captures.flatMap(({stack, ms}) => {
    const sites = stack.filter(({url}) => url !== '' && !url.startsWith(__dirname));
    const at = sites.findIndex((site) => isIn(site, owner));
    const isInCallee =
      callee && callee.origin !== 'engine' ? at > 0 && isIn(sites[at - 1], callee) : at === 0;
    if (!isInCallee) return [];
    const isInRegex = stack.some(
      ({url, name}, i) => !url && RUNS_A_REGEX.test(name) && stack[i + 1] === sites[0],
    );
    return [{line: sites[at].line, column: sites[at].column, isInRegex, weight: ms}];
  });
}

/** The profiler's own count by line, with a column from a capture in case the code is minified.
 * @param {Frame} owner @param {Hit[]} captured @param {Sources} sources @returns {Promise<Hit[]>} */
async function sampledHits({node: {positionTicks = [], callFrame}}, captured, sources) {
  const [first, last] = [callFrame.lineNumber + 1, await sources.lastLineOf(callFrame)];
  /** @param {number} line */
  const isOwn = (line) =>
    (line >= first && line <= last) || captured.some((hit) => hit.line === line);
  return positionTicks.map(({line: counted, ticks}) => {
    // Node 20 also counts here the lines of inlined functions, which may be of another file.
    const line = isOwn(counted) ? counted : (captured.at(captured.length / 2)?.line ?? first);
    const onLine = captured.filter((hit) => hit.line === line);
    return {
      line,
      column:
        onLine.at(onLine.length / 2)?.column ??
        (line === first ? callFrame.columnNumber + 1 : undefined),
      isInRegex: 2 * onLine.filter((hit) => hit.isInRegex).length > onLine.length,
      weight: ticks,
    };
  });
}

/** @param {Hit[]} hits @param {Frame} owner @param {Sources} sources @returns {Promise<Line[]>} */
function inSource(hits, owner, sources) {
  const total = hits.reduce((sum, {weight}) => sum + weight, 0);
  return Promise.all(
    hits.map(async ({line: runningLine, column, isInRegex, weight}) => {
      const {file, line} = await sources.locate(owner.node.callFrame.url, runningLine, column);
      const text = (await sources.linesOf(file))[line - 1] ?? '';
      return {file, line, text, isInRegex, share: weight / total};
    }),
  );
}

/** For a call that no capture caught: a line that makes it, and on which a capture found the
 * function, or else the first that makes it.
 * @param {Work} work @param {Capture[]} captures @param {Sources} sources @returns {Promise<Line>} */
async function searchForCall({owner, callee}, captures, sources) {
  const name = callee?.name === 'syncBufferWrapper' ? 'Sync' : callee?.name.split('.').at(-1);
  /** @param {string} text */
  const makesCall = (text) => text.includes(`${name}(`) && !/^\s*(\/\/|\/?\*)/.test(text);
  const hits = captures
    .flatMap(({stack}) => stack.filter((site) => isIn(site, owner)))
    .map(({line, column}) => ({line, column, isInRegex: false, weight: 1}));
  const seen = (await inSource(hits, owner, sources)).filter(({text}) => makesCall(text));
  if (seen.length > 0) return {...seen[Math.floor(seen.length / 2)], share: 1};

  const texts = await sources.linesOf(owner.file);
  const found = texts.slice(owner.line - 1, owner.line + LONGEST_FUNCTION).findIndex(makesCall);
  const line = owner.line + Math.max(found, 0);
  return {file: owner.file, line, text: texts[line - 1] ?? '', isInRegex: false, share: 1};
}

/** @param {Work} work @param {Capture[]} captures @param {Sources} sources
 * @returns {Promise<Line[]>} */
async function findLines(work, captures, sources) {
  const {owner, callee} = work;
  const whole = {file: owner.file, line: owner.line, text: '', isInRegex: false, share: 1};
  if (owner.origin !== 'user') return [whole];

  // After native code, a capture finds the function wherever it has got to by then.
  const isNative = callee?.origin === 'engine' && callee.name !== 'RegExp';
  if (isNative) return [await searchForCall(work, [], sources)];

  const captured = capturedHits(work, captures);
  const hits = callee ? captured : await sampledHits(owner, captured, sources);
  return hits.length > 0
    ? inSource(hits, owner, sources)
    : [await searchForCall(work, captures, sources)];
}

module.exports = {findLines};

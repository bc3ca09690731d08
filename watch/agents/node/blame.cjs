// Shares a stall out among the lines that spent it.
'use strict';

const {relative} = require('node:path');

const {builtinCalledOn, kindOf} = require('./kinds.cjs');
const {findLines} = require('./lines.cjs');
const {settings} = require('./shared.cjs');

const SMALLEST_SHARE = 0.03;
const LONGEST_OVERHEAD_MS = 10;

/**
 * @typedef {import('./recorder.cjs').Node} Node
 * @typedef {import('./sources.cjs').Sources} Sources
 * @typedef {import('./sources.cjs').Place & {name: string, node: Node}} Frame
 *
 * @typedef {object} Stall
 * @property {number} lengthMs
 * @property {import('./recorder.cjs').Sample[]} samples
 * @property {import('./recorder.cjs').Capture[]} captures
 *
 * @typedef {object} Work The time spent under one stack.
 * @property {Frame[]} stack Innermost first.
 * @property {Frame} owner The frame that answers for it.
 * @property {Frame} [callee] What the owner called.
 * @property {number} ms
 * @property {number} collectingMs The part of that in garbage collection.
 */

/** @param {Node} node @param {Sources} sources @param {Map<Node, Frame[]>} known
 * @returns {Promise<Frame[]>} */
async function stackOf(node, sources, known) {
  if (!node.parent) return [];
  if (!known.has(node)) {
    const {functionName, url, lineNumber, columnNumber} = node.callFrame;
    const place = await sources.locate(url, lineNumber + 1, columnNumber + 1);
    const unnamed = lineNumber === 0 && columnNumber === 0 ? '(top level)' : '(anonymous)';
    // V8 names a regex by its pattern, which is source text.
    const name = functionName.replace(/^RegExp: .*/s, 'RegExp') || unnamed;
    known.set(node, [{...place, name, node}, ...(await stackOf(node.parent, sources, known))]);
  }
  return known.get(node) ?? [];
}

/** The innermost frame of the user's, or else the way into the innermost package.
 * @param {Frame[]} stack @returns {{owner: Frame, callee?: Frame}} */
function findOwner(stack) {
  const user = stack.findIndex(({origin}) => origin === 'user');
  if (user >= 0) {
    const called = stack.slice(0, user).filter(({origin}) => origin !== 'looplab');
    const callee = called.findLast(({origin}) => origin !== 'engine') ?? called.at(-1);
    return {owner: stack[user], callee};
  }
  const library = stack.find(({origin}) => origin === 'package')?.library;
  const entry = stack.findLast((frame) => frame.library === library);
  const name = stack[0].name === '(garbage collector)' ? stack[0].name : '(Node itself)';
  return {owner: entry ?? {...stack[0], name, origin: 'engine', file: '', line: 0, library: ''}};
}

/** Collection, queue handling and the like have no stack of their own. @param {Frame[]} stack */
const isOverhead = (stack) =>
  stack.some(({origin, file}) => origin === 'looplab' && file.endsWith('/interrupts.cjs')) ||
  stack.every(({origin, file}) => origin === 'engine' || file.endsWith('process/task_queues'));

/** Overhead goes to the code that ran just before it, unless there was next to none.
 * @param {Stall} stall @param {Map<Node, Frame[]>} stacks @returns {Work[]} */
function groupByStack(stall, stacks) {
  const samples = stall.samples
    .map(({node, ms}) => ({stack: stacks.get(node) ?? [], ms}))
    .filter(({stack}) => stack.length > 0);
  const codeMs = totalMs(samples.filter(({stack}) => !isOverhead(stack)));
  const isOnlyOverhead = codeMs < Math.max(LONGEST_OVERHEAD_MS, SMALLEST_SHARE * totalMs(samples));
  /** @type {Map<Frame[], Work>} */
  const works = new Map();
  let last;
  let sinceLastMs = 0;
  for (const {stack: own, ms} of samples) {
    const isCollecting = own[0].name === '(garbage collector)';
    if (!isOverhead(own)) [last, sinceLastMs] = [own, 0];
    else if (!isCollecting) sinceLastMs += ms;
    const stack = last && !isOnlyOverhead && sinceLastMs < LONGEST_OVERHEAD_MS ? last : own;
    const work = works.get(stack) ?? {stack, ...findOwner(stack), ms: 0, collectingMs: 0};
    works.set(stack, work);
    work.ms += ms;
    if (isCollecting) work.collectingMs += ms;
  }
  return [...works.values()];
}

/** @param {string} file */
const shown = (file) => (file.startsWith('/') ? relative(settings.directory, file) : file);

/** @param {Work} work @param {import('./lines.cjs').Line} line */
function nameCall({owner, callee}, {text, isInRegex}) {
  if (owner.origin !== 'user') return {call: '', library: owner.library};
  if (!callee) return {call: isInRegex ? 'RegExp' : builtinCalledOn(text), library: ''};
  // Some functions go by another name inside: zlib.gzipSync is syncBufferWrapper.
  const name = callee.name.split('.').at(-1) ?? '';
  const isRenamed = callee.origin === 'node' && !text.includes(name);
  const call = (isRenamed && text.match(/\w+Sync\b/)?.[0]) || name;
  return {call, library: ['require', 'structuredClone'].includes(call) ? '' : callee.library};
}

/** @param {{ms: number}[]} parts */
const totalMs = (parts) => parts.reduce((sum, {ms}) => sum + ms, 0);

/** Heaviest group first.
 * @template {{ms: number}} Part @param {Part[]} parts @param {(part: Part) => unknown} keyOf */
function groupBy(parts, keyOf) {
  /** @type {Map<unknown, Part[]>} */
  const groups = new Map();
  for (const part of parts) groups.get(keyOf(part))?.push(part) ?? groups.set(keyOf(part), [part]);
  return [...groups.values()].sort((one, other) => totalMs(other) - totalMs(one));
}

/** @param {Stall} stall @param {Work[]} works @param {Sources} sources */
async function findBlockers(stall, works, sources) {
  /** @type {(Work & import('./lines.cjs').Line & {call: string, library: string})[]} */
  const parts = [];
  for (const work of works) {
    for (const line of await findLines(work, stall.captures, sources)) {
      const [ms, collectingMs] = [line.share * work.ms, line.share * work.collectingMs];
      parts.push({...work, ...line, ...nameCall(work, line), ms, collectingMs});
    }
  }
  // A call is a blocker of its own. The rest of a function is one, placed at its busiest line.
  const groups = groupBy(
    parts,
    ({owner, call, line}) =>
      owner.library || [owner.file, owner.line, owner.name, call, call && line].join(),
  );
  const blockers = [];
  for (const group of groups.filter((each) => totalMs(each) > SMALLEST_SHARE * totalMs(parts))) {
    const [[main]] = groupBy(groupBy(group, ({line}) => line)[0], ({stack}) => stack);
    const collectingMs = group.reduce((sum, part) => sum + part.collectingMs, 0);
    blockers.push({
      function: main.owner.name,
      function_line: main.owner.line,
      file: shown(main.file),
      line: main.line,
      call: main.call,
      library: main.library,
      kind: await kindOf({...main, ms: totalMs(group), collectingMs}, stall, sources),
      blocked_ms: (totalMs(group) / totalMs(parts)) * stall.lengthMs,
    });
  }
  return blockers;
}

/** For a .cpuprofile. Each frame comes after its caller. @param {Stall} stall @param {Map<Node, Frame[]>} stacks */
function listSamples({samples}, stacks) {
  const nodes = [...stacks.keys()];
  const indexOf = new Map(nodes.map((node, index) => [node, index]));
  return {
    frames: [...stacks.values()].map(([{name, origin, file, line}, caller]) => ({
      ...(origin === 'looplab'
        ? {function: '(looplab)', file: '', line: 0}
        : {function: name, file: shown(file), line}),
      caller: caller && indexOf.get(caller.node),
    })),
    samples: samples
      .filter(({node}) => stacks.has(node))
      .map(({node, ms}) => [indexOf.get(node), ms]),
  };
}

/** @param {Stall} stall @param {Sources} sources @param {boolean} withSamples */
async function explain(stall, sources, withSamples) {
  /** @type {Map<Node, Frame[]>} */
  const stacks = new Map();
  for (const {node} of stall.samples) await stackOf(node, sources, stacks);
  const blockers = await findBlockers(stall, groupByStack(stall, stacks), sources);
  return {blockers, ...(withSamples && listSamples(stall, stacks))};
}

module.exports = {explain};

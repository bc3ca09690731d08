// What kind of blocking a piece of work is. looplab has advice for each of these names.
'use strict';

const {settings} = require('./shared.cjs');

/**
 * @typedef {import('./blame.cjs').Frame} Frame
 * @typedef {import('./blame.cjs').Stall} Stall
 */

/** V8 counts the time in these as their caller's own. @param {string} text A line of source. */
const builtinCalledOn = (text) =>
  text.match(/\b(JSON\.(parse|stringify)|structuredClone|Atomics\.wait)\b/)?.[0] ?? '';

/** The first whose pattern matches a frame beneath the owner.
 * @type {[kind: string, fileAndName: RegExp][]} */
const BY_FRAME = [
  ['require', /^node:internal\/modules\//],
  ['bcryptjs', /\/node_modules\/bcryptjs\//],
  ['hash', /^node:internal\/crypto\/(pbkdf2|scrypt)|\/node_modules\/bcrypt\//],
  ['zlib', /^node:zlib /],
  ['child process', /^node:child_process \w+Sync$/],
  ['file', /^node:fs \w+Sync$/],
  ['regex', /^ RegExp$/],
];

/** Whether a good part of the stall went by in callbacks too short to be caught twice.
 * @param {Stall} stall */
function isInShortPieces({captures}) {
  const changes = captures.filter((each, i) => i > 0 && each.callback !== captures[i - 1].callback);
  return changes.length >= 2 && changes.length > captures.length / 2;
}

/** @param {Stall} stall */
function isManyShortRequests({captures, lengthMs}) {
  const requests = captures.at(-1)?.requests ?? 0;
  return requests >= 3 && lengthMs / requests < settings.thresholdMs;
}

/** @param {Frame} frame @param {import('./sources.cjs').Sources} sources */
async function busiestLineOf({node, file}, sources) {
  const [busiest] = (node.positionTicks ?? []).toSorted((one, other) => other.ticks - one.ticks);
  return busiest ? ((await sources.linesOf(file))[busiest.line - 1] ?? '') : '';
}

/** @param {import('./blame.cjs').Work & {call: string}} work @param {Stall} stall
 * @param {import('./sources.cjs').Sources} sources */
async function kindOf({stack, owner, call, ms, collectingMs}, stall, sources) {
  const beneath = stack.slice(0, owner.origin === 'user' ? stack.indexOf(owner) : undefined);
  const [known] =
    BY_FRAME.find(([, pattern]) =>
      beneath.some(({file, name}) => pattern.test(`${file} ${name}`)),
    ) ?? [];
  if (known) return known;
  if (call === 'RegExp') return 'regex';

  // A framework's res.json, or its body parser, is the same work as the user's own call.
  const isInPackage = stack[0].origin === 'package';
  const builtin = builtinCalledOn(isInPackage ? await busiestLineOf(stack[0], sources) : call);
  if (builtin) return builtin;
  if (collectingMs > ms / 5) return 'garbage collection';
  if (isManyShortRequests(stall)) return 'many requests';
  const isFromQueue =
    stack.at(-1)?.origin === 'user' || stack.some(({file}) => file.endsWith('process/task_queues'));
  if (isFromQueue && isInShortPieces(stall)) return 'starvation';
  return stack[0].origin === 'user' ? 'loop' : '';
}

module.exports = {builtinCalledOn, kindOf};

// Real Node is the judge. PUZZLES=5000 tries more programs than the default.

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {NODES, looplab, run, scratchDirectory} from '../support/program.js';

// A machine that pauses for 50 ms reorders timers, on either side. A fault shows every time.
const ATTEMPTS = 3;

/** Runs one lesson here and on Node, and checks that it has `count` orders, Node's among them. */
async function compareWithNode(t, args, count, nodes = NODES, attempt = 1) {
  const here = JSON.parse((await looplab(['lesson', ...args, '--json'])).stdout);
  const file = join(scratchDirectory(t), here.javascript.match(/lesson\.[cm]js/)[0]);
  writeFileSync(file, here.javascript);
  const orders = (here.tally ?? [here]).map(({order}) => order.join());
  try {
    assert.equal(orders.length, count, `${args.join(' ')} gave ${orders.join(' or ')}`);
    for (const node of nodes) {
      const order = (await run(node, [file])).stdout.trimEnd().replaceAll('\n', ',');
      assert.ok(orders.includes(order), `${args.join(' ')}: ${node} gave ${order}, not ${orders}`);
    }
    return {...here, orders};
  } catch (error) {
    if (attempt === ATTEMPTS) throw error;
    t.diagnostic(`trying again: ${error.message}`);
    return compareWithNode(t, args, count, nodes, attempt + 1);
  }
}

function compareProgram(t, program, count) {
  const file = join(scratchDirectory(t), 'program.json');
  writeFileSync(file, JSON.stringify(program));
  return compareWithNode(t, [file, '--runs', count === 1 ? '5' : '30'], count);
}

const log = (text) => ({op: 'log', text});
const block = (ms) => ({op: 'block', ms});

test('the built-in lessons agree with Node', async (t) => {
  const names = (await looplab(['lesson'])).stdout
    .match(/^\S+/gm)
    .filter((name) => name !== 'random');
  assert.equal(names.length, 11);
  for (const name of names) await compareWithNode(t, [name], name === 'top-level-race' ? 2 : 1);
});

test('random programs have no race, and agree with Node', async (t) => {
  const count = Number(process.env.PUZZLES ?? 150);
  let everything = '';
  const lanes = [0, 1].map(async (lane) => {
    for (let seed = lane; seed < count; seed += 2) {
      const args = ['random', '--seed', seed, '--lines', 4 + (seed % 23), '--runs', 2].map(String);
      const {javascript} = await compareWithNode(t, args, 1, [NODES[lane % NODES.length]]);
      everything += javascript;
    }
  });
  await Promise.all(lanes);
  const features = `.cjs .mjs nextTick queueMicrotask Promise setImmediate setTimeout readFile
    closeHandle await chain block(150) 100); 200);`.split(/\s+/);
  assert.deepEqual(
    features.filter((feature) => !everything.includes(feature)),
    [],
  );
});

test('a timer that fell due during a long callback runs in the very next turn', async (t) => {
  const twoTurns = {op: 'chain', via: 'setImmediate', times: 2, steps: [log('two turns on')]};
  const steps = [
    {op: 'setTimeout', ms: 10, steps: [log('long'), block(50), twoTurns]},
    {op: 'setTimeout', ms: 35, steps: [log('overdue')]},
  ];
  assert.deepEqual((await compareProgram(t, {steps}, 1)).orders, ['long,overdue,two turns on']);
});

test("an order that differs between Node's versions is a race, and no other", async (t) => {
  for (const [entry, ops, count] of [
    ['commonjs', ['readFile', 'setImmediate'], 2],
    ['commonjs', ['readFile', 'close'], 2],
    ['module', ['setTimeout', 'setImmediate'], 2],
    ['commonjs', ['setImmediate', 'setTimeout'], 1],
  ]) {
    const steps = [...ops.map((op) => ({op, steps: [log(op)]})), block(20)];
    await compareProgram(t, {entry, steps}, count);
  }
});

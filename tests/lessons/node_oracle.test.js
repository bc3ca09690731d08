// Real Node is the judge. PUZZLES=5000 tries more programs than the default.

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {looplab, run, scratchDirectory} from '../support/program.js';

/** Runs one lesson here and on Node, and checks that Node's order is one that was seen here. */
async function compareWithNode(directory, args) {
  const here = JSON.parse((await looplab(['lesson', ...args, '--json'])).stdout);
  const file = join(directory, here.javascript.match(/lesson\.[cm]js/)[0]);
  writeFileSync(file, here.javascript);
  const node = await run(process.execPath, [file]);
  assert.equal(node.status, 0, node.stderr);
  const orders = (here.tally ?? [here]).map(({order}) => order.join());
  const nodeOrder = node.stdout.trimEnd().split('\n').join();
  assert.ok(
    orders.includes(nodeOrder),
    `${args.join(' ')}: Node gave ${nodeOrder}, not ${orders.join(' or ')}`,
  );
  return {...here, orders};
}

test('the built-in lessons agree with Node', async (t) => {
  const names = (await looplab(['lesson'])).stdout
    .match(/^\S+/gm)
    .filter((name) => name !== 'random');
  assert.equal(names.length, 11);
  for (const name of names) {
    const {orders} = await compareWithNode(scratchDirectory(t), [name]);
    assert.equal(orders.length, name === 'top-level-race' ? 2 : 1, name);
  }
});

test('random programs have no race, and agree with Node', async (t) => {
  const count = Number(process.env.PUZZLES ?? 300);
  let everything = '';
  const lanes = [0, 1].map(async (lane) => {
    const directory = scratchDirectory(t);
    for (let seed = lane; seed < count; seed += 2) {
      const args = ['random', '--seed', seed, '--lines', 4 + (seed % 23), '--runs', 4].map(String);
      const {orders, javascript} = await compareWithNode(directory, args);
      assert.equal(orders.length, 1, `seed ${seed} has a race`);
      everything += javascript;
    }
  });
  await Promise.all(lanes);
  const features = [
    '.cjs',
    '.mjs',
    'nextTick',
    'queueMicrotask',
    'Promise',
    'setImmediate',
    'setTimeout',
    'readFile',
    'closeHandle',
    'await',
    'chain',
  ];
  assert.deepEqual(
    features.filter((feature) => !everything.includes(feature)),
    [],
  );
});

const skip =
  parseInt(process.versions.node) > 20 && 'newer Nodes differ, as docs/event-loop.md says';

test('a read takes several turns, and a module starts in the poll phase', {skip}, async (t) => {
  const directory = scratchDirectory(t);
  const callback = (op) => ({op, steps: [{op: 'log', text: op}]});
  for (const [entry, first, second] of [
    ['commonjs', 'readFile', 'setImmediate'],
    ['commonjs', 'readFile', 'close'],
    ['commonjs', 'setImmediate', 'setTimeout'],
    ['module', 'setTimeout', 'setImmediate'],
  ]) {
    const file = join(directory, 'program.json');
    writeFileSync(
      file,
      JSON.stringify({entry, steps: [callback(first), callback(second), {op: 'block', ms: 20}]}),
    );
    assert.deepEqual((await compareWithNode(directory, [file, '--runs', '5'])).orders, [
      `${second},${first}`,
    ]);
  }
});

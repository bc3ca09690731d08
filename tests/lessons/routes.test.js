import assert from 'node:assert/strict';
import {test} from 'node:test';

import {Client, ask, post, request} from '../support/client.js';
import {holdJobs} from '../support/held_jobs.js';
import {until, withServer} from '../support/program.js';

const log = (text) => ({op: 'log', text});
const runProgram = (server, steps) => post(server, '/lessons', JSON.stringify({steps}));

test('the built-in lessons give the orders that they teach', (t) =>
  withServer(t, [], async (server) => {
    const lesson = async (name) => (await ask(server, `/lessons/${name}`)).json;
    assert.equal((await ask(server, '/lessons')).json.lessons.length, 11);
    assert.equal((await lesson('puzzle')).order.join(''), 'FGDBEHCA');
    assert.deepEqual((await lesson('module-entry')).order, [
      'start',
      'end',
      'promise',
      'tick',
      'timer',
    ]);
    assert.deepEqual((await lesson('giving-way')).order, ['5 ms timer', 'chain ends']);
    assert.ok((await lesson('late-timer')).events.at(-1).at_ms >= 1000);
    assert.deepEqual(
      (await lesson('phases')).events.map(({phase, queue}) => `${phase} ${queue}`),
      ['timers', 'poll', 'check', 'close'].flatMap((phase) =>
        ['callback', 'tick', 'microtask'].map((queue) => `${phase} ${queue}`),
      ),
    );
    assert.equal((await ask(server, '/lessons/nope')).status, 404);
  }));

test('a guess is judged, a puzzle is kept by its seed, and JavaScript is never run', (t) =>
  withServer(t, [], async (server) => {
    const puzzle = (await ask(server, '/lessons/random?seed=7')).json;
    const guess = puzzle.order.join('+').toLowerCase();
    assert.deepEqual((await ask(server, `/lessons/random?seed=7&guess=${guess}`)).json.verdict, {
      is_right: true,
      is_readable: true,
      lines_right: puzzle.order.length,
      message: 'Your guess is right.',
    });
    assert.equal((await ask(server, '/lessons/puzzle?guess=F,G,B')).json.verdict.lines_right, 2);
    assert.equal((await ask(server, '/lessons/puzzle?seed=7')).status, 400);
    assert.equal((await post(server, '/lessons', 'console.log(1)')).status, 400);
    assert.equal((await ask(server, '/lessons/eslint.config.js')).status, 404);
  }));

test('a malformed or oversized program gets the path of the bad step', (t) =>
  withServer(t, [], async (server) => {
    const chain = {op: 'chain', via: 'nextTick', times: 600_000};
    for (const [steps, cause] of [
      [
        [log('a'), {op: 'promise', steps: [{op: 'await'}]}],
        /^steps\[1\]\.steps\[0\]: 'await' must stand/,
      ],
      [[{op: 'log'}], /^steps\[0\]: needs 'text'/],
      [[{op: 'setTimeout', ms: -1}], /^steps\[0\]: needs 'ms'/],
      [[{op: 'setImmediate', step: []}], /^steps\[0\]: unknown field "step"/],
      [[{...chain, via: 'promise'}], /^steps\[0\]: 'via'/],
      [[7], /^steps\[0\]: must be a JSON object/],
      [[chain, chain], /^steps\[1\]: .*1,000,000 callbacks/],
      [Array(10_001).fill(log('a')), /^steps\[10000\]: .*10,000 steps/],
    ]) {
      const {status, json} = await runProgram(server, steps);
      assert.equal(status, 400);
      assert.match(json.error, cause);
    }
    assert.equal((await post(server, '/lessons', '{"steps": [')).json.offset, 11);
    assert.equal(
      (await runProgram(server, Array(10_000).fill(log('a')))).json.order.length,
      10_000,
    );
  }));

test('lessons are bounded in number and time, and never stall the server', (t) =>
  withServer(t, ['--max-lessons', '2'], async (server) => {
    const isFull = async () => (await ask(server, '/lessons/puzzle')).status === 503;
    const endless = async (op) => {
      const body = JSON.stringify({steps: [{op, ms: 1e9}]});
      const client = (await Client.open(server)).send(request('/lessons', {method: 'POST', body}));
      await ask(server, '/stalls'); // by its answer, the lesson has been read
      return client;
    };
    const [blocking, waiting] = [await endless('block'), await endless('setTimeout')];
    assert.ok(await isFull());
    waiting.close();
    await until(async () => !(await isFull()));
    assert.equal(blocking.received.length, 0, 'the place came from the client that left');

    assert.match((await blocking.reply()).json.error, /limit of 5 s/);
    const {stalls} = (await ask(server, '/stalls')).json;
    assert.deepEqual(
      stalls.filter(({route}) => route?.startsWith('/lessons')),
      [],
    );
    blocking.close();
  }));

test('a lesson whose read is stuck in a full shared pool says so', (t) =>
  withServer(t, [], async (server) => {
    const held = await holdJobs(server, 'pool', 4);
    const {status, json} = await ask(server, '/lessons/inside-io');
    assert.equal(status, 503);
    assert.match(json.error, /shared pool/);
    held.forEach((client) => client.close());
  }));

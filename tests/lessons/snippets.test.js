// `looplab lesson FILE.js`: the learner's own JavaScript, on their own Node.

import assert from 'node:assert/strict';
import {mkdirSync, readFileSync, readdirSync, writeFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {test} from 'node:test';

import {NODES, looplab, run, scratchDirectory} from '../support/program.js';

function saved(t, name, text) {
  const file = join(scratchDirectory(t), name);
  writeFileSync(file, text);
  return file;
}

const snippets = readFileSync('tests/lessons/snippets.txt', 'utf8').split(/^== /m).slice(1);

for (const node of NODES) {
  test(`each snippet prints as on plain ${node}, from the line, phase and queue marked`, async (t) => {
    const env = {...process.env, PATH: dirname(resolve(node))};
    for (const snippet of snippets) {
      const [name, ...lines] = snippet.split('\n');
      await t.test(name, async (t) => {
        const file = saved(t, name, lines.join('\n'));
        const [plain, lesson] = await Promise.all([
          run(node, [file]),
          looplab(['lesson', file, '--json'], {env}),
        ]);
        assert.equal(lesson.status, 0, lesson.stderr);
        const {order, events} = JSON.parse(lesson.stdout);
        assert.deepEqual(order, plain.stdout.trimEnd().split('\n'));
        for (const {text, line, phase, queue} of events) {
          assert.equal(`${text}: ${phase} ${queue}`, `${text}: ${lines[line - 1].split('// ')[1]}`);
        }
      });
    }
  });
}

const THREE_QUEUES = `setImmediate(() => console.log('c'));
Promise.resolve().then(() => console.log('b'));
process.nextTick(() => console.log('a'));
`;

test('it shows the rule for each line, judges a guess and tallies runs', async (t) => {
  const file = saved(t, 'my snippet.js', `\ufeff${THREE_QUEUES.replaceAll('\n', '\r\n')}`);
  const right = await looplab(['lesson', file, '--guess', 'A B C', '--runs', '3']);
  assert.equal(right.status, 0, right.stderr);
  assert.match(right.stdout, /^ +2 +2 .* entry +microtask +b$/m);
  assert.match(right.stdout, /^ +2 +All ticks run before any microtask/m);
  assert.match(right.stdout, /3 runs on Node: the same order each time/);

  const wrong = await looplab(['lesson', file, '--guess', 'b,a,c']);
  assert.equal(wrong.status, 1);
  assert.match(wrong.stdout, /Printed line 1 is 'a', not 'b'/);
});

test("a module's top level is running code, and an await that never ends is a failure", async (t) => {
  const code = `queueMicrotask(() => console.log('b'));\nconsole.log('a');\nawait null;`;
  const {stdout} = await looplab([
    'lesson',
    saved(t, 'a.mjs', code),
    '--guess',
    'b -> a',
    '--json',
  ]);
  assert.match(JSON.parse(stdout).verdict.message, /at the top level.*Running code ends before/);
  const stuck = await looplab(['lesson', saved(t, 'b.mjs', 'await new Promise(() => {});')]);
  assert.match(stuck.stderr, /top-level await was still unsettled/);
});

test('a guess that is right only sometimes is not called wrong', async (t) => {
  const file = saved(
    t,
    'race.js',
    `const fs = require('node:fs');
    fs.appendFileSync(__filename + '.runs', '.');
    const isThird = fs.statSync(__filename + '.runs').size === 3;
    for (const line of isThird ? 'ba' : 'ab') console.log(line);`,
  );
  const {status, stdout} = await looplab(['lesson', file, '--guess', 'b,a']);
  assert.equal(status, 0);
  assert.match(stdout, /a race[^]*right, some of the time/);
});

// Each can print two orders, though one machine may all but always print the same.
const RACES = {
  'timer or immediate': `setTimeout(() => console.log('a'));
    setImmediate(() => console.log('b'));
    console.log('end');`,
  'close timers': `console.log('start');
    setTimeout(() => console.log('a'), 2);
    Promise.resolve().then(() => setTimeout(() => console.log('b'), 0));`,
  'awaited timer, later on': `const {setTimeout: sleep} = require('node:timers/promises');
    sleep(20).then(() => setImmediate(() => {
      sleep(1).then(() => console.log('a'));
      setImmediate(() => console.log('b'));
    }));`,
};

for (const node of NODES) {
  test(`the orders of a race are all found, and are those of plain ${node}`, async (t) => {
    const env = {...process.env, PATH: dirname(resolve(node))};
    for (const [name, code] of Object.entries(RACES)) {
      const file = saved(t, 'race.cjs', code);
      const {tally} = JSON.parse((await looplab(['lesson', file, '--json'], {env})).stdout);
      const orders = tally?.map(({order}) => `${order.join('\n')}\n`);
      assert.equal(orders?.length, 2, name);
      for (let i = 0; i < 15; i++) assert.ok(orders.includes((await run(node, [file])).stdout));
    }
  });
}

test('timers that are a millisecond apart on paper can print as they would on paper', async (t) => {
  const code = `setTimeout(() => setTimeout(console.log, 20, 'a'), 20); setTimeout(console.log, 41, 'b');`;
  assert.equal((await looplab(['lesson', saved(t, 'a.js', code), '--guess', 'a,b'])).status, 0);
});

test('an order that the rules forbid is never found', async (t) => {
  const both = `setTimeout(() => console.log('timer')); setImmediate(() => console.log('immediate'));`;
  for (const code of [
    `require('node:fs').readFile(__filename, () => { ${both} });`,
    `${both} for (const end = Date.now() + 3; Date.now() < end; );`,
    `${both} require('node:child_process').execSync('sleep 0.002');`,
    `for (const ms of [0, 1, 2, 2]) setTimeout(console.log, ms, Math.max(ms, 1));`,
  ]) {
    const {stdout} = await looplab(['lesson', saved(t, 'a.cjs', code), '--runs', '3']);
    assert.match(stdout, /3 runs on Node: the same order each time/);
  }
});

test('an order that only the timing of I/O forbids is not called wrong', async (t) => {
  const code = `const {pbkdf2} = require('node:crypto');
    pbkdf2('', '', 1, 8, 'sha256', () => console.log('Quick.'));
    pbkdf2('', '', 3e5, 8, 'sha256', () => console.log('slow'));`;
  const judge = async (guess) =>
    (await looplab(['lesson', saved(t, 'a.js', code), '--guess', guess])).stdout;
  assert.match(await judge('slow, quick'), /No run printed your order, but I\/O/);
  assert.match(await judge('quick, slow'), /Your guess is right/);
});

test('the rule that is given is the reason', async (t) => {
  const timers = (...delays) =>
    delays.map((ms, i) => `setTimeout(console.log, ${ms}, ${i});`).join('');
  for (const [name, code, rule] of [
    ['a.js', timers(200, 10), /run as they fall due/],
    ['a.js', timers(0, 1), /in the order in which they were set/],
    ['a.js', 'console.log(1); new Promise(() => console.log(2));', /new Promise runs at once/],
    [
      'a.mjs',
      'process.nextTick(console.log, 2); queueMicrotask(() => console.log(1));',
      /module's entry is itself a microtask/,
    ],
  ]) {
    const {stdout} = await looplab(['lesson', saved(t, name, code), '--json']);
    const {events, is_module} = JSON.parse(stdout);
    assert.match(events[1].rule, rule);
    assert.equal(is_module, name === 'a.mjs');
  }
  const {stdout} = await looplab(['lesson', 'inside-io', '--json', '--guess', 'timer,immediate']);
  const {events, verdict} = JSON.parse(stdout);
  for (const text of [events[0].rule, verdict.message])
    assert.match(text, /queued in the poll phase/);
});

test("a handout has none of the teacher's paths", async (t) => {
  const code = `console.log(new Error('oops'), process.argv[1], new URL('..', import.meta.url).pathname);
    console.log('at 3/4 speed');`;
  const file = join(scratchDirectory(t), 'my class', 'a.mjs');
  mkdirSync(dirname(file));
  writeFileSync(file, code);
  await looplab(['lesson', file, '--html', `${file}.html`]);
  const page = readFileSync(`${file}.html`, 'utf8');
  assert.match(page, /at \.\/a\.mjs:1:13/);
  assert.match(page, /"at 3\/4 speed"/);
  assert.doesNotMatch(page, /looplab-test-/);
});

test('each way to fail names its cause, and leaves no file behind', {concurrency: true}, (t) => {
  const failures = [
    [
      `console.log('first');\nsetTimeout(() => null.x);`,
      /threw an exception[^]*bad.js:2[^]*TypeError/,
    ],
    [`console.log('first');\nPromise.reject(new Error('no'));`, /rejected promise[^]*Error: no/],
    ['let a = ;', /has a syntax error[^]*bad.js:1[^]*Unexpected token/],
    [`console.log('first');\nfor (;;);`, /still running after 10 s.*endless loop/],
    [`for (;;) console.log('first');`, /more than 10,000 lines/],
    [Buffer.from('\ufeff1', 'utf16le'), /UTF-16/],
    ['1', /no node on the PATH/, {PATH: '/nowhere'}],
  ];
  const checks = failures.map(([code, cause, environment]) =>
    t.test(cause.source, async (t) => {
      const env = {...process.env, TMPDIR: scratchDirectory(t), ...environment};
      const {status, stdout, stderr} = await looplab(['lesson', saved(t, 'bad.js', code)], {env});
      assert.equal(status, 2);
      assert.match(stderr, cause);
      assert.equal(/callback +first/.test(stdout), code.includes('first'));
      assert.deepEqual(readdirSync(env.TMPDIR), []);
    }),
  );
  return Promise.all(checks);
});

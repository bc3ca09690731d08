import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {LOOPLAB, looplab, run, scratchDirectory} from '../support/program.js';

const lesson = (...args) => looplab(['lesson', ...args]);
const unwrapped = (text) => text.replaceAll('\n', ' ');

test('a lesson shows the JavaScript, then each line with its phase and queue, then why', async () => {
  const {status, stdout} = await lesson('priorities');
  assert.equal(status, 0);
  assert.match(
    stdout,
    /process\.nextTick[^]*ms +entry +tick +tick\n[^]*ms +timers +callback +timer\n[^]*The file runs/,
  );
});

test('a right guess exits with 0, and a wrong one with 1 and the first wrong place', async () => {
  for (const guess of [
    'F, G, D, B, E, H, C, A',
    'f,g,d,b,e,h,c,a',
    'F G D B E H C A',
    'fgdbehca',
    'F; G; D; B; E; H; C; A.',
    "['F', 'G', 'D', 'B', 'E', 'H', 'C', 'A']",
  ]) {
    assert.equal((await lesson('puzzle', '--guess', guess)).status, 0, guess);
  }
  assert.equal(
    (await lesson('between-timers', '--guess', 'timer  1,promise1 ;timer 2, promise 2.')).status,
    0,
  );
  for (const [guess, explanation] of [
    ['F,G,B', /Printed line 3 is 'D', not 'B'.*All ticks run before/],
    ['F,G,D,B,C', /Printed line 5 is 'E', not 'C'.*Once microtasks have begun/],
    ['F,G,D,B,E,H,A,C', /Printed line 7 is 'C', not 'A'.*queues are both empty/],
    ['F,G', /Printed line 3 is 'D', but your guess ends/],
    ['F,F', /You said 'F', which is not among/],
    ['F,G,D,B,E,H,C,A,Z', /goes on with 'Z'/],
  ]) {
    const {status, stdout} = await lesson('puzzle', '--guess', guess);
    assert.equal(status, 1);
    assert.match(unwrapped(stdout), explanation);
  }
});

test('a race shows as a race, and either order is a right guess', async () => {
  assert.match((await lesson('top-level-race', '--runs', '200')).stdout, /200 runs.*a race/);
  assert.match((await lesson('inside-io', '--runs', '50')).stdout, /50 x +immediate, timer/);
  for (const guess of ['timer,immediate', 'immediate,timer']) {
    assert.equal((await lesson('top-level-race', '--guess', guess)).status, 0);
  }
});

test('two timers of one delay race with an immediate that the first queues', async (t) => {
  const log = (text) => ({op: 'log', text});
  const first = [log('first'), {op: 'setImmediate', steps: [log('immediate')]}];
  const steps = [first, [log('second')]].map((steps) => ({op: 'setTimeout', ms: 10, steps}));
  const file = join(scratchDirectory(t), 'timers.json');
  writeFileSync(file, JSON.stringify({steps}));
  for (const guess of ['first,second,immediate', 'first,immediate,second']) {
    assert.equal((await lesson(file, '--guess', guess)).status, 0, guess);
  }
  const {stdout} = await lesson(file, '--runs', '40');
  assert.match(unwrapped(stdout), /a race.*These counts are not Node's/);
});

test('on a terminal, a random puzzle asks for the guess before it shows the answer', async () => {
  const {order} = JSON.parse((await lesson('random', '--seed', '7', '--json')).stdout);
  const onTerminal = 'import pty, sys; pty.spawn(sys.argv[1:])';
  const {stdout} = await run(
    'python3',
    ['-c', onTerminal, LOOPLAB, 'lesson', 'random', '--seed', '7'],
    {
      input: `${order.join('').toLowerCase()}\n`,
    },
  );
  assert.match(stdout, /console\.log[^]*Your guess, such as[^]*printed[^]*Your guess is right/);
});

test("a user's file runs however it was saved, and its text stays text in the JavaScript", async (t) => {
  const texts = ['"); process.exit(1); ("', 'a, b \\ é %s </script>'];
  const program = JSON.stringify({steps: texts.map((text) => ({op: 'log', text}))}, null, 2);
  const file = join(scratchDirectory(t), 'my program.json');
  writeFileSync(file, `\ufeff${program.replaceAll('\n', '\r\n')}`);
  assert.equal((await lesson(file, '--guess', texts.join())).status, 0);
  const node = await run(process.execPath, ['--input-type=commonjs'], {
    input: (await lesson(file, '--js')).stdout,
  });
  assert.equal(node.stdout, `${texts.join('\n')}\n`);
});

test('an unknown lesson or a malformed file exits with 2 and the cause', async (t) => {
  const file = join(scratchDirectory(t), 'bad.json');
  writeFileSync(file, '{"steps": [{"op": "promise", "steps": [{"op": "lgo"}]}]}');
  for (const [name, cause] of [
    ['nope', /priorities/],
    [file, /bad\.json: steps\[0\]\.steps\[0\]: unknown op "lgo"/],
  ]) {
    const {status, stderr} = await lesson(name);
    assert.equal(status, 2);
    assert.match(stderr, cause);
  }
});

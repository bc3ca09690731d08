// Each kind of blocker in Python is named, and its advice makes the stall go.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {freePort, measure} from '../loadtests/measuring.js';
import {looplab, until} from '../support/program.js';
import {PYTHONS, get, lineMarked, stallsIn, uvicorn, watch} from './watching.js';

const APP = 'tests/watch/apps/blockers.py';

// prettier-ignore
const KINDS = {
  sleep: ['sleep', 'time.sleep'],
  http: ['http_call', 'urllib.request.urlopen'],
  database: ['database', 'connection.execute'],
  subprocess: ['child', 'subprocess.run'],
  file: ['file', 'slow.read'],
  hash: ['hashing', 'hashlib.pbkdf2_hmac'],
  json: ['parse', 'json.loads'],
  regex: ['regex', 'match'],
  pydantic: ['validate', 'Table'],
  import: ['late_import', 'import'],
  'blocking call': ['wait', 'wait'],
  loop: ['count', ''],
  starvation: ['starve', ''],
};

async function serve(t, python, ...flags) {
  const port = await freePort();
  const running = watch(t, [
    '--log',
    '-',
    '--threshold',
    '80ms',
    '--',
    ...uvicorn(python, APP, port),
    ...flags,
  ]);
  const url = `http://127.0.0.1:${port}`;
  await until(() => get(`${url}/health`).catch(() => false));
  const ended = () =>
    stallsIn(running.stderr).filter(
      (each) => !each.ongoing && !each.startup && each.blockers.length > 0,
    );
  /** The blockers of the stalls that `act` causes. A sleep after it shows that the log has them. */
  async function blockersOf(act) {
    const known = ended().length;
    await act();
    await get(`${url}/mark`);
    const isMark = (each) => each.blockers.some((blocker) => blocker.function === 'mark');
    await until(() => ended().slice(known).some(isMark));
    const blockers = ended()
      .slice(known)
      .flatMap((each) => each.blockers);
    return blockers
      .filter((each) => each.function !== 'mark' && each.blocked_ms > 80)
      .sort((a, b) => b.blocked_ms - a.blocked_ms);
  }
  return {url, blockersOf};
}

PYTHONS.forEach((python, index) => {
  test(`every kind is named, on ${python}`, async (t) => {
    const {url, blockersOf} = await serve(t, python, '--loop', index === 0 ? 'asyncio' : 'uvloop');
    for (const [kind, [name, call]] of Object.entries(KINDS)) {
      // A stall that was mostly a wait for a CPU rightly has no blocker.
      const worst = await until(
        async () => (await blockersOf(() => get(`${url}/block/${kind}`)))[0],
      );
      assert.deepEqual(
        [worst?.kind, worst?.function, worst?.call, worst?.request],
        [kind, name, call, 'GET /{way}/{kind}'],
      );
      if (call) assert.equal(worst.line, lineMarked(APP, kind), kind);
    }

    const count = index === 0 ? 60_000 : 300_000; // Debian has the slower pydantic 1
    const body = JSON.stringify({rows: Array(count).fill({id: 1, tags: ['a']})});
    const headers = {'content-type': 'application/json'};
    // A call that holds the GIL is seen as it returns, and a busy machine can miss that moment.
    const post = () => fetch(`${url}/table`, {method: 'POST', headers, body});
    const found = await until(async () =>
      (await blockersOf(post)).find(({kind}) => kind === 'pydantic'),
    );
    assert.equal(found.request, 'POST /table');
  });

  test(`a thread that holds the GIL is named, and never the await, on ${python}`, async (t) => {
    const {url, blockersOf} = await serve(t, python);
    // Now and then the thread has finished before it can be seen.
    const blockers = [];
    for (let i = 0; i < 10 && !blockers.some(({line}) => line > 0); i++)
      blockers.push(...(await blockersOf(() => get(`${url}/block/GIL`))));
    assert.ok(
      blockers.every(({kind}) => kind === 'GIL'),
      JSON.stringify(blockers),
    );
    assert.ok(blockers.some(({line}) => line === lineMarked(APP, 'json')));
  });
});

test('every piece of advice makes its stall go', async (t) => {
  const {url, blockersOf} = await serve(t, PYTHONS.at(-1));
  for (const kind of ['import', 'json'])
    await blockersOf(() => get(`${url}/${kind === 'import' ? 'block' : 'fixed'}/${kind}`));
  for (const kind of [...Object.keys(KINDS), 'GIL'])
    assert.deepEqual(await blockersOf(() => get(`${url}/fixed/${kind}`)), [], kind);
});

for (const python of PYTHONS) {
  test(`from a failing gate to a named line to a proved fix, on ${python}`, async (t) => {
    async function gate(...env) {
      const port = await freePort();
      const command = ['env', ...env, ...uvicorn(python, 'examples/fastapi/app.py', port)];
      return measure(t, [
        `127.0.0.1:${port}/login`,
        '-c',
        '2',

        '--max-p99',
        '100ms',
        '--',
        ...command,
      ]);
    }
    const before = await gate();
    assert.equal(before.status, 1);
    assert.match(
      before.stdout,
      /check_password +examples\/fastapi\/app.py:13 +hashlib.pbkdf2_hmac/,
    );
    const after = await gate('FIXED=1');
    assert.equal(after.status, 0, after.said);
    const {stdout} = await looplab(['compare', before.file, after.file]);
    assert.match(stdout, /^Blockers gone from \/login: check_password/m);
  });
}

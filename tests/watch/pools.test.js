// When the loop is free and a pool is full, the calls that fill it are named.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {freePort, measure} from '../loadtests/measuring.js';
import {NODES, run, until} from '../support/program.js';
import {PYTHONS, lineMarked, project, uvicorn, watch, watchScript} from './watching.js';

const APP = 'tests/watch/apps/blockers.py';

async function measurePython(t, python, path, ...flags) {
  const port = await freePort();
  const command = uvicorn(python, APP, port);
  return measure(t, [
    `127.0.0.1:${port}${path}`,
    '--health',
    '/ready',
    '--max-p99',
    '150ms',
    ...flags,
    '--',
    ...command,
  ]);
}

for (const python of PYTHONS) {
  test(`a plain def that fills anyio's pool, on ${python}`, async (t) => {
    const {runs, said} = await measurePython(t, python, '/report', '-c', '120');
    const [{function: name, line, call}] = runs[1].pool_users;
    assert.deepEqual([name, line, call], ['report', lineMarked(APP, 'anyio'), 'time.sleep']);
    assert.match(said, /anyio's pool of 40 threads was full/);
  });
}

test('a PASS says when it could not have filled the pool, and a pool apart is the cure', async (t) => {
  const light = await measurePython(t, PYTHONS[0], '/report');
  assert.match(
    light.said,
    /PASS: .* could not have filled anyio's pool of 40 threads, as it had at most 8 in flight/,
  );
  const cured = await measurePython(t, PYTHONS[0], '/report-apart', '-c', '60');
  assert.deepEqual([cured.status, cured.runs[1].pool_users], [0, undefined], cured.said);
});

test("watch tells of asyncio's pool, at the line that handed the call over", async (t) => {
  const code = `import asyncio, time
async def export():
    await asyncio.gather(asyncio.to_thread(time.sleep, 0.1))
async def main():
    await asyncio.gather(*(export() for _ in range(3000)))
asyncio.run(main())`;
  const running = watch(t, ['--', PYTHONS.at(-1), 'a.py'], {cwd: project(t, {'a.py': code})});
  await until(() => /asyncio's pool .* full[^]*export +a.py:3 +time.sleep/.test(running.stderr));
  assert.equal((await running.stop()).pool_users[0].line, 3);
});

test("a job with a limiter of its own is not among those that fill anyio's pool", async (t) => {
  const code = `import anyio, time
def report(): time.sleep(0.1)
def backup(): time.sleep(60)
async def main():
    anyio.to_thread.current_default_thread_limiter().total_tokens = 2
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: anyio.to_thread.run_sync(backup, limiter=anyio.CapacityLimiter(1)))
        for _ in range(1000): group.start_soon(anyio.to_thread.run_sync, report)
anyio.run(main)`;
  const running = watch(t, ['--', PYTHONS.at(-1), 'a.py'], {cwd: project(t, {'a.py': code})});
  await until(() => /anyio's pool of 2 threads/.test(running.stderr));
  const names = (await running.stop()).pool_users.map((each) => each.function);
  assert.deepEqual([names[0], names.includes('backup')], ['report', false]);
});

const OFFLINE = ['--map-root-user', '--mount', '--net'];
const inNamespace = {skip: (await run('unshare', [...OFFLINE, 'true'])).status !== 0};

test(
  'slow lookups are named though they leave the pool room, and go with their advice',
  inNamespace,
  async (t) => {
    const cwd = project(t, {
      hosts: `${'127.0.0.2 other.test\n'.repeat(1e6)}127.0.0.1 last.test\n`,
      'a.js': `const {lookup} = require('dns');
      const slow = (name) => lookup(name, 4, (_, address) => setTimeout(slow, 10, process.env.FIXED ? address : name));
      const quick = () => lookup('127.1', 4, () => setTimeout(quick, 10));
      const serve = () => require('net').createServer().listen(0, () => process.env.FIXED && setTimeout(process.exit, 2500));
      for (let i = 0; i < 8; i++) slow('last.test'), quick();
      lookup('127.1', serve);`,
    });
    const script = 'mount --bind hosts /etc/hosts && exec "$0" a.js';
    const command = ['--', 'unshare', ...OFFLINE, 'sh', '-c', script, process.execPath];
    const running = watch(t, command, {cwd});
    await until(() => /dns.lookup's pool of 2 threads[^]*slow +a.js:2/.test(running.stderr));
    const [worst, ...others] = (await running.stop()).pool_users;
    assert.deepEqual([worst.function, worst.call, worst.kind], ['slow', 'lookup', 'lookup']);
    assert.ok(others.every(({blocked_ms}) => blocked_ms < worst.blocked_ms / 2));
    assert.equal(
      (await watch(t, command, {cwd, env: {FIXED: '1'}}).result()).pool_users,
      undefined,
    );
  },
);

for (const node of NODES) {
  test(`libuv's pool: hashes are named, and not the reads that only queue, on ${node}`, async (t) => {
    const cwd = project(t, {
      'a.js': `process.env.UV_THREADPOOL_SIZE = 1;
        const hash = () => require('crypto').pbkdf2('a', 'b', 200_000, 32, 'sha256', hash);
        const check = () => require('fs').stat('.', () => {});
        require('net').createServer().listen(0, '127.0.0.1', () => (hash(), hash(), hash(), hash(), setInterval(check, 20)));`,
    });
    const running = watch(
      t,
      ['--', node.startsWith('/') ? node : `${process.cwd()}/${node}`, 'a.js'],
      {cwd},
    );
    await until(() =>
      /libuv's pool of 1 thread was full/.test(running.stderr.replaceAll('\n', ' ')),
    );
    const [worst, ...others] = (await running.stop()).pool_users;
    assert.deepEqual([worst.function, worst.line, worst.call], ['hash', 2, 'pbkdf2']);
    assert.ok(others.every(({blocked_ms}) => blocked_ms < worst.blocked_ms / 2));
  });
}

test('while the pool has room, no hook is on', async (t) => {
  const code = `require('net').createServer().listen(0, '127.0.0.1').unref();
    setTimeout(() => console.log(Object.getOwnPropertySymbols(Promise.resolve()).length), 1600);`;
  const {stdout, pools} = await watchScript(t, code).result();
  assert.deepEqual([stdout, pools], ['0\n', undefined]);
});

// Python is watched however it is started, and keeps what is its own.

import assert from 'node:assert/strict';
import {join} from 'node:path';
import {test} from 'node:test';

import {freePort, sideBySide} from '../loadtests/measuring.js';
import {looplab, run, until} from '../support/program.js';
import {PYTHONS, get, project, stallsIn, uvicorn, watch} from './watching.js';

const [DEBIANS] = PYTHONS;
const APP = 'tests/watch/apps/blockers.py';
const GATE = ['--max-stall', '200ms'];
const NAP = `import asyncio, time
async def main():
    await asyncio.sleep(0.2)
    time.sleep(0.4)
`;

const watchPython = (t, python, code, flags = [], options = {}) =>
  watch(t, [...flags, '--', ...[python].flat(), 'a.py'], {
    cwd: project(t, {'a.py': code}),
    ...options,
  });

async function serveAndAsk(t, command, path, options) {
  const port = await freePort();
  const running = watch(t, ['--log', '-', '--', ...command(port)], options);
  await until(() => get(`http://127.0.0.1:${port}/health`).catch(() => false));
  await get(`http://127.0.0.1:${port}${path}`);
  const isSleep = ({blockers, startup}) => !startup && blockers[0]?.call === 'time.sleep';
  const stall = await until(() => stallsIn(running.stderr).find(isSleep));
  return {stall, ...(await running.stop())};
}

sideBySide('Python', () => {
  for (const [name, command] of Object.entries({
    "uvicorn's workers": (port) => [...uvicorn(DEBIANS, APP, port), '--workers', '2'],
    "gunicorn's forks": (port) => [
      DEBIANS,
      ...`-m gunicorn -w 2 --preload -k uvicorn.workers.UvicornWorker --pythonpath tests/watch/apps -b 127.0.0.1:${port} blockers:app`.split(
        ' ',
      ),
    ],
  })) {
    test(`is watched in ${name}`, async (t) => {
      const {stall, has_gaps, stderr} = await serveAndAsk(t, command, '/block/sleep');
      assert.deepEqual([stall.blockers[0].function, has_gaps], ['sleep', undefined], stderr);
    });
  }

  test('is watched in aiohttp, in a virtualenv, behind a script, and compared', async (t) => {
    const cwd = project(t, {
      'a.py': `import os, sys, time
from aiohttp import web
async def order(request):
    time.sleep(0.3)
    return web.Response(text="ok")
async def health(request):
    return web.Response(text="ok")
app = web.Application()
app.add_routes([web.get("/orders/{id}", health if "FIXED" in os.environ else order), web.get("/health", health), web.get("/nap", order)])
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))`,
    });
    await run(DEBIANS, ['-m', 'venv', '--without-pip', '--system-site-packages', join(cwd, 'env')]);
    const command = (port) => ['sh', '-c', `. env/bin/activate; exec python a.py ${port}`];
    const before = await serveAndAsk(t, command, '/orders/abc', {cwd});
    assert.deepEqual(
      [before.stall.request, before.stall.blockers[0].line],
      ['GET /orders/{id}', 4],
    );
    const untried = await serveAndAsk(t, command, '/nap', {cwd, env: {FIXED: '1'}});
    assert.match((await looplab(['compare', before.file, untried.file])).stdout, /^Unproven/);
    assert.match((await looplab(['compare', before.file, before.file])).stdout, /^Not fixed/);
    assert.equal(before.served.length, 2);
  });

  for (const python of PYTHONS) {
    test(`is watched on another thread than the main one, on ${python}`, async (t) => {
      const code = `${NAP}import threading\nthreading.Thread(target=asyncio.run, args=[main()]).start()`;
      const {status, blockers, stall_cause} = await watchPython(t, python, code, GATE).result();
      assert.deepEqual([status, blockers[0].line, stall_cause], [1, 4, 'blocking_call']);
    });

    test(`keeps its sitecustomize, path, signals, threads and exit, on ${python}`, async (t) => {
      const cwd = project(t, {
        'mine/sitecustomize.py': 'MARK = 42',
        'a.py': `import asyncio, os, signal, sitecustomize, sys, threading
async def main():
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, print, "signal")
    os.kill(os.getpid(), signal.SIGUSR1)
    await asyncio.sleep(0.2)
    print(sitecustomize.MARK, sys.path, len(sys.meta_path), threading.active_count(), signal.pthread_sigmask(0, []))
    raise KeyError("mine")
asyncio.run(main())`,
      });
      const options = {cwd, env: {...process.env, PYTHONPATH: 'mine'}};
      const plain = await run(python, ['-X', 'dev', 'a.py'], options);
      const watched = await watch(
        t,
        ['--threshold', '30s', '--', python, '-X', 'dev', 'a.py'],
        options,
      ).result();
      assert.match(plain.stdout, /^signal\n42/);
      assert.deepEqual([watched.stdout, watched.status], [plain.stdout, 1]);
      assert.ok(watched.stderr.includes(plain.stderr), watched.stderr);
      assert.doesNotMatch(watched.stderr, /Warning/);
    });
  }

  test('that runs no loop is left alone, and never passes', async (t) => {
    const code =
      'import os, sys\nprint(len(os.listdir("/proc/self/task")), "asyncio" in sys.modules)';
    const {stdout, status} = await watchPython(t, DEBIANS, code, GATE).result();
    assert.deepEqual([stdout, status], ['1 False\n', 2]);
  });

  test('that skips the agent never passes, even beside one that is watched', async (t) => {
    const cwd = project(t, {'a.py': 'import asyncio\nasyncio.run(asyncio.sleep(1.5))'});
    const script = `${DEBIANS} a.py & ${DEBIANS} -I a.py; wait`;
    const {verdict} = await watch(t, ['--max-stall', '30s', '--', 'sh', '-c', script], {
      cwd,
    }).result();
    assert.match(verdict.headline, /^UNPROVEN: python\S* \(process \d+\) was not watched/);
  });

  test('that hangs with the GIL held is on record, and fails the gate', async (t) => {
    const code = NAP.replace('time.sleep(0.4)', '__import__("re").match("(a+)+$", "a" * 99 + "!")');
    const running = watchPython(t, DEBIANS, `${code}asyncio.run(main())`, [...GATE, '--log', '-']);
    await until(() => stallsIn(running.stderr).some(({ongoing, cause}) => ongoing && cause));
    assert.equal((await running.stop()).status, 1);
  });

  for (const [name, code] of Object.entries({
    'the main thread has run one for a moment': `threading.Thread(target=asyncio.run, args=[main()]).start()
time.sleep(0.05)
asyncio.run(asyncio.sleep(0.01))`,
    'it was told to serve before it ran': `def serve():
    loop = asyncio.new_event_loop()
    loop.run_until_complete(loop.create_server(asyncio.Protocol, "127.0.0.1", 0))
    loop.run_until_complete(main())
threading.Thread(target=serve).start()
asyncio.run(asyncio.sleep(1.5))`,
    'it is of a class of its own': `class Own(asyncio.SelectorEventLoop): pass
Own().run_until_complete(main())`,
  })) {
    test(`sees a loop stall, though ${name}`, async (t) => {
      const script = `${NAP.replace('0.2', '0.6')}import threading\n${code}`;
      assert.equal((await watchPython(t, DEBIANS, script, GATE).result()).status, 1);
    });
  }

  test('says that a worker crashed', async (t) => {
    const cwd = project(t, {
      'a.py': `import asyncio
async def main():
    await asyncio.start_server(print, "127.0.0.1", 0)
    await asyncio.sleep(0.5)
    raise SystemExit(3)
asyncio.run(main())`,
    });
    const script = `mkfifo alive; ${DEBIANS} a.py 3> alive & exec cat alive`; // cat reaps no child
    const {verdict} = await watch(t, ['--max-stall', '30s', '--', 'sh', '-c', script], {
      cwd,
    }).result();
    assert.match(verdict.headline, /^UNPROVEN: .* was listening, exited with status 3/);
  });

  test("does not count a loop that a pool's thread runs for a moment", async (t) => {
    const code = `${NAP}async def outer():\n    await asyncio.to_thread(asyncio.run, main())\nasyncio.run(outer())`;
    assert.equal(
      (await watchPython(t, DEBIANS, code, ['--max-stall', '390ms']).result()).status,
      0,
    );
  });
});

// A watched program runs as it does unwatched.

import assert from 'node:assert/strict';
import {chmodSync, readFileSync, writeFileSync} from 'node:fs';
import {join, resolve} from 'node:path';
import {test} from 'node:test';

import {sideBySide} from '../loadtests/measuring.js';
import {NODES, run, until} from '../support/program.js';
import {afterStartup, placesOf, project, watch, watchScript} from './watching.js';

async function assertSameWhenWatched(t, command, files, options = {}) {
  const cwd = project(t, files);
  const plain = await run(command[0], command.slice(1), {
    cwd,
    env: {...process.env, ...options.env},
  });
  const watched = await watch(t, ['--', ...command], {cwd, ...options}).result();
  assert.ok(plain.stdout);
  assert.deepEqual([watched.stdout, watched.status], [plain.stdout, plain.status], watched.stderr);
  assert.doesNotMatch(watched.stderr, /debugger|Warning/);
  return watched;
}

sideBySide('a watched program', () => {
  for (const node of NODES.map((each) => resolve(each))) {
    test(`keeps its vm's timeouts, on ${node}`, {timeout: 60e3}, (t) =>
      assertSameWhenWatched(t, [node, 'a.js'], {
        'a.js': `const vm = require('vm');
          const [endless, context] = [new vm.Script('for (;;);'), vm.createContext({})];
          let timeouts = 0;
          (function turn() {
            for (const end = Date.now() + 40; Date.now() < end; );
            for (let i = 0; i < 20; i++) try { endless.runInContext(context, {timeout: 2}); } catch { timeouts++; }
            if (timeouts < 500) setTimeout(turn, 1); else console.log(timeouts);
          })();`,
      }),
    );

    test(`keeps its errors, regexes, globals and hooks, on ${node}`, (t) =>
      assertSameWhenWatched(t, [node, 'a.js'], {
        'a.js': `const seen = new Set();
          require('async_hooks').createHook({init: (_, type) => type === 'PROMISE' && seen.add(type)}).enable();
          Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFunctionName()).join();
          Object.freeze(Error);
          setTimeout(() => {
            seen.clear(); // the agent has promises of its own, but only between callbacks
            for (const end = Date.now() + 1200; Date.now() < end; ) {
              /(mine)/.exec('mine');
              seen.add(new Error().stack).add(RegExp.$1);
            }
            const keys = [globalThis, process].flatMap(Reflect.ownKeys).map(String);
            const inVm = require('vm').runInThisContext('new Error().stack');
            console.log([...seen], keys.join(), inVm, Object.keys(require.cache), process.getActiveResourcesInfo());
          }, 200);`,
      }));
  }

  test('keeps its regexes in a file that may have a map', (t) =>
    assertSameWhenWatched(t, ['node', 'a.jsx'], {
      'a.jsx': afterStartup('/(mine)/.exec("mine"); nap(300); console.log(RegExp.$1)'),
    }));

  test('keeps its coverage', async (t) => {
    const script = `NODE_V8_COVERAGE=covered node a.js; grep -oh '"functionName":"nap","ranges":[^]]*' covered/*; rm -r covered`;
    await assertSameWhenWatched(t, ['sh', '-c', script], {
      'a.js': afterStartup('nap(100); nap(700)'),
    });
  });

  test('starts under a cap on its address space', (t) =>
    assertSameWhenWatched(t, ['prlimit', '--as=1000000000', process.execPath, 'a.js'], {
      'a.js': afterStartup('nap(200); console.log(42)'),
    }));

  test('keeps the NODE_OPTIONS of an --env-file, in an npm script too', async (t) => {
    const files = {
      '.env': 'A=1\r\nNODE_OPTIONS="--title=mine" # why\r\n',
      'a.js': 'console.log(process.title)',
      'package.json': JSON.stringify({scripts: {start: 'node --env-file .env a.js'}}),
    };
    for (const command of [
      ['node', '--env-file=.env', 'a.js'],
      ['npm', '-s', 'start'],
    ])
      assert.equal((await assertSameWhenWatched(t, command, files)).stdout, 'mine\n');
  });

  test('starts children once its temporary files are gone, and as another user', async (t) => {
    const TMPDIR = project(t, {});
    const asNobody = process.getuid() === 0 ? {uid: 65534, gid: 65534} : {};
    const child = `${afterStartup('nap(300); console.log(42)')}`;
    const {stdout, stalls} = await watchScript(
      t,
      `require('fs').rmSync(process.env.TMPDIR, {recursive: true});
       require('child_process').spawnSync(process.execPath, ['-e', ${JSON.stringify(child)}],
         {stdio: 'inherit', cwd: '/', ...${JSON.stringify(asNobody)}});`,
      [],
      {env: {TMPDIR}},
    ).result();
    assert.deepEqual([stdout, stalls > 0], ['42\n', true]);
  });

  test('runs on, and starts children, once looplab has been killed', async (t) => {
    const cwd = project(t, {
      'a.js': `process.on('SIGTERM', () => setTimeout(() => {
          for (const end = Date.now() + 200; Date.now() < end; );
          require('child_process').execSync('node -p 42 > out');
          process.exit();
        }, 300));
        setInterval(console.log, 300, 'up');`,
    });
    writeFileSync(join(cwd, 'out'), '');
    chmodSync(cwd, 0o755);
    const running = watch(t, ['--', 'sh', '-c', 'exec node a.js 2>&1'], {cwd});
    await until(() => running.stdout);
    running.child.kill('SIGKILL');
    assert.equal(await until(() => readFileSync(join(cwd, 'out'), 'utf8')), '42\n');
  });
});

test('an upload that was given up is not kept alive', async (t) => {
  const {stdout} = await watchScript(
    t,
    `const server = require('http').createServer(async (request, response) => {
       const seen = new WeakRef(response);
       for await (const chunk of request) break;
       response.destroy();
       response.end();
       response = request = null;
       check(seen);
     }).listen(0, '127.0.0.1', () => require('net').connect(server.address().port, '127.0.0.1').on('error', () => {})
       .write('POST / HTTP/1.1\\r\\nHost: a\\r\\nContent-Length: 9\\r\\n\\r\\nx'));
     const check = (seen) => setInterval(() => (gc(), seen.deref() || (console.log('freed'), process.exit())), 200);
     setTimeout(process.exit, 20_000);`,
    [],
    {env: {NODE_OPTIONS: '--expose-gc'}},
  ).result();
  assert.equal(stdout, 'freed\n');
});

test('a map larger than its heap costs the program nothing', async (t) => {
  const filler = Array.from({length: 300_000}, (_, i) => `// line ${i}`).join('\n');
  const code = `${filler}\nfunction hot() {\n  for (const end = Date.now() + 300; Date.now() < end; );\n}\nsetTimeout(hot, 300);`;
  const mappings = 'AAAA' + `;AACA${',EAAA'.repeat(25)}`.repeat(300_005);
  const cwd = project(t, {
    'bundle.js': `${code}\n//# sourceMappingURL=bundle.js.map`,
    'bundle.js.map': JSON.stringify({
      version: 3,
      sources: ['source.ts'],
      sourcesContent: [code],
      mappings,
    }),
  });
  const {status, blockers, stderr} = await watch(
    t,
    ['--', 'node', '--max-old-space-size=32', 'bundle.js'],
    {cwd},
  ).result();
  assert.deepEqual([status, placesOf(blockers)[0]], [0, 'hot source.ts:300002']);
  assert.match(stderr, /source.ts:300002 \(no such file here\)\n +300002 \| for \(const end/);
});

test('deep stacks do not make the watcher cause stalls', async (t) => {
  const {timeline = [], stderr} = await watchScript(
    t,
    `const ways = Array.from({length: 8}, (_, i) => eval(\`(function way\${i}(depth) {
       if (depth > 0) return ways[Math.floor(8 * Math.random())](depth - 1) + 1;
       for (const end = performance.now() + 2; performance.now() < end; );
     })\`));
     const end = Date.now() + 3500;
     (function turn() { ways[0](200); if (Date.now() < end) setTimeout(turn, 1); })();`,
    ['--max-stall', '50ms'],
  ).result();
  // The watcher's pause would come with every profile, each second. The machine's comes by chance.
  assert.ok(timeline.filter(({blockers}) => blockers.length > 0).length < 2, stderr);
});

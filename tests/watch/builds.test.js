// Through real compilers, bundlers and loaders, a line is right or it is absent.

import assert from 'node:assert/strict';
import {createRequire} from 'node:module';
import {join, resolve} from 'node:path';
import {describe, test} from 'node:test';
import {promisify} from 'node:util';

import {NODES, run} from '../support/program.js';
import {PACKAGES, placesOf, project, watch} from './watching.js';

const load = createRequire(`${PACKAGES}/`);

const source = (types) => `import {pbkdf2Sync} from 'node:crypto';
${types ? "interface Gone {\n  from: 'the output';\n}" : '\n\n'}
function hashPassword(rounds${types ? ': number' : ''}) {
  const salt = 'b'.repeat(rounds % 7);

  pbkdf2Sync('a', salt, 1, 32, 'sha256');
  return pbkdf2Sync('a', salt, rounds, 32, 'sha256').length;
}
function parseDocument(text${types ? ': string' : ''}) {
  const began = Date.now();

  const document = JSON.parse(text);
  return [document.length, Date.now() - began];
}
Object.assign(globalThis, {hashPassword, parseDocument});
setTimeout(parseDocument, 400, JSON.stringify(Array(3e6).fill(1 / 7)));
setTimeout(hashPassword, 1100, 8e5);
`;

const TS = 'src/[id].ts';
const JS = 'src/app.js';
const places = (file) => [`hashPassword ${file}:9`, `parseDocument ${file}:14`];
const TSCONFIG = JSON.stringify({
  compilerOptions: {module: 'nodenext', target: 'es2022', sourceMap: true},
  'ts-node': {transpileOnly: true},
});

const sources = (t, type = 'commonjs') =>
  project(t, {
    [TS]: source(true),
    [JS]: source(false),
    'package.json': JSON.stringify({type}),
    'tsconfig.json': TSCONFIG,
  });

async function blockersOf(t, cwd, ...command) {
  const result = await watch(t, ['--', ...command], {cwd}).result();
  assert.equal(result.status, 0, result.stderr);
  const own = ['hash', 'JSON.parse'].flatMap(
    (wanted) => result.blockers.find(({kind}) => kind === wanted) ?? [],
  );
  return {...result, found: placesOf(own).sort()};
}

const esbuild = (cwd, options) =>
  load('esbuild').build({
    absWorkingDir: cwd,
    entryPoints: [TS],
    outfile: 'out/a.js',
    bundle: true,
    platform: 'node',
    minify: true,
    ...options,
  });

async function webpack(cwd, options) {
  const output = {path: join(cwd, 'build/server/app'), filename: 'a.js'};
  const stats = await promisify(load('webpack'))({
    context: cwd,
    entry: `./${JS}`,
    target: 'node',
    output,
    module: {rules: [{test: /\.js$/, type: 'javascript/auto'}]},
    ...options,
  });
  assert.ok(!stats.hasErrors(), stats.toString());
}

describe('the lines of a program', {concurrency: 2}, () => {
  for (const flags of [['--sourceMap'], ['--inlineSourceMap', '--sourceRoot', '/']]) {
    test(`from tsc ${flags.join(' ')}`, async (t) => {
      const cwd = project(t, {'src/a.ts': source(true)});
      await run(
        resolve('node_modules/.bin/tsc'),
        [
          ...flags,
          '--noCheck',
          '--module',
          'commonjs',
          '--rootDir',
          '.',
          '--outDir',
          'dist',
          'src/a.ts',
        ],
        {cwd},
      );
      assert.deepEqual(
        (await blockersOf(t, cwd, 'node', 'dist/src/a.js')).found,
        places('src/a.ts'),
      );
    });
  }

  for (const node of NODES.map((each) => resolve(each))) {
    test(`minified by esbuild, with their own names, on ${node}`, async (t) => {
      const cwd = sources(t);
      await esbuild(cwd, {sourcemap: true});
      assert.deepEqual((await blockersOf(t, cwd, node, 'out/a.js')).found, places(TS));
    });
  }

  test('minified with no map are absent, and it says how to get one', async (t) => {
    const cwd = sources(t);
    await esbuild(cwd, {
      stdin: {contents: `${source(false)}globalThis.more = '${'x'.repeat(600)}';`, resolveDir: cwd},
      entryPoints: undefined,
    });
    const {blockers, stderr} = await blockersOf(t, cwd, 'node', 'out/a.js');
    assert.deepEqual([...new Set(blockers.map(({line}) => line))], [0]);
    assert.match(stderr, /build with source maps/);
    assert.doesNotMatch(stderr, / \| /);
  });

  for (const [mode, devtool] of [
    ['production', 'source-map'],
    ['development', 'eval'],
    ['development', 'eval-source-map'],
  ]) {
    test(`from webpack's ${devtool}, three levels down`, async (t) => {
      const cwd = sources(t);
      await webpack(cwd, {mode, devtool});
      assert.deepEqual(
        (await blockersOf(t, cwd, 'node', 'build/server/app/a.js')).found,
        places(JS),
      );
    });
  }

  for (const type of ['commonjs', 'module']) {
    test(`under tsx, as ${type}, whose cold compile is start-up`, async (t) => {
      const {found, blockers} = await blockersOf(
        t,
        sources(t, type),
        'env',
        'TSX_DISABLE_CACHE=1',
        `${PACKAGES}/.bin/tsx`,
        TS,
      );
      assert.deepEqual(found, places(TS));
      assert.deepEqual(
        blockers.filter(({kind, library}) => kind === 'require' || /tsx|esbuild/.test(library)),
        [],
      );
    });
  }

  for (const loader of ['ts-node/register', '@swc-node/register']) {
    test(`under ${loader}`, async (t) => {
      assert.deepEqual(
        (
          await blockersOf(
            t,
            sources(t),
            'node',

            '-r',
            loader,
            TS,
          )
        ).found,
        places(TS),
      );
    });
  }

  for (const flags of [
    ['--loader', 'ts-node/esm'],
    ['--import', '@swc-node/register/esm-register'],
  ]) {
    test(`under ${flags[1]} are right or absent`, async (t) => {
      const {blockers} = await blockersOf(t, sources(t, 'module'), 'node', ...flags, TS);
      const {file, line} = blockers.find(({kind}) => kind === 'hash');
      assert.ok(file === TS && [0, 9].includes(line), `${file}:${line}`);
    });
  }

  test("under Node's own stripping of types", {skip: NODES.length < 2}, async (t) => {
    assert.deepEqual(
      (await blockersOf(t, sources(t, 'module'), resolve(NODES[1]), TS)).found,
      places(TS),
    );
  });

  test("are not those of Yarn's loader", async (t) => {
    const cwd = project(t, {
      '.pnp.cjs': `globalThis.resolveSlowly = () => { for (const end = Date.now() + 300; Date.now() < end; ); };`,
      'a.js': 'setTimeout(function loadLate() {\n  resolveSlowly();\n}, 300);',
    });
    const {blockers} = await blockersOf(t, cwd, 'node', '-r', './.pnp.cjs', 'a.js');
    assert.deepEqual([...new Set(placesOf(blockers))], ['loadLate a.js:2']);
    assert.equal(blockers[0].library, 'yarn');
  });
});

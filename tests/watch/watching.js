import {existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync} from 'node:fs';
import {basename, dirname, join, resolve} from 'node:path';

import {LOOPLAB, scratchDirectory, start, until} from '../support/program.js';

export const EXPRESS = 'tests/watch/apps/express.cjs';
export const FASTIFY = 'tests/watch/apps/fastify.mjs';
export const SHOP = 'tests/watch/apps/shop.cjs';
export const BLOCKERS = 'tests/watch/apps/blockers.cjs';

/** Debian's, and conda-forge's newest with FastAPI, where scripts/test could install it. */
export const PYTHONS = ['/usr/bin/python3', resolve('build/tools/python/bin/python')].filter(
  existsSync,
);

export const uvicorn = (python, file, port) => [
  ...[python, '-B', '-m', 'uvicorn', '--app-dir', dirname(file), `${basename(file, '.py')}:app`],
  ...['--port', `${port}`, '--log-level', 'warning'],
];

/** The number of the line that ends in the comment `// mark`. */
export const lineMarked = (file, mark) =>
  1 +
  readFileSync(file, 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith(`// ${mark}`) || line.endsWith(`# ${mark}`));

/** Starts `looplab watch`. `result()` waits for its end, and adds what it saved. */
export function watch(t, args, {env, ...options} = {}) {
  const file = join(scratchDirectory(t), 'watch.json');
  const running = start(LOOPLAB, ['watch', '--out', file, ...args], {
    ...options,
    env: {...process.env, ...env},
  });
  t.after(() => running.child.kill('SIGKILL'));
  running.file = file;
  running.url = () => until(() => running.stdout.match(/http:\/\/\S+:\d+/)?.[0]);
  running.result = async () => {
    const outcome = await running.ended;
    const saved = readFileSync(file, 'utf8');
    return {...outcome, ...JSON.parse(saved), saved, file};
  };
  running.stop = () => (running.child.kill('SIGTERM'), running.result());
  return running;
}

export const SLEEP =
  'function nap(ms) {\n  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);\n}\n';
export const afterStartup = (code) => `${SLEEP}setTimeout(() => {\n${code}\n}, 200);`;

export const PACKAGES = resolve('tests/watch/packages/node_modules');

/** A directory with these files, in which the test packages can be loaded. */
export function project(t, files) {
  const cwd = scratchDirectory(t);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), {recursive: true});
    writeFileSync(join(cwd, name), text);
  }
  symlinkSync(PACKAGES, join(cwd, 'node_modules'));
  return cwd;
}

export const watchScript = (t, code, flags = [], options = {}) =>
  watch(t, [...flags, '--', process.execPath, 'a.js'], {
    cwd: project(t, {'a.js': code}),
    ...options,
  });

/** Without Node itself, in which a sample at the edge of any stall may land. */
export const placesOf = (blockers) =>
  blockers
    .filter((each) => each.function !== '(Node itself)')
    .map((each) => `${each.function} ${each.file}:${each.line}`);

/** The whole lines of a log. */
export const stallsIn = (text) => text.match(/^\{.*\n/gm)?.map((line) => JSON.parse(line)) ?? [];

export const get = async (url) => (await fetch(url)).text();

/** A path that takes 300 ms to read, as on a slow disk, once `feed` is called. */
export async function slowPipe(t) {
  const path = join(scratchDirectory(t), 'pipe');
  await start('mkfifo', [path]).ended;
  return {path, feed: () => start('sh', ['-c', 'exec > "$0"; sleep 0.3; echo x', path]).ended};
}

/** Asks for one kind of work, in the way that shows it. */
export async function exercise(url, way, kind, pipe) {
  const target = `${url}/${way}/${kind}`;
  if (kind === 'file') return Promise.all([get(target), pipe.feed()]);
  if (kind === 'many') return start('wrk', ['-t1', '-c100', '-d1s', target]).ended;
  return get(target);
}

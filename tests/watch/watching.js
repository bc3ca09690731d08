import {readFileSync} from 'node:fs';
import {join} from 'node:path';

import {LOOPLAB, scratchDirectory, start, until} from '../support/program.js';

export const EXPRESS = 'tests/watch/apps/express.cjs';
export const FASTIFY = 'tests/watch/apps/fastify.mjs';
export const BLOCKERS = 'tests/watch/apps/blockers.cjs';

/** The number of the line that ends in the comment `// mark`. */
export const lineMarked = (file, mark) =>
  1 +
  readFileSync(file, 'utf8')
    .split('\n')
    .findIndex((line) => line.endsWith(`// ${mark}`));

/** Starts `looplab watch`. `result()` waits for its end, and adds what it saved. */
export function watch(t, args, {env, ...options} = {}) {
  const file = join(scratchDirectory(t), 'watch.json');
  const running = start(LOOPLAB, ['watch', '--out', file, ...args], {
    ...options,
    env: {...process.env, ...env},
  });
  t.after(() => running.child.kill('SIGKILL'));
  running.url = () => until(() => running.stdout.match(/http:\/\/\S+:\d+/)?.[0]);
  running.result = async () => {
    const outcome = await running.ended;
    const saved = readFileSync(file, 'utf8');
    return {...outcome, ...JSON.parse(saved), saved, file};
  };
  running.stop = () => (running.child.kill('SIGTERM'), running.result());
  return running;
}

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

import {existsSync, readFileSync} from 'node:fs';
import {join} from 'node:path';

import {LOOPLAB, scratchDirectory, start, startListening} from '../support/program.js';

export const startAwkward = (t, ...args) =>
  startListening(t, process.execPath, ['tests/loadtests/awkward_server.js', ...args]);

/** `looplab run`, with its result file read back. `whileRunning` gets the process. */
export async function measure(t, args, whileRunning = () => {}) {
  const file = join(scratchDirectory(t), 'result.json');
  const running = start(LOOPLAB, [
    'run',
    ...args,
    '--out',
    file,
    ...(args.includes('-d') ? [] : ['-d', '1s']),
  ]);
  await whileRunning(running);
  const outcome = await running.ended;
  const saved = existsSync(file) ? readFileSync(file, 'utf8') : '{}';
  return {
    ...outcome,
    said: (outcome.stdout + outcome.stderr).replaceAll('\n', ' '),
    file,
    saved,
    runs: JSON.parse(saved).runs,
  };
}

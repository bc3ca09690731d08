import {execFile} from 'node:child_process';
import {randomUUID} from 'node:crypto';
import {readFileSync} from 'node:fs';
import {join} from 'node:path';
import {promisify} from 'node:util';

import {LOOPLAB, SCRATCH} from './servers.js';

/** @param {string} program @param {string[]} args */
export const output = async (program, args) => (await promisify(execFile)(program, args)).stdout;

/** @param {number[]} values */
export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The result file of `looplab run`. @param {string[]} args @returns {Promise<any>} */
export async function looplabRun(...args) {
  const file = join(SCRATCH, `${randomUUID()}.json`);
  await output(LOOPLAB, ['run', '--out', file, '--patience', '30s', ...args]).catch((error) => {
    if (error.code !== 1) throw error; // a failed gate is a result too
  });
  return JSON.parse(readFileSync(file, 'utf8'));
}

/** What a command took, by GNU time. @param {string[]} command */
export async function costOf(...command) {
  const file = join(SCRATCH, 'time.txt');
  await output('time', ['-o', file, '-f', '%U %S %M', ...command]);
  const [user, system, peakKiB] = readFileSync(file, 'utf8').split(' ').map(Number);
  return {cpuSeconds: user + system, peakMegabytes: (1024 * peakKiB) / 1e6};
}

/** Milliseconds for one request, as curl saw it. @param {string[]} args */
export const curlMs = async (...args) =>
  1000 *
  Number(
    await output('curl', [
      '-sSf',
      '--noproxy',
      '*',
      '-o',
      '/dev/null',
      '-w',
      '%{time_total}',
      ...args,
    ]),
  );

// Takes every measure once a round, so that a slow spell of the machine falls on all sides of a
// ratio alike. Prints Markdown: each figure's median and range, then the targets.

import {execFileSync} from 'node:child_process';
import {availableParallelism, cpus, release} from 'node:os';
import {basename} from 'node:path';
import {parseArgs} from 'node:util';

import {RATES} from './load_measures.js';
import {MEASURES} from './measures.js';
import {median} from './tools.js';

const {values: flags, positionals} = parseArgs({
  allowPositionals: true,
  options: {rounds: {type: 'string', default: '5'}, only: {type: 'string'}},
});
const SLOW = ['blameRates', 'watchThroughput', 'watchMemory'];
const chosen =
  flags.only?.split(',') ?? Object.keys(MEASURES).filter((name) => !SLOW.includes(name));
if (!(Number(flags.rounds) >= 1) || !chosen.every((name) => name in MEASURES)) {
  console.error(`Usage: scripts/bench [--rounds N] [--only ${Object.keys(MEASURES)}] [RUNTIME...]`);
  process.exit(2);
}

const runtimes = new Map(
  ['node', ...positionals].map((runtime) => {
    const version = execFileSync(runtime, ['--version'], {encoding: 'utf8'})
      .trim()
      .replace(/^v/, '');
    return [`${basename(runtime)} ${version}`, runtime];
  }),
);
const peers = [...runtimes.keys()];

/** @typedef {[name: string, bound: '<=' | '>=', limit: number, value: (figures: Record<string, number>) => number]} Target */

/** @type {(over: string, under: string) => Target[3]} */
const ratio = (over, under) => (figures) => figures[over] / figures[under];

/** @type {(pick: (...values: number[]) => number, pattern: RegExp) => Target[3]} */
const worst = (pick, pattern) => (figures) =>
  pick(
    ...Object.keys(figures)
      .filter((name) => pattern.test(name))
      .map((name) => figures[name]),
  );

/** @type {Target[]} */
// prettier-ignore
const TARGETS = [
  ['Health p99, worker on every core / idle', '<=', 2, ratio('looplab worker, health p99 ms', 'looplab idle, health p99 ms')],
  ...peers.map((peer) => /** @type {Target} */ ([`The same / ${peer}'s`, '<=', 0.2, ratio('looplab worker, health p99 ms', `${peer} worker, health p99 ms`)])),
  ['Jobs/s, worker / pool', '>=', 0.85, ratio('looplab worker, jobs/s', 'looplab pool, jobs/s')],
  ['Jobs/s, worker beside a busy process per core / alone', '>=', 0.35, ratio('worker beside busy processes, jobs/s', 'worker alone, jobs/s')],
  ...['/json/worker', '/json/stream'].flatMap((route) => Object.entries({shared: 5, 'own core': 1.5}).map(([setUp, limit]) =>
    /** @type {Target} */ ([`Health p99, 32 MB bodies to ${route} / idle, ${setUp}`, '<=', limit, ratio(`${setUp}, ${route}, health p99 ms`, `${setUp}, idle, health p99 ms`)]))),
  ['Health p99, 128 sliced jobs / 8', '<=', 3, ratio('128 sliced, health p99 ms', '8 sliced, health p99 ms')],
  ['Jobs/s, 128 sliced / sync', '>=', 0.85, ratio('128 sliced, jobs/s', '128 sync, jobs/s')],
  ['PBKDF2-SHA256 time / two bare compressions a round', '<=', 1.2, ratio('sha256 job, ms', 'sha256 floor, ms')],
  ['PBKDF2-SHA512 time / two bare compressions a round', '<=', 1.2, ratio('sha512 job, ms', 'sha512 floor, ms')],
  ['PBKDF2-SHA256 time / the fastest peer', '<=', 0.9, (f) => f['looplab, ms per key'] / Math.min(...peers.map((peer) => f[`${peer}, ms per key`]))],
  ["PBKDF2-SHA256 speed / OpenSSL's one-shot call", '>=', 3, ratio('sha256 OpenSSL one-shot, ms', 'sha256 job, ms')],
  ['JSON job speed, 16 MB / the bare parser', '>=', 0.8, ratio('json bare parser, ms', 'json job, ms')],
  ['CPU per /health / nginx', '<=', 0.95, ratio('looplab, CPU us per /health', 'nginx, CPU us per /health')],
  ['Instructions per /health in user space', '<=', 3780, (f) => f['instructions per /health']],
  ['CPU per /health, pipelined 16 deep / not', '<=', 0.25, ratio('looplab pipelined, CPU us per /health', 'looplab, CPU us per /health')],
  ['CPU per /health, monitored / not', '<=', 1.05, ratio('looplab, CPU us per /health', 'looplab unmonitored, CPU us per /health')],
  ['Idle server, MB resident', '<=', 12, (f) => f['idle, MB resident']],
  ['Idle server, % of a core', '<=', 0.5, (f) => f['idle, % of a core']],
  ['Idle connection, bytes, with 10,000 open', '<=', 2048, (f) => f['idle connection, bytes']],
  ['160 MB body, peak memory / its size', '<=', 1.25, (f) => f['160 MB body, peak MB added'] / 160],
  ['160 MB body, time / a 16 MB body', '<=', 10, ratio('160 MB body, ms', '16 MB body, ms')],
  ['1 GB to /json/stream, peak MB added', '<=', 8, (f) => f['1 GB streamed, peak MB added']],
  ['The same, time / ten times that of 100 MB', '<=', 1.2, (f) => f['1 GB streamed, ms'] / 10 / f['100 MB streamed, ms']],
  ['100 slow readers of /download/paced, peak MB added', '<=', 16, (f) => f['100 slow readers of paced, peak MB added']],
  ['Time to stop 256 departed jobs, slowest mode, ms', '<=', 50, (f) => Math.max(...['sliced', 'pool', 'worker'].map((mode) => f[`${mode}, ms to stop 256 jobs`]))],
  ['Rate received against rate asked, worst of 1 to 10,000 a second, % off', '<=', 1, (f) => Math.max(...RATES.map((rate) => Math.abs(100 * f[`${rate} a second asked, received`] / rate - 100)))],
  ["CPU per request at 5,000 a second / k6's", '<=', 0.25, ratio('looplab run, CPU us per request', 'k6, CPU us per request')],
  ['Memory at that rate, MB', '<=', 20, (f) => f['looplab run, peak MB']],
  ["Requests a second, saturating /health / wrk's", '>=', 0.8, ratio('looplab run, requests/s', 'wrk, requests/s')],
  ['Health p50 on a blocked Node against an independent prober, % off', '<=', 10, (f) => Math.abs(100 * f['blocked Node, health p50 ms'] / f['blocked Node, independent p50 ms'] - 100)],
  ["The guide's first run, s", '<=', 40, (f) => f["the guide's first run, s"]],
  ['Runs of 40 that blamed an innocent route', '<=', 1, (f) => Math.max(f['runs of 40 that blamed one of two innocent routes'], f['runs of 40 that blamed the innocent route beside a culprit'])],
  ['Runs of 40 that named the route that blocks', '>=', 38, (f) => f['runs of 40 that named the culprit']],
  ['Requests a second, watched / unwatched, worst app and Node', '>=', 0.97, worst(Math.min, /^Node.*watched \/ unwatched$/)],
  ['Watching when idle, % of a core', '<=', 1, worst(Math.max, /watching when idle/)],
  ['Memory added to a watched program, MB', '<=', 40, worst(Math.max, /watching .* MB added/)],
  ['Longest turn with deep stacks while watched, ms', '<=', 25, worst(Math.max, /deep stacks, watched/)],
  ["A stall's length by the watcher against the probe, % off", '<=', 10, (f) => Math.abs(100 * f['stall by the watcher, ms'] / f['stall by the probe, ms'] - 100)],
  ['Requests a second, FastAPI watched / unwatched', '>=', 0.97, (f) => f['FastAPI, watched / unwatched']],
  ['Memory added to FastAPI, MB', '<=', 10, (f) => f['FastAPI, MB added']],
  ["FastAPI's stall by the watcher against the probe, % off", '<=', 10, (f) => Math.abs(100 * f['FastAPI, stall by the watcher, ms'] / f['FastAPI, stall by the probe, ms'] - 100)],
  ['Watched process, memory in minute 10 / minute 3', '<=', 1.05, ratio('watched, MB in minute 10', 'watched, MB in minute 3')],
];

/** @type {Record<string, number>[]} */
const rounds = [];
while (rounds.length < Number(flags.rounds)) {
  const figures = {};
  for (const name of chosen) {
    console.error(`Round ${rounds.length + 1} of ${flags.rounds}: ${name}`);
    Object.assign(figures, await MEASURES[name](runtimes));
  }
  rounds.push(figures);
}

/** @param {number} value */
const figure = (value) => value.toLocaleString('en', {maximumSignificantDigits: 3});
/** @param {number[]} values */
const spread = (values) =>
  `${figure(median(values))} | ${figure(Math.min(...values))} to ${figure(Math.max(...values))}`;

console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, Linux ${release()}, ${rounds.length} rounds\n`,
);
console.log('| Figure | Median | Range |\n|:--|--:|--:|');
for (const name of Object.keys(rounds[0]))
  console.log(`| ${name} | ${spread(rounds.map((round) => round[name]))} |`);

console.log('\n| Measure | Target | Median | Range | Met |\n|:--|:--|--:|--:|:--|');
for (const [name, bound, limit, value] of TARGETS) {
  const values = rounds.map(value);
  if (!values.every(Number.isFinite)) continue; // left out by --only
  const isMet = bound === '<=' ? median(values) <= limit : median(values) >= limit;
  console.log(
    `| ${name} | ${bound === '<=' ? 'at most' : 'at least'} ${limit.toLocaleString('en')} | ${spread(values)} | ${isMet ? 'yes' : 'NO'} |`,
  );
}

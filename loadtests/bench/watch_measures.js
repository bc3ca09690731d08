// What being watched costs a Node server, and whether its stalls are timed rightly.

import {execFileSync} from 'node:child_process';
import {existsSync, mkdirSync, readFileSync, writeFileSync} from 'node:fs';
import {dirname, join, resolve} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

import {LOOPLAB, SCRATCH, Server, freePort, withServer} from './servers.js';
import {looplabRun, median, output} from './tools.js';

/** @typedef {import('./servers.js').Command} Command */

const NODES = ['node', resolve('build/tools/nodejs/bin/node')].filter(
  (node) => node === 'node' || existsSync(node),
);
const NEXT = resolve('build/tools/next');

/** @param {string} node @returns {Command} */
const express = (node) => (port) => [node, 'loadtests/bench/watched_app.js', port];
/** @param {string} node @returns {Command} */
const next = (node) => (port) => [
  node,
  `${NEXT}/node_modules/next/dist/bin/next`,
  'start',
  NEXT,
  '-H',
  '127.0.0.1',
  '-p',
  port,
];
/** @param {Command} command @returns {Command} */
const watching = (command) => (port) => [LOOPLAB, 'watch', '--', ...command(port)];
/** @param {Command} command @returns {Command} */
export const onOneCore = (command) => (port) => ['taskset', '-c', '0', ...command(port)];
const unwatched = express('node');
const watched = watching(unwatched);

/** @param {string} url @returns {Promise<any>} */
const stateOf = async (url) => (await fetch(`${url}/state`)).json();

/** @param {string} url @param {number} count */
async function askEvery10Ms(url, count) {
  for (let i = 0; i < count; i++) await Promise.all([(await fetch(url)).text(), sleep(10)]);
}

/** With its child, if it is looplab. @param {Server} server */
const processesOf = ({pid}) => [
  pid,
  ...(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []).map(Number),
];

/** @param {Server} server */
const cpuMsOf = (server) =>
  processesOf(server).reduce((sum, pid) => sum + 1000 * new Server(pid, 0).cpuSeconds(), 0);

/** Of the program, and not of looplab. @param {Server} server */
const megabytesOf = (server) =>
  new Server(Number(processesOf(server).at(-1)), 0).memory('VmRSS') / 1e6;

/** @template T @param {Command} command @param {(plain: Server, observed: Server) => Promise<T>} use */
export const sideBySide = (command, use) =>
  withServer(onOneCore(command), (plain) =>
    withServer(onOneCore(watching(command)), (observed) => use(plain, observed)),
  );

/** The two take turns at one core, which looplab shares, and the one that is not loaded is stopped.
 * @param {Server[]} servers @param {string} path
 * @param {number} warmUp Seconds for each, until V8's compiler has no more to do.
 * @param {(server: Server) => number[]} toStop */
export async function throughputRatio(servers, path, warmUp, toStop = processesOf) {
  const SLICES = 12;
  /** @param {Server} server @param {NodeJS.Signals} signal */
  const tell = (server, signal) => toStop(server).forEach((pid) => process.kill(pid, signal));
  const ratios = [];
  for (let slice = 0; slice < warmUp + SLICES; slice++) {
    const rates = [];
    for (const side of slice % 2 ? [0, 1] : [1, 0]) {
      tell(servers[1 - side], 'SIGSTOP');
      const report = await output('taskset', [
        '-c',
        '1',
        'wrk',
        '-t1',
        '-c16',
        '-d1s',
        servers[side].url + path,
      ]);
      await (await fetch(servers[side].url + path)).text(); // so that what wrk left has drained
      tell(servers[1 - side], 'SIGCONT');
      rates[side] = Number(report.match(/Requests\/sec: +(\S+)/)?.[1]);
    }
    ratios.push(rates[1] / rates[0]);
  }
  return median(ratios.slice(warmUp));
}

function buildNextApp() {
  if (existsSync(`${NEXT}/.next/BUILD_ID`)) return;
  const files = {
    'package.json': '{}',
    'next.config.js':
      'module.exports = {outputFileTracingRoot: __dirname, experimental: {serverSourceMaps: true}};',
    'app/layout.js': 'export default ({children}) => <html><body>{children}</body></html>;',
    'app/page.js': `export const dynamic = 'force-dynamic';
      export default () => <ul>{Array.from({length: 50}, (_, i) => <li key={i}>row {i}</li>)}</ul>;`,
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(NEXT, name)), {recursive: true});
    writeFileSync(join(NEXT, name), text);
  }
  const options = {cwd: NEXT, env: {...process.env, NEXT_TELEMETRY_DISABLED: '1'}};
  execFileSync(
    'npm',
    ['install', '--prefer-offline', 'next@15', 'react@19', 'react-dom@19'],
    options,
  );
  execFileSync('npx', ['next', 'build', '--no-lint'], options);
}

/** @param {(node: string) => Promise<Record<string, number>>} measure */
async function onEachNode(measure) {
  /** @type {Record<string, number>} */
  const figures = {};
  for (const node of NODES) {
    const [major] = (await output(node, ['--version'])).slice(1).split('.');
    for (const [name, value] of Object.entries(await measure(node)))
      figures[`Node ${major}, ${name}`] = value;
  }
  return figures;
}

export function watchThroughput() {
  buildNextApp();
  return onEachNode(async (node) => ({
    ...(await sideBySide(express(node), async (...servers) => ({
      'a trivial route, watched / unwatched': await throughputRatio(servers, '/health', 6),
      'transpileModule, watched / unwatched': await throughputRatio(servers, '/transpile', 14),
    }))),
    'a Next.js page, watched / unwatched': await sideBySide(next(node), (...servers) =>
      throughputRatio(servers, '/', 35),
    ),
  }));
}

/** A bundle of 20 MB with a map of 40, that stalls every second. @param {string} node @returns {Command} */
function largeBundle(node) {
  const filler = Array.from(
    {length: 280_000},
    (_, i) => `function f${i}(a) {\n  if (a > ${i}) {\n    return 'a' + a;\n  }\n  return 0;\n}`,
  );
  const code = `${filler.join('\n')}
    setInterval(function hot() { for (const end = Date.now() + 200; Date.now() < end; ); }, 1000);
    require('net').createServer().listen(Number(process.argv[2]), '127.0.0.1');`;
  const mappings = 'AAAA' + ';AACA,EAAE,EAAF'.repeat(6 * filler.length + 1);
  const file = join(SCRATCH, 'bundle.cjs');
  writeFileSync(file, `${code}\n//# sourceMappingURL=bundle.cjs.map`);
  writeFileSync(
    `${file}.map`,
    JSON.stringify({version: 3, sources: ['a.ts'], sourcesContent: [code], mappings}),
  );
  return (port) => [node, file, port];
}

/** In percent of a core, and in megabytes.
 * @param {Server} plain @param {Server} observed @param {number} settlingMs */
export async function idleCost(plain, observed, settlingMs) {
  await sleep(settlingMs);
  const [before, began] = [cpuMsOf(observed) - cpuMsOf(plain), performance.now()];
  await sleep(10_000);
  const idle = (100 * (cpuMsOf(observed) - cpuMsOf(plain) - before)) / (performance.now() - began);
  return {idle, added: megabytesOf(observed) - megabytesOf(plain)};
}

export const watchCost = () =>
  onEachNode(async (node) => ({
    ...(await sideBySide(express(node), async (plain, observed) => {
      const {idle, added} = await idleCost(plain, observed, 20_000); // V8 tidies its heap for a while
      const longestMs = [];
      for (const {url} of [plain, observed]) {
        await askEvery10Ms(`${url}/deep`, 20);
        await fetch(`${url}/time-turns`);
        await askEvery10Ms(`${url}/deep`, 400);
        longestMs.push((await stateOf(url)).longestTurnMs);
      }
      return {
        'watching when idle, % of a core': idle,
        'watching an Express app, MB added': added,
        'longest turn with deep stacks, unwatched, ms': longestMs[0],
        'longest turn with deep stacks, watched, ms': longestMs[1],
      };
    })),
    'watching a large bundle, MB added': await sideBySide(
      largeBundle(node),
      async (plain, observed) => {
        await sleep(6000);
        return megabytesOf(observed) - megabytesOf(plain);
      },
    ),
  }));

export async function watchAccuracy() {
  const port = await freePort();
  const {runs} = await looplabRun(
    `127.0.0.1:${port}/block?ms=300`,
    '--rate',
    '1',
    '-d',
    '3s',
    '--',
    ...unwatched(`${port}`),
  );
  return {
    'stall by the watcher, ms': runs[1].longest_stall_ms,
    'stall by the probe, ms': runs[1].health.max_ms,
  };
}

/** Ten minutes of 100 requests a second, with a stall every 5 s. */
export const watchMemory = () =>
  withServer(watched, async ({url}) => {
    const megabytes = [];
    for (const end = Date.now() + 600_000; Date.now() < end;) {
      await askEvery10Ms(`${url}/health`, 450);
      await askEvery10Ms(`${url}/block?ms=80`, 1);
      megabytes.push((await stateOf(url)).megabytes);
    }
    const minute = Math.floor(megabytes.length / 10);
    return {
      'watched, MB in minute 3': median(megabytes.slice(2 * minute, 3 * minute)),
      'watched, MB in minute 10': median(megabytes.slice(-minute)),
    };
  });

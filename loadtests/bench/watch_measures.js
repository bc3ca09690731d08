// What being watched costs a Node server, and whether its stalls are timed rightly.

import {setTimeout as sleep} from 'node:timers/promises';

import {LOOPLAB, freePort, withServer} from './servers.js';
import {looplabRun, median, output} from './tools.js';

/** @type {import('./servers.js').Command} */
const unwatched = (port) => ['node', 'loadtests/bench/watched_app.js', port];
/** @type {import('./servers.js').Command} */
const watched = (port) => [LOOPLAB, 'watch', '--', ...unwatched(port)];

/** @param {string} url @returns {Promise<any>} */
const stateOf = async (url) => (await fetch(`${url}/state`)).json();

/** @param {string} url @param {number} count */
async function askEvery10Ms(url, count) {
  for (let i = 0; i < count; i++) await Promise.all([(await fetch(url)).text(), sleep(10)]);
}

/** @param {string} url */
const perSecond = async (url) =>
  Number(
    (await output('wrk', ['-t1', '-c16', '-d1s', `${url}/health`])).match(
      /Requests\/sec: +(\S+)/,
    )?.[1],
  );

export const watchCost = () =>
  withServer(unwatched, (plain) =>
    withServer(watched, async (observed) => {
      /** @type {number[][]} */
      const rates = [[], []];
      for (let second = 0; second < 9; second++) {
        for (const [side, {url}] of [plain, observed].entries())
          rates[side].push(await perSecond(url));
      }
      const longestTurnsMs = [];
      for (const {url} of [plain, observed]) {
        await stateOf(url);
        await askEvery10Ms(`${url}/health`, 400);
        longestTurnsMs.push((await stateOf(url)).longestTurnMs);
      }
      const [, , ...warm] = rates[1].map((rate, second) => rate / rates[0][second]);
      return {
        'watched / unwatched, requests/s': median(warm),
        'unwatched, longest turn ms': longestTurnsMs[0],
        'watched, longest turn ms': longestTurnsMs[1],
      };
    }),
  );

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

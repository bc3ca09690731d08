// How often `looplab run` blames the right route on real servers, and how long that takes.

import {readFileSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';

import {SCRATCH, freePort, withServer} from './servers.js';
import {looplabRun, output} from './tools.js';

const RUNS = 40;
const AT_ONCE = 8;
const MOODS = ['timer', 'random', 'burst'];

/** The routes that each run blamed. @param {string[]} paths */
async function blamedAmong(...paths) {
  /** @type {string[][]} */
  const blamed = [];
  let started = 0;
  const runInTurn = async () => {
    while (started < RUNS) {
      const mood = MOODS[started++ % MOODS.length];
      /** @type {{runs: {name: string, blamed?: boolean}[]}} */
      const {runs} = await withServer(
        (port) => ['node', 'loadtests/bench/moody_server.js', port, mood],
        ({url}) => looplabRun(...paths.map((path) => url + path), '--max-p99', '100ms'),
      );
      blamed.push(runs.filter((run) => run.blamed).map(({name}) => name));
    }
  };
  await Promise.all(Array.from({length: AT_ONCE}, runInTurn));
  return blamed;
}

export async function blameRates() {
  const [innocent, mixed] = [await blamedAmong('/a', '/b'), await blamedAmong('/a', '/login')];
  return {
    'runs of 40 that blamed one of two innocent routes': innocent.filter((names) => names.length)
      .length,
    'runs of 40 that blamed the innocent route beside a culprit': mixed.filter((names) =>
      names.includes('/a'),
    ).length,
    'runs of 40 that named the culprit': mixed.filter((names) => names.includes('/login')).length,
  };
}

/** Step 1 of docs/fixing-a-health-check.md. */
export async function guideTime() {
  const [key, cert, requests] = ['key.pem', 'cert.pem', 'requests.txt'].map((name) =>
    join(SCRATCH, name),
  );
  await output('openssl', [
    ...['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=localhost'],
    ...['-keyout', key, '-out', cert],
  ]);
  const port = `${await freePort()}`;
  writeFileSync(
    requests,
    readFileSync('examples/shop/requests.txt', 'utf8').replaceAll('8443', port),
  );
  const began = performance.now();
  const {verdict} = await looplabRun(
    ...['--requests', requests, '--cacert', cert],
    ...['--', 'node', 'examples/shop/server.js', '--tls', SCRATCH, '--port', port],
  );
  if (verdict.culprit !== '/login') throw new Error(verdict.headline);
  return {"the guide's first run, s": (performance.now() - began) / 1000};
}

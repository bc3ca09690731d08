// What being watched costs FastAPI on uvloop, beside py-spy, and whether its stalls are timed rightly.

import {existsSync} from 'node:fs';
import {resolve} from 'node:path';

import {SCRATCH, freePort, withServer} from './servers.js';
import {looplabRun} from './tools.js';
import {idleCost, onOneCore, sideBySide, throughputRatio} from './watch_measures.js';

const PYTHON = [resolve('build/tools/python/bin/python'), '/usr/bin/python3'].find(existsSync);
const PY_SPY = resolve('build/tools/py-spy/bin/py-spy');

/** @type {import('./servers.js').Command} */
const fastapi = (port) => [
  ...[`${PYTHON}`, '-B', '-m', 'uvicorn', '--app-dir', 'examples/fastapi', 'app:app'],
  ...['--loop', 'uvloop', '--log-level', 'warning', '--port', port],
];

/** With its defaults. @type {import('./servers.js').Command} */
const spiedOn = (port) => [
  PY_SPY,
  'record',
  '-o',
  `${SCRATCH}/py-spy.svg`,
  '--',
  'setpriv',
  '--pdeathsig',
  'KILL',
  ...fastapi(port),
];

export async function watchPython() {
  const figures = await sideBySide(fastapi, async (plain, observed) => {
    const {idle, added} = await idleCost(plain, observed, 2000);
    return {
      'FastAPI, watching when idle, % of a core': idle,
      'FastAPI, MB added': added,
      'FastAPI, watched / unwatched': await throughputRatio([plain, observed], '/health', 2),
    };
  });
  // A process that is being traced can miss its signal to go on, so only py-spy is stopped.
  const spied = existsSync(PY_SPY) && {
    'FastAPI, under py-spy / not': await withServer(onOneCore(fastapi), (plain) =>
      withServer(onOneCore(spiedOn), (spy) =>
        throughputRatio([plain, spy], '/health', 2, ({pid}) => [pid]),
      ),
    ),
  };
  const port = `${await freePort()}`;
  const load = [`127.0.0.1:${port}/login`, '--rate', '1', '-d', '3s', '--blame-time', '0s'];
  const {runs} = await looplabRun(...load, '--', ...fastapi(port));
  return {
    ...figures,
    ...spied,
    'FastAPI, stall by the watcher, ms': runs[1].longest_stall_ms,
    'FastAPI, stall by the probe, ms': runs[1].health.max_ms,
  };
}

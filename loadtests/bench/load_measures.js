// Measures of looplab's own load and probe, each beside a peer or an independent witness.

import {once} from 'node:events';
import {readFileSync, writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

import {LOOPLAB, SCRATCH, looplab, nginx, nginxWith, withServer} from './servers.js';
import {costOf, looplabRun, median, output} from './tools.js';

export const RATES = [1, 10, 100, 1000, 10_000];

/** The rate at which requests arrive, by nginx's log. */
export async function rateAccuracy() {
  const log = join(SCRATCH, 'arrivals.log');
  const logging = `log_format arrival '$uri $msec'; access_log ${log} arrival buffer=4m flush=100ms;`;
  /** @type {Record<string, number>} */
  const figures = {};
  for (const rate of RATES) {
    writeFileSync(log, '');
    await withServer(
      (port) => nginxWith(logging, port),
      ({url}) => looplabRun(`${url}/load`, '--rate', String(rate), '-d', '4s'),
    );
    const [, ...arrivals] = [...readFileSync(log, 'utf8').matchAll(/^\/load (.*)$/gm)];
    const seconds = Number(arrivals.at(-1)?.[1]) - Number(arrivals[0][1]);
    figures[`${rate} a second asked, received`] = (arrivals.length - 1) / seconds;
  }
  return figures;
}

/** The whole process's cost, which for looplab includes its probes and its idle run. */
export const loadCost = () =>
  withServer(nginx, async ({url}) => {
    const [rate, seconds] = [5000, 10];
    const script = join(SCRATCH, 'k6.js');
    const scenario = {
      executor: 'constant-arrival-rate',
      rate,
      duration: `${seconds}s`,
      preAllocatedVUs: 100,
    };
    writeFileSync(
      script,
      `import http from 'k6/http';
       export const options = ${JSON.stringify({discardResponseBodies: true, scenarios: {scenario}})};
       export default () => void http.get('${url}/load');`,
    );
    const own = await costOf(
      LOOPLAB,
      'run',
      `${url}/load`,
      '--rate',
      `${rate}`,
      '-d',
      `${seconds}`,
    );
    const k6 = await costOf('k6', 'run', '--quiet', '--no-usage-report', script);
    return {
      'looplab run, CPU us per request': (1e6 * own.cpuSeconds) / (rate * seconds),
      'k6, CPU us per request': (1e6 * k6.cpuSeconds) / (rate * seconds),
      'looplab run, peak MB': own.peakMegabytes,
      'k6, peak MB': k6.peakMegabytes,
    };
  });

export const saturatingLoad = () =>
  withServer(looplab(), async ({url}) => {
    const {runs} = await looplabRun(`${url}/health`, '-c', '64', '-d', '4s');
    const text = await output('wrk', ['-t1', '-c64', '-d4s', `${url}/health`]);
    return {
      'looplab run, requests/s': runs[1].load.ok_per_s,
      'wrk, requests/s': Number(text.match(/Requests\/sec: +(\S+)/)?.[1]),
    };
  });

const BLOCKING_SERVER = `
  let loads = 0;
  require('http').createServer((request, response) => {
    const isLoad = request.url === '/load';
    if (isLoad && ++loads === 2) process.kill(process.ppid, 'SIGUSR2');
    for (const end = performance.now() + (isLoad ? 50 : 0); performance.now() < end; );
    response.end('ok');
  }).setTimeout(0).listen(process.argv[1], '127.0.0.1').keepAliveTimeout = 0;`;

/** 32 connections of 50 ms work. The witness gives each of its probes an open connection of its own. */
export const blockedNode = () =>
  withServer(
    (port) => ['node', '-e', BLOCKING_SERVER, port],
    async (server) => {
      const [seconds, periodMs] = [10, 50];
      /** @param {import('node:net').Socket} socket */
      const ask = async (socket) => {
        const began = performance.now();
        socket.write('GET /health HTTP/1.1\r\nHost: bench\r\n\r\n');
        await once(socket, 'data');
        return performance.now() - began;
      };
      const sockets = [];
      while (sockets.length < (1000 * seconds) / periodMs) sockets.push(await server.connect());
      await Promise.all(sockets.map(ask));

      const result = looplabRun(`${server.url}/load`, '-c', '32', '-d', `${seconds}`);
      await once(process, 'SIGUSR2'); // the load has begun
      const waits = await Promise.all(
        sockets.map((socket, i) => sleep(i * periodMs).then(() => ask(socket))),
      );
      for (const socket of sockets) socket.destroy();
      return {
        'blocked Node, health p50 ms': (await result).runs[1].health.p50_ms,
        'blocked Node, independent p50 ms': median(waits),
      };
    },
  );

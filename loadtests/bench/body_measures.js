// What large bodies and replies cost: in memory, in time, and to the health check.

import {existsSync, readFileSync, writeFileSync} from 'node:fs';
import {availableParallelism} from 'node:os';
import {join} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

import {LOOPLAB, SCRATCH, looplab, withServer} from './servers.js';
import {curlMs, median, output} from './tools.js';

const MIB = 2 ** 20;

/** @param {number} mebibytes */
function jsonFile(mebibytes) {
  const file = join(SCRATCH, `${mebibytes}.json`);
  if (existsSync(file)) return file;
  const record = '{"id":12345,"name":"User 12345","active":true,"tags":["a","b"],"score":7.25},';
  const records = Buffer.alloc(
    record.length * Math.floor((mebibytes * MIB) / record.length),
    record,
  );
  for (const part of ['[', records, 'null]']) writeFileSync(file, part, {flag: 'a'});
  return file;
}

export async function uploads() {
  const lastCore = availableParallelism() - 1;
  const setUps = {shared: [`0-${lastCore}`, `0-${lastCore}`], 'own core': ['0', `1-${lastCore}`]};
  const file = join(SCRATCH, 'uploads.json');
  /** @type {Record<string, number>} */
  const figures = {};
  for (const [setUp, [serverCores, otherCores]] of Object.entries(setUps)) {
    await withServer(
      (port) => ['taskset', '-c', serverCores, ...looplab()(port)],
      ({url}) =>
        output('taskset', [
          ...['-c', otherCores, LOOPLAB, 'run', `${url}/json/worker`, `${url}/json/stream`],
          ...['--wrk', '--body', jsonFile(32), '--out', file],
        ]),
    );
    for (const {name, health, load} of JSON.parse(readFileSync(file, 'utf8')).runs) {
      figures[`${setUp}, ${name}, health p99 ms`] = health.p99_ms;
      if (name !== 'idle') figures[`${setUp}, ${name}, uploads/s`] = load.ok_per_s;
    }
  }
  return figures;
}

/** The median of five. @param {string} url @param {number} mebibytes */
async function uploadMs(url, mebibytes) {
  const times = [];
  while (times.length < 5) times.push(await curlMs('-T', jsonFile(mebibytes), url));
  return median(times);
}

export const largeBodies = () =>
  withServer(looplab(), async (server) => {
    const before = server.memory('VmRSS');
    return {
      '16 MB body, ms': await uploadMs(`${server.url}/json/worker`, 16),
      '160 MB body, ms': await uploadMs(`${server.url}/json/worker`, 160),
      '160 MB body, peak MB added': (server.memory('VmHWM') - before) / MIB,
    };
  });

export const streamedBodies = () =>
  withServer(looplab(), async (server) => {
    const before = server.memory('VmRSS');
    return {
      '100 MB streamed, ms': await uploadMs(`${server.url}/json/stream`, 100),
      '1 GB streamed, ms': await uploadMs(`${server.url}/json/stream`, 1000),
      '1 GB streamed, peak MB added': (server.memory('VmHWM') - before) / 1e6,
    };
  });

/** Each takes about 300 KB a second, for four seconds. */
export const slowReaders = () =>
  withServer(looplab(), async (server) => {
    const before = server.memory('VmRSS');
    const sockets = await Promise.all(Array.from({length: 100}, () => server.connect()));
    for (const socket of sockets) {
      socket.write('GET /download/paced?mb=1000 HTTP/1.1\r\nHost: bench\r\n\r\n');
    }
    for (let i = 0; i < 20; i++) {
      await sleep(200);
      if (!sockets.every((socket) => socket.read() || i === 0)) throw new Error('a reader starved');
    }
    const added = server.memory('VmHWM') - before;
    for (const socket of sockets) socket.destroy();
    return {'100 slow readers of paced, peak MB added': added / 1e6};
  });

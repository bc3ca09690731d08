import {Client, metrics, request} from './client.js';
import {until} from './program.js';

export const untilUnfinished = (server, mode, count) =>
  until(
    async () => (await metrics(server))[`jobs_unfinished{mode="${mode}"}`] === count,
    `${count} in ${mode}`,
  );

/** Starts jobs that outlast any test, and so hold their places until their clients are closed. */
export async function holdJobs(server, mode, count) {
  const clients = [];
  while (clients.length < count) {
    clients.push((await Client.open(server)).send(request(`/spin/${mode}?ms=60000`)));
    await untilUnfinished(server, mode, clients.length);
  }
  return clients;
}

// Fastify as an ES module, on two processes, with a timer that no route starts.
import Fastify from 'fastify';
import cluster from 'node:cluster';
import {pbkdf2Sync} from 'node:crypto';

function checkPassword() {
  return pbkdf2Sync('hunter2', 'salt', 800_000, 32, 'sha256').length; // login
}

function sweep() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300); // sweep
}

if (process.env.CLUSTER && cluster.isPrimary) {
  cluster.fork();
  cluster.fork();
} else {
  const app = Fastify();
  app.get('/health', async () => 'ok');
  app.get('/quick', async () => 'ok');
  app.get('/login', async () => (process.env.FIXED ? 32 : checkPassword()));
  if (process.env.SWEEP) setInterval(sweep, 1300);
  console.log(await app.listen({port: Number(process.env.PORT ?? 0), host: '127.0.0.1'}));
}

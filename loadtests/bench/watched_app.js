// An Express app with several hundred modules loaded, which reports on itself.
//
//   node watched_app.js PORT

import 'eslint';
import express from 'express';
import 'fastify';
import {monitorEventLoopDelay} from 'node:perf_hooks';

const delays = monitorEventLoopDelay({resolution: 1});
delays.enable();

const app = express();
app.get('/health', (_, response) => response.send('ok'));
app.get('/block', (request, response) => {
  for (const end = performance.now() + Number(request.query.ms); performance.now() < end;);
  response.send('ok');
});
app.get('/state', (_, response) => {
  response.json({longestTurnMs: delays.max / 1e6, megabytes: process.memoryUsage.rss() / 1e6});
  delays.reset();
});
app.listen(Number(process.argv[2]), '127.0.0.1');

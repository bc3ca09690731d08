// An Express app with several hundred modules loaded, which reports on itself.
//
//   node watched_app.js PORT

import 'eslint';
import express from 'express';
import 'fastify';
import {createRequire} from 'node:module';
import {monitorEventLoopDelay} from 'node:perf_hooks';

const typescript = createRequire(import.meta.url)(
  '../../tests/watch/packages/node_modules/typescript',
);
const SOURCE = Array.from(
  {length: 40},
  (_, i) =>
    `export class A${i}<T> { constructor(private a: T) {} async b(c?: number) { return c ?? this.a; } }`,
).join('\n');

const delays = monitorEventLoopDelay({resolution: 1});

/** Eight ways down, as in a parser, so that no two stacks are alike. @type {((depth: number) => number)[]} */
const ways = Array.from({length: 8}, (_, i) =>
  new Function(
    'ways',
    `return function way${i}(depth) {
    if (depth > 0) return ways()[Math.floor(8 * Math.random())](depth - 1) + 1;
    for (const end = performance.now() + 4; performance.now() < end; );
    return 0;
  }`,
  )(() => ways),
);

const app = express();
app.get('/health', (_, response) => response.send('ok'));
app.get('/block', (request, response) => {
  for (const end = performance.now() + Number(request.query.ms); performance.now() < end;);
  response.send('ok');
});
app.get('/transpile', (_, response) =>
  response.send(typescript.transpileModule(SOURCE, {}).outputText),
);
app.get('/deep', (_, response) => response.json(ways[0](200)));
app.get('/time-turns', (_, response) => response.json(delays.enable()));
app.get('/state', (_, response) => {
  response.json({longestTurnMs: delays.max / 1e6, megabytes: process.memoryUsage.rss() / 1e6});
  delays.reset();
});
app.listen(Number(process.argv[2]), '127.0.0.1');

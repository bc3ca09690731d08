const express = require('express');

const work = require('./blockers.cjs');

const app = express();
app.get('/health', (_, response) => response.send('ok'));
app.get('/:way/:kind', async ({params: {way, kind}}, response) =>
  response.json([await work[way][kind]()]),
);
app.post('/body', express.json({limit: '100mb'}), (_, response) => response.send('ok'));
const server = app.listen(process.env.PORT ?? 0, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);

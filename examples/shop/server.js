// A small Express service with sign-in, over HTTPS, for docs/fixing-a-health-check.md.
//
//   node server.js [--port 8443] [--hash sync|pool|worker] [--tls DIRECTORY]

import express from 'express';
import {readFileSync} from 'node:fs';
import {readFile} from 'node:fs/promises';
import {createServer} from 'node:https';
import {parseArgs} from 'node:util';

import {PASSWORD_CHECKS} from './auth.js';

const {values: flags} = parseArgs({
  options: {
    port: {type: 'string', default: '8443'},
    hash: {type: 'string', default: 'sync'},
    tls: {type: 'string', default: '.'},
  },
});
const checkPassword = PASSWORD_CHECKS[flags.hash];
const TOKEN = 'demo-token';
const PRODUCTS = Array.from({length: 500}, (_, id) => ({id, name: `Lamp ${id}`}));

/** @type {import('express').RequestHandler} */
const requireSignIn = (request, response, next) => {
  const {authorization, cookie} = request.headers;
  if (authorization === `Bearer ${TOKEN}` || cookie?.includes(`session=${TOKEN}`)) next();
  else response.status(401).json({error: 'sign in first'});
};

const app = express().use(express.json());
app.get('/health', (_, response) => response.json({status: 'ok'}));
app.get('/ready', async (_, response) =>
  response.json({bytes: (await readFile(import.meta.filename)).length}),
);

app.post('/login', async (request, response) => {
  if (await checkPassword(String(request.body?.password))) response.json({token: TOKEN});
  else response.status(401).json({error: 'wrong password'});
});
app.get('/products', requireSignIn, (request, response) => {
  response.json(PRODUCTS.filter(({name}) => name.includes(String(request.query.q))));
});
app.put('/cart', requireSignIn, (request, response) => response.json({items: [request.body]}));

const [key, cert] = ['key', 'cert'].map((name) => readFileSync(`${flags.tls}/${name}.pem`));
createServer({key, cert}, app).listen(Number(flags.port), '127.0.0.1');

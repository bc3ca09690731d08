// Every kind of blocking, each beside what looplab advises for it. A comment marks the line to name.
const bcrypt = require('bcryptjs');
const {exec, execSync} = require('node:child_process');
const crypto = require('node:crypto');
const fs = require('node:fs');
const {setImmediate: nextTurn} = require('node:timers/promises');
const {promisify} = require('node:util');
const {Worker} = require('node:worker_threads');
const zlib = require('node:zlib');

const Papa = require('../packages/node_modules/papaparse');

const ROWS = Array.from({length: 400_000}, (_, id) => ({
  id,
  name: `row ${id}`,
  tags: [id / 7, 'a'],
}));
const DOCUMENT = JSON.stringify(ROWS);
const BYTES = Buffer.from(DOCUMENT.slice(0, 12e6));
const HASH = '$2b$12$' + 'a'.repeat(53);
const TOKYO = {timeZone: 'Asia/Tokyo'};
const FORMAT = new Intl.DateTimeFormat('en', TOKYO);
const CSV_ROW = '1,"row one",0.25,true\n';
const CSV = CSV_ROW.repeat(250_000);
const SLOW_PIPE = process.env.SLOW_PIPE; // as slow to read as a network disk

const inWorker = (code, workerData) =>
  new Promise((resolve) =>
    new Worker(
      `const {parentPort, workerData} = require('worker_threads'); parentPort.postMessage(${code})`,
      {eval: true, workerData},
    ).on('message', resolve),
  );

function hashPassword() {
  crypto.pbkdf2Sync('quick', 'salt', 1, 32, 'sha256');
  return crypto.pbkdf2Sync('hunter2', 'salt', 1_500_000, 32, 'sha256').length; // hash
}

function comparePassword() {
  return bcrypt.compareSync('hunter2', HASH); // bcryptjs
}

function parseDocument() {
  const text = DOCUMENT;
  return JSON.parse(text).length; // parse
}

function writeDocument() {
  const rows = [ROWS, ROWS];
  return JSON.stringify(rows).length; // stringify
}

function checkName() {
  const name = 'a'.repeat(24) + '!';
  return /^(a+)+$/.test(name); // regex
}

function scanText(text = 'some words '.repeat(3e6)) {
  for (let i = 0; i < 24; i++) /[a-z][0-9][xyz]/.test(text); // text
}

function formatRows() {
  for (let i = 0; i < 7000; i++) new Intl.DateTimeFormat('en', TOKYO).format(i); // intl
}

function readTable(csv = CSV) {
  const options = {dynamicTyping: true};
  return Papa.parse(csv, options).data.length; // library
}

function compress() {
  const level = 9;
  return zlib.gzipSync(BYTES, {level}).length; // zlib
}

function readSettings() {
  const path = SLOW_PIPE;
  return fs.readFileSync(path).length; // file
}

function runTool() {
  const command = 'sleep 0.3';
  return execSync(command).length; // child
}

function addUp(count = 1e7) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += Math.sin(i % 1000) * Math.cos(i % 999); // loop
  return sum;
}

async function awaitEach() {
  let sum = 0;
  for (let i = 0; i < 4e4; i++) {
    for (let j = 0; j < 1000; j++) sum += Math.sin(i + j); // microtasks
    await null;
  }
  return sum;
}

function tickOn(left, done, sum = 0) {
  for (let j = 0; j < 1000; j++) sum += Math.sin(left + j); // ticks
  if (left > 0) process.nextTick(tickOn, left - 1, done, sum);
  else done(sum);
}

function renderRow() {
  let sum = 0;
  for (let i = 0; i < 3e5; i++) sum += Math.sin(i); // many
  return sum;
}

function sweepCache() {
  let sum = 0;
  for (let i = 0; i < 2e7; i++) sum += Math.cos(i % 1000); // timer
  return sum;
}

function loadPlugin() {
  const name = 'playwright-core';
  return typeof require(name); // require
}

// Making it in the function could start a collection, and so be the busiest line.
const RECENT = Array(2e5);

function buildIndex() {
  for (let i = 0; i < 6e6; i++) RECENT[i % 2e5] = () => i; // garbage
}

async function inSlices(slices, work) {
  for (let i = 0; i < slices; i++) await nextTurn(work(i));
}

let queue = Promise.resolve();

exports.blocking = {
  hash: hashPassword,
  bcryptjs: comparePassword,
  parse: parseDocument,
  stringify: writeDocument,
  regex: checkName,
  text: () => scanText(),
  intl: formatRows,
  library: () => readTable(),
  zlib: compress,
  file: readSettings,
  child: runTool,
  loop: () => addUp(),
  microtasks: awaitEach,
  ticks: () => new Promise((resolve) => tickOn(4e4, resolve)),
  many: renderRow,
  timer: () => new Promise((resolve) => setTimeout(() => resolve(sweepCache()), 20)),
  require: loadPlugin,
  garbage: buildIndex,
};

const SHARED_DOCUMENT = new Uint8Array(new SharedArrayBuffer(DOCUMENT.length));
SHARED_DOCUMENT.set(Buffer.from(DOCUMENT));
const PARSE_SHARED = 'JSON.parse(Buffer.from(workerData).toString())';

exports.advised = {
  hash: async () =>
    (await promisify(crypto.pbkdf2)('hunter2', 'salt', 1_500_000, 32, 'sha256')).length,
  bcryptjs: () => inWorker(`require('bcryptjs').compareSync('hunter2', workerData)`, HASH),
  parse: () => inWorker(`${PARSE_SHARED}.length`, SHARED_DOCUMENT),
  stringify: () =>
    inSlices(800, (i) => JSON.stringify(ROWS.slice((i % 400) * 1000, (i % 400) * 1000 + 1000))),
  regex: () => /^a+$/.test('a'.repeat(25) + '!'),
  text: () => scanText('some words '.repeat(1000)),
  intl: () => Array.from({length: 7000}, (_, i) => FORMAT.format(i)).length,
  library: () => inSlices(250, () => readTable(CSV_ROW.repeat(1000))),
  zlib: async () => (await promisify(zlib.gzip)(BYTES, {level: 9})).length,
  file: async () => (await fs.promises.readFile(SLOW_PIPE)).length,
  child: () => promisify(exec)('sleep 0.3'),
  loop: () => inSlices(100, () => addUp(1e5)),
  microtasks: () => inSlices(2e4, () => addUp(1000)),
  many: () => (queue = queue.then(() => nextTurn()).then(renderRow)),
  require: loadPlugin, // with LOAD_EARLY
  garbage() {
    const recent = new Int32Array(2e5);
    return inSlices(30, (slice) => recent.fill(slice));
  },
};

// The obvious fixes that are none.
exports.tempting = {
  bcryptjs: () => bcrypt.compare('hunter2', HASH),
  parse: async () => (await inWorker(PARSE_SHARED, SHARED_DOCUMENT)).length,
};

if (process.env.LOAD_EARLY) loadPlugin();

// Bounds that no correct build comes near. The figures themselves come from scripts/bench.

import assert from 'node:assert/strict';
import {readFileSync, readdirSync} from 'node:fs';
import {test} from 'node:test';

import {Client, ask, metrics, post, request} from '../../support/client.js';
import {
  LOOPLAB,
  run,
  scratchDirectory,
  start,
  startListening,
  until,
  withServer,
} from '../../support/program.js';

const MIB = 2 ** 20;

function memory(server, field) {
  const status = readFileSync(`/proc/${server.child.pid}/status`, 'utf8');
  return 1024 * Number(status.match(new RegExp(`${field}:\\s+(\\d+)`))[1]);
}

test('a declared Content-Length reserves nothing', (t) =>
  withServer(t, [], async (server) => {
    const before = memory(server, 'VmData');
    const clients = await Promise.all(Array.from({length: 50}, () => Client.open(server)));
    const head = request('/json/worker', {method: 'POST', headers: {'Content-Length': 200 * MIB}});
    clients.forEach((client) => client.send(head).send('['));
    await until(async () => (await metrics(server)).request_body_bytes === 50);
    assert.ok(memory(server, 'VmData') - before < 100 * MIB);
    clients.forEach((client) => client.close());
  }));

test('a large body is held once, and given back', (t) =>
  withServer(t, [], async (server) => {
    const before = memory(server, 'VmRSS');
    const document = Buffer.alloc(160 * MIB, '[1, 22],')
      .fill('[[1,22],', 0, 8)
      .fill(']', 160 * MIB - 1);
    assert.equal((await post(server, '/json/worker', document)).json.numbers, document.length / 4);
    assert.ok(memory(server, 'VmHWM') - before < 1.25 * document.length);
    await until(() => memory(server, 'VmRSS') - before < 16 * MIB);
  }));

test('a stream of bodies of one block each stays within the limit for all bodies', (t) =>
  withServer(t, ['--max-bodies', '2MiB'], async (server) => {
    const before = memory(server, 'VmRSS');
    const upload = request('/json/sync', {method: 'POST', body: `${' '.repeat(250e3)}1`});
    const client = await Client.open(server);
    for (let i = 0; i < 600; i++) client.send(upload);
    for (let i = 0; i < 600; i++) assert.equal((await client.reply()).status, 200);
    assert.ok(memory(server, 'VmHWM') - before < 8 * MIB);
    client.close();
  }));

test('a body that does not fit in memory gets 503, and the server recovers', async (t) => {
  const limited = 'ulimit -v 200000; exec "$0" serve --port 0 --workers 2';
  const server = await startListening(t, 'sh', ['-c', limited, LOOPLAB]);
  const upload = `head -c 200M /dev/zero | curl -sS --noproxy '*' -w '%{http_code}' -T - "$0"`;
  for (let i = 0; i < 2; i++) {
    const {stdout} = await run('sh', ['-c', upload, `${server.url}/json/worker`]);
    assert.match(stdout, /out of memory.*\n503$/);
    assert.equal((await ask(server, '/file/pool?kb=9')).status, 200);
    assert.equal((await metrics(server)).request_body_bytes, 0);
    assert.equal((await post(server, '/json/worker', `${' '.repeat(1e6)}1`)).json.numbers, 1);
  }
  assert.equal((await metrics(server))['requests_total{route="/json/worker",status="503"}'], 2);
});

test('the largest built-in document and file read take constant memory', (t) =>
  withServer(t, [], async (server) => {
    assert.equal((await ask(server, '/json/worker?mb=256')).json.bytes, 256 * MIB);
    assert.equal((await ask(server, '/file/sliced?kb=1048576')).json.bytes, 1024 * MIB);
    assert.ok(memory(server, 'VmHWM') < 48 * MIB);
  }));

test('the scratch file has no name that a kill could leave behind', async (t) => {
  const directory = scratchDirectory(t);
  const server = await startListening(t, LOOPLAB, ['serve', '--port', '0'], {
    env: {TMPDIR: directory},
  });
  assert.equal((await ask(server, '/file/sync?kb=1')).status, 200);
  assert.deepEqual(readdirSync(directory), []);
});

test('the memory of downloads that were held goes back when their readers leave', async (t) => {
  for (const way of ['whole', 'unpaced']) {
    await withServer(t, [], async (server) => {
      const resident = async () => (await metrics(server)).resident_memory_bytes;
      const before = await resident();
      const clients = await Promise.all(Array.from({length: 3}, () => Client.open(server)));
      for (const client of clients) {
        client.socket.pause();
        client.send(request(`/download/${way}?mb=21`));
      }
      await until(async () => (await resident()) > before + 60e6);
      clients.forEach((client) => client.close());
      await until(async () => (await resident()) < before + 4e6);
    });
  }
});

test('with too little address space it says so, and otherwise it serves', async (t) => {
  const outcomes = new Set();
  for (let mib = 60; mib <= 200; mib += 10) {
    const script = `ulimit -v ${1024 * mib}; exec "$0" serve --port 0 --workers 2`;
    const server = start('sh', ['-c', script, LOOPLAB]);
    t.after(() => server.child.kill('SIGKILL'));
    await until(() => server.stdout || server.child.exitCode !== null || server.child.signalCode);
    if (server.stdout) assert.ok((await fetch(`${server.stdout.match(/http\S+/)[0]}/ready`)).ok);
    server.child.kill();
    const {status, stderr} = await server.ended;
    if (status !== 0) assert.match(stderr, /raise ulimit -v/, `${mib} MiB`);
    outcomes.add(status);
  }
  assert.deepEqual([...outcomes].sort(), [0, 2]);
});

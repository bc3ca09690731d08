import assert from 'node:assert/strict';
import {once} from 'node:events';
import {readFileSync} from 'node:fs';
import {createServer} from 'node:https';
import {createServer as createTcpServer} from 'node:net';
import {test} from 'node:test';

import {until} from '../support/program.js';
import {
  freePort,
  makeCertificate,
  measure,
  scratchFile,
  seenBy,
  sideBySide,
  startAwkward,
} from './measuring.js';

sideBySide('HTTPS', () => {
  test('certificates are checked unless -k, and the name is sent', async (t) => {
    const tls = makeCertificate(t);
    const {port} = await startAwkward(t, '--tls', tls);
    const plain = await startAwkward(t);
    const [byName, byAddress] = ['localhost', '127.0.0.1'].map((host) => `https://${host}:${port}`);
    const trust = ['--cacert', `${tls}/cert.pem`];
    for (const [args, cause] of [
      [[byName], /not trusted \(self.signed certificate\).*--cacert.*-k/],
      [[byAddress, ...trust], /not trusted \(IP address mismatch/],
      [[byName, '--cacert', `${tls}/key.pem`], /holds no certificate/],
      [[`localhost:${port}`], /write https:/],
      [[`https://localhost:${plain.port}`], /write http:/],
    ]) {
      const {status, said} = await measure(t, args);
      assert.equal(status, 2);
      assert.match(said, cause);
    }

    const body = scratchFile(t, 'body', 'x'.repeat(3e6));
    for (const [url, servername, flags] of [
      [`${byName}/named`, 'localhost', trust],
      [`${byAddress}/unnamed`, false, ['-k']],
    ]) {
      const {status, said, runs} = await measure(t, [url, ...flags, '--rate', '2', '--body', body]);
      assert.equal(status, 0, said);
      assert.deepEqual([runs[1].load.ok, runs[1].health.failed, runs[1].fresh.failed], [2, 0, 0]);
      const last = (await seenBy(byName)).at(-1);
      assert.deepEqual([last.servername, last.body.length], [servername, 3e6]);
    }
  });

  test('no probe takes credentials to a server with another certificate', async (t) => {
    const [trusted, other] = [makeCertificate(t), makeCertificate(t)];
    const pems = (tls) => ({
      key: readFileSync(`${tls}/key.pem`),
      cert: readFileSync(`${tls}/cert.pem`),
    });
    const impostor = createServer(pems(other), (_, reply) => reply.end(`${++leaks}`));
    const real = createServer(pems(trusted), (_, reply) => reply.end());
    let [leaks, serving] = [0, real];
    const front = createTcpServer((socket) => serving.emit('connection', socket)).listen(
      0,
      '127.0.0.1',
    );
    t.after(() => front.close());
    await once(front, 'listening');
    const {runs} = await measure(
      t,
      [
        ...['--health', `https://localhost:${front.address().port}/health`, '-d', '3s'],
        ...[
          '--cacert',
          `${trusted}/cert.pem`,
          '-H',
          'Authorization: Bearer hunter',
          '--patience',
          '100ms',
        ],
        ...['--probe-rate', '2', '--probe-timeout', '20s'], // a busy machine is slow to shake hands
      ],
      async (running) => {
        await until(() => running.stderr.includes('Probing'));
        serving = impostor;
      },
    );
    assert.deepEqual([leaks, Object.keys(runs[0].fresh.failures)], [0, ['TLS error']]);
  });

  test('one command starts the Express example and says which request restarts the pod', async (t) => {
    const [tls, port] = [makeCertificate(t), await freePort()];
    const pasted = readFileSync('examples/shop/requests.txt', 'utf8').replaceAll('8443', port);
    const {runs, said, saved} = await measure(t, [
      ...['--requests', scratchFile(t, 'requests.txt', pasted), '--cacert', `${tls}/cert.pem`],
      ...['--rate', '25', '-d', '2s', '--probe-timeout', '300ms', '--patience', '40s'],
      ...['--', 'node', 'examples/shop/server.js', '--tls', tls, '--port', String(port)],
    ]);
    assert.deepEqual(
      runs.map(({name, liveness, load}) => [name, liveness.restart, load.statuses]),
      [
        ['idle', 'no', {}],
        ['/login', 'if_sustained', {200: 50}],
        ['/products', 'no', {200: 50}],
        ['/cart', 'no', {200: 50}],
      ],
    );
    assert.match(said, /would restart this pod if this load went on/);
    assert.doesNotMatch(said + saved, /hunter2|demo-token/);
  });
});

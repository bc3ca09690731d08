import assert from 'node:assert/strict';
import {pbkdf2Sync} from 'node:crypto';
import {test} from 'node:test';

import {ask, post} from '../support/client.js';
import {withServer} from '../support/program.js';

const keyOf = (password, iterations) =>
  pbkdf2Sync(password, 'salt', iterations, 32, 'sha256').toString('hex');

test('pbkdf2 has its defaults, and takes a form or JSON however it is labelled or saved', (t) =>
  withServer(t, [], async (server) => {
    assert.equal((await ask(server, '/pbkdf2/worker')).json.key, keyOf('password', 600_000));
    for (const body of [
      'password=a+%26%C3%A9&iterations=2',
      '\ufeffiterations=2&password=a %26é\r\n',
      '{"password": "a &é", "iterations": 2}',
      '\ufeff\r\n{"password": "a &\\u00e9", "iterations": "2"}\r\n',
    ]) {
      const {json} = await post(server, '/pbkdf2/sync', body, {
        'Content-Type': 'application/x-www-form-urlencoded',
      });
      assert.equal(json.key, keyOf('a &é', 2), body);
    }
  }));

test('a bad parameter is a 400 that names the cause', (t) =>
  withServer(t, [], async (server) => {
    for (const [target, cause, body] of [
      ['/pbkdf2/sync?iteratons=5', /unknown parameter 'iteratons'.*iterations/],
      ['/pbkdf2/sync?salt=a&salt=b', /'salt' is repeated/],
      ['/pbkdf2/sync?salt=a', /'salt' is repeated/, 'salt=b'],
      ['/pbkdf2/sync', /repeated/, '{"salt": "a:", "salt": "b"}'],
      ['/pbkdf2/sync', /'iterations' must be/, '{"iterations": 1.5}'],
      ['/pbkdf2/sync', /'password' must be a string/, '{"password": 1234}'],
      ['/pbkdf2/sync', /JSON/, '{"salt": '],
      ['/pbkdf2/sync?keylen=1025', /'keylen'.*1 to 1024/],
      ['/pbkdf2/sync?digest=md5', /'digest'/],
      ['/pbkdf2/sync?iterations=10000000&keylen=65', /30000000, over the limit/],
      ['/pbkdf2/sync?password=100%', /%25/],
      ['/json/sync?mb=257', /'mb'/],
      ['/json/sync?mb=1', /unknown parameter 'mb'/, '{}'],
      ['/file/sync?path=/etc/passwd', /unknown parameter 'path'/],
      ...['', '0', '-1', '1.5', '1e3', '5x', '%205', '60001', '9'.repeat(30)].map((ms) => [
        `/spin/sync?ms=${ms}`,
        /'ms'/,
      ]),
    ]) {
      const {status, json} = await (body ? post(server, target, body) : ask(server, target));
      assert.equal(status, 400, target);
      assert.match(json.error, cause);
    }
  }));

test('a password appears in no error, log or record', (t) =>
  withServer(t, [], async (server) => {
    const replies = [
      await ask(server, '/pbkdf2/sync?password=hunter&iterations=300000'),
      await ask(server, '/pbkdf2/sync?password=hunter&iterations=hunter'),
      await ask(server, '/pbkdf2/sync?password=hunter&password=hunter%'),
      await ask(server, '/pbkdf2/sync?password=a&hunter'),
      await ask(server, '/pbkdf2/nope?password=hunter'),
      await ask(server, '/pbkdf2/sync&password=hunter'),
      await post(server, '/pbkdf2/sync', 'hunter'),
      await post(server, '/pbkdf2/sync', '{"password": hunter}'),
      await post(server, '/pbkdf2/sync', 'password: hunter=='),
    ];
    for (const path of ['/stalls', '/metrics', '/trace']) replies.push(await ask(server, path));
    assert.doesNotMatch(JSON.stringify(replies) + server.stdout + server.stderr, /hunter/);
  }));

import assert from 'node:assert/strict';
import {join} from 'node:path';
import {test} from 'node:test';

import {Client, ask, request} from '../support/client.js';
import {LOOPLAB, startListening} from '../support/program.js';

test('the example answers its quick route while the offloaded one is running', async (t) => {
  const server = await startListening(t, join(LOOPLAB, '../examples/hello_server'), ['0']);
  const slow = (await Client.open(server)).send(request('/primes').toString().repeat(4));
  assert.equal((await slow.reply()).json.primes, 148_933);
  assert.equal((await ask(server, '/hello')).json, 'hello');
  assert.ok(slow.received.toString().split('primes').length <= 3, 'some were still to come');
  slow.close();
});

// JSON.parse is the judge of what the json job accepts.

import assert from 'node:assert/strict';
import {test} from 'node:test';
import {gzipSync} from 'node:zlib';

import {Client, post} from '../support/client.js';
import {withServer} from '../support/program.js';
import {seeded} from '../support/random.js';

const CHUNK = 32 * 1024;
const SCALARS =
  String.raw`0 -0 -1.5e+3 1E400 0e0 0.0000000000000000000000001 1e99999999999 -1.5E-99999999999
  123456789012345678901234567890 18446744073709551616 -9223372036854775809 1.00000000000000000000000e2
  true false null "" "é😀" "\u0000" "\ud83d\ude00" "\ud800" "\uDC00x" "\ud800\n" "\ud800\u0041" "\\ud800"
  "\"\\\/\b\f\n\r\t" "e123" "\uffff"`.split(/\s+/);

function countValues(value, counts, depth = 0) {
  const kind = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  counts[`${kind}s`]++;
  if (kind !== 'array' && kind !== 'object') return counts;
  counts.depth = Math.max(counts.depth, depth + 1);
  for (const inner of Object.values(value)) countValues(inner, counts, depth + 1);
  return counts;
}

function judge(bytes) {
  try {
    const value = JSON.parse(new TextDecoder('utf-8', {fatal: true}).decode(bytes));
    const counts = {
      bytes: bytes.length,
      objects: 0,
      arrays: 0,
      strings: 0,
      numbers: 0,
      booleans: 0,
      nulls: 0,
      depth: 0,
    };
    return countValues(value, counts);
  } catch {
    return null;
  }
}

function withParser(t, body) {
  return withServer(t, [], async (server) => {
    const client = await Client.open(server);
    const parse = async (document) => {
      const whole = await client.ask('/json/sync', {method: 'POST', body: document});
      const streamed = await post(server, '/json/stream', document);
      assert.deepEqual([streamed.status, streamed.json], [whole.status, whole.json]);
      return whole;
    };
    await body(parse, async (document) => {
      const bytes = Buffer.from(document);
      const {status, json} = await parse(bytes);
      assert.deepEqual(
        status === 400 ? null : json,
        judge(bytes),
        JSON.stringify(bytes.toString('latin1').trim()),
      );
    });
    client.close();
  });
}

test('every kind of value survives being cut by a chunk boundary at every byte', (t) =>
  withParser(t, async (_, assertAgrees) => {
    const bad = [
      '01',
      '1.',
      '1.e1',
      '-',
      '1e',
      '1e+',
      '-x',
      '+1',
      'tru',
      'nulll',
      '"\\x"',
      '"\\u12g4"',
      '"\t"',
      '[1,]',
      '{"a"}',
    ];
    for (const text of [...SCALARS, ...bad]) {
      for (let cut = 0; cut <= Buffer.byteLength(text); cut++) {
        await assertAgrees(' '.repeat(CHUNK - cut) + text);
        await assertAgrees(`[${' '.repeat(CHUNK - cut - 1)}${text}]`);
      }
    }
  }));

test('random documents, whole and damaged, agree with JSON.parse', (t) =>
  withParser(t, async (_, assertAgrees) => {
    const {below, pick} = seeded(8259);
    const value = (depth) => {
      if (depth === 0 || below(3) === 0) return pick(SCALARS);
      const items = Array.from(
        {length: below(4)},
        () => pick(['', ' ', '\r\n\t']) + value(depth - 1),
      );
      return below(2)
        ? `[${items}]`
        : `{${items.map((item, i) => `"${'kmqz'[i].repeat(3)}":${item}`)}}`;
    };
    for (let i = 0; i < 1500; i++) {
      const bytes = Buffer.from(value(3));
      await assertAgrees(bytes);
      bytes[below(bytes.length)] = pick([
        ...Buffer.from('"\\,:]}[0-e.u /'),
        0,
        0x80,
        0xc0,
        0xed,
        0xff,
      ]);
      await assertAgrees(bytes);
    }
  }));

test('an error gives the cause and the byte offset', (t) =>
  withParser(t, async (parse) => {
    for (const [document, offset, cause] of [
      ['', 0, /empty/],
      ['[1, 2', 5, /ends too early/],
      ['{} {}', 3, /follows the document/],
      ['\ufeff[1,]', 6, /syntax/],
      [`[${'1,'.repeat(200e3)}x]`, 400_001, /syntax/],
      [`${' '.repeat(CHUNK - 2)}{}x`, CHUNK, /follows the document/],
    ]) {
      const {status, json} = await parse(document);
      assert.deepEqual([status, json.offset], [400, offset]);
      assert.match(json.error, cause);
    }
  }));

test('the refusal of a UTF-16 or gzip body names that cause, on every route that reads one', (t) =>
  withServer(t, [], async (server) => {
    const utf16 = Buffer.from('\ufeff{"salt": "a"}', 'utf16le');
    for (const [body, cause] of [
      [utf16, /UTF-16/],
      [utf16.subarray(2), /UTF-16/],
      [Buffer.from(utf16).swap16(), /UTF-16/],
      [gzipSync('{"salt": "a"}'), /gzip/],
    ]) {
      for (const path of ['/json/worker', '/json/stream', '/pbkdf2/worker', '/lessons']) {
        const {status, json} = await post(server, path, body);
        assert.equal(status, 400);
        assert.match(json.error, cause, path);
      }
    }
  }));

test('a byte order mark is skipped, and values under a repeated key all count', (t) =>
  withParser(t, async (parse) => {
    const {json} = await parse('\ufeff{"a": 1, "a": 2}\r\n');
    assert.deepEqual([json.bytes, json.numbers, json.strings], [21, 2, 0]);
  }));

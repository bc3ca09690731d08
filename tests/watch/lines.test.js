// The line of a call that was too brief for any capture to catch.

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {findLines} from '../../watch/agents/node/lines.cjs';
import {Sources} from '../../watch/agents/node/sources.cjs';
import {scratchDirectory} from '../support/program.js';

const CODE = `function grow(sizes) {
  let all = Buffer.alloc(0);
  for (const size of sizes)
    all = Buffer.concat([all, Buffer.alloc(size)]);
}`;

test('of two lines that make a call, it is the one where the function was seen', async (t) => {
  const file = join(scratchDirectory(t), 'grow.js');
  writeFileSync(file, CODE);
  const frame = (origin, name, url) => ({
    origin,
    name,
    file: url,
    line: 1,
    node: {callFrame: {url, lineNumber: 0}},
  });
  const work = {owner: frame('user', 'grow', file), callee: frame('node', 'alloc', 'node:buffer')};
  const linesGiven = async (seenOn) => {
    const captures = seenOn.map((line) => ({ms: 5, stack: [{url: file, functionLine: 1, line}]}));
    return (await findLines(work, captures, new Sources())).map(({line}) => line);
  };
  assert.deepEqual(await linesGiven([3, 3, 4]), [4]);
  assert.deepEqual(await linesGiven([3]), [2]);
});

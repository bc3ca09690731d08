// bash and curl are the judges of what a pasted command sends.

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';
import {join} from 'node:path';
import {test} from 'node:test';

import {looplab, run, scratchDirectory} from '../support/program.js';
import {seenBy, startAwkward} from './measuring.js';

// No reply is the expected one, so each is sent once and there is no load.
const script = (url) => String.raw`
# Chrome
curl '${url}/a?x=\[1\]' \
  -H 'accept: */*' \
  -b 'a=1; b=2' \
  -H $'x-odd: it\'s \u0021' \
  --data-raw $'{"a":"\u00e9\\n\x41\101",\r\n"b":"it'\''s @ $5"}' ;
curl '${url}/b' --compressed -X POST -H 'Accept-Encoding: gzip, deflate' -H 'Connection: keep-alive' --data-raw '@literal'
curl --location --request PATCH "${url}/c" --header "X-Quote: \"a\" \\ \$b \c" --data '{
  "on": "two lines"
}'
curl -sSXDELETE -u 'me:pass:word' --url ${url}/d -H 'Accept:' -H 'X-Empty;' -e from -A agent # why not
curl ${url}/e -d a=1 -d @body.txt --data-binary @body.txt --data-urlencode 'q=a b&é~' --data-urlencode f@body.txt
curl -G "${url}/f?a=1" -d b=2 --data-urlencode =c/d -o /dev/null -w '%{http_code}' | cat
curl ${url}/g --json @body.txt --json '1' -H 'content-type: application/vnd+json' && curl -I ${url}/h
curl -T body.txt ${url}/x/../i/ -e 'from;auto' -H @headers.txt --oauth2-bearer abc -H X-Twice:1 -H X-Twice:2
curl ${url}/k -F a=1 -F 'f=@body.txt;type=text/csv' --form 'g=@"body.txt"' -F 'h=<body.txt' --form 'q="a;\"b"' --form-string 's=@x' -H "X-Joined: x""y"
curl ${url}/l -H 'Content-Type: multipart/form-data' -F 'f=@body.txt;filename=é.png'
curl -d '' ${url.replace('//', '//you:p%40ss@')}/j'?'"status"\=400 -g`;

function comparable({method, url, headers, body}) {
  delete headers.expect; // curl's own way of sending an upload
  const boundary = headers['content-type']?.match(/boundary=(.*)/)?.[1];
  if (boundary) {
    body = body.replaceAll(boundary, 'B');
    headers['content-type'] = headers['content-type'].replace(boundary, 'B');
    delete headers['content-length'];
  }
  const agent = headers['user-agent'].replace(/^(curl|looplab)\/.*/, 'its own');
  return {method, url: url.toLowerCase(), body, headers: {...headers, 'user-agent': agent}};
}

test('each command sends what curl sends, however the file was saved', async (t) => {
  const cwd = scratchDirectory(t);
  writeFileSync(join(cwd, 'body.txt'), 'one\r\ntwo é\n');
  writeFileSync(join(cwd, 'headers.txt'), 'X-One: 1\nX-Two: 2\n');
  const {url} = await startAwkward(t);
  const env = {PATH: process.env.PATH, LC_ALL: 'C.UTF-8'};
  assert.equal((await run('bash', ['-c', script(url)], {cwd, env})).status, 0);
  const expected = (await seenBy(url)).map(comparable);
  assert.equal(expected.length, 12);

  // Versions of curl differ on a CR in a file of headers. For looplab it only ends the line.
  writeFileSync(join(cwd, 'headers.txt'), 'X-One: 1\r\nX-Two: 2\r\n');
  const windows = `\ufeff${script(url).replaceAll('\n', '\r\n')}`;
  for (const saved of [script(url), windows, Buffer.from(windows, 'utf16le')]) {
    writeFileSync(join(cwd, 'requests'), saved);
    const {status, stdout} = await looplab(
      ['run', '--requests', 'requests', '--expect-status', '599'],
      {cwd},
    );
    assert.equal(status, 2, stdout);
    assert.deepEqual((await seenBy(url)).slice(-13).map(comparable), [expected[11], ...expected]);
  }
});

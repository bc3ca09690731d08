import {execFileSync} from 'node:child_process';
import {once} from 'node:events';
import {existsSync, readFileSync, writeFileSync} from 'node:fs';
import {createServer} from 'node:net';
import {join} from 'node:path';
import {describe} from 'node:test';

import {LOOPLAB, run, scratchDirectory, start, startListening} from '../support/program.js';

export const AWKWARD = [process.execPath, 'tests/loadtests/awkward_server.js'];

export const startAwkward = (t, ...args) => startListening(t, AWKWARD[0], [AWKWARD[1], ...args]);

/** For tests that mostly wait, and assert nothing about speed. */
export const sideBySide = (name, tests) => describe(name, {concurrency: 5}, tests);

/** The requests that an awkward server has had, but for health checks unless they are asked for. */
export async function seenBy(url, pattern = /^(?!\/health)/) {
  const {stdout} = await run('curl', ['-sgk', '--noproxy', '*', `${url}/seen`]);
  return JSON.parse(stdout).filter((request) => pattern.test(request.url));
}

export function scratchFile(t, name, content) {
  const file = join(scratchDirectory(t), name);
  writeFileSync(file, content);
  return file;
}

export function shutDown(server) {
  server.close();
  server.closeAllConnections();
}

export async function freePort() {
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const {port} = holder.address();
  await once(holder.close(), 'close');
  return port;
}

/** A directory with key.pem and a self-signed cert.pem for localhost. */
export function makeCertificate(t) {
  const directory = scratchDirectory(t);
  const command =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost ' +
    '-keyout key.pem -out cert.pem';
  execFileSync('openssl', command.split(' '), {cwd: directory, stdio: 'ignore'});
  return directory;
}

/** `looplab run`, with its result file read back. `whileRunning` gets the process. To save
 * time, it is brief and blames nobody unless `args` says otherwise. */
export async function measure(t, args, whileRunning = () => {}) {
  const file = join(scratchDirectory(t), 'result.json');
  const brief = Object.entries({'-d': '1s', '--blame-time': '0s'}).filter(
    ([flag]) => !args.includes(flag),
  );
  const running = start(LOOPLAB, ['run', '--out', file, ...brief.flat(), ...args]);
  t.after(() => running.child.kill('SIGKILL'));
  await whileRunning(running);
  const outcome = await running.ended;
  const saved = existsSync(file) ? readFileSync(file, 'utf8') : '{}';
  const said = (outcome.stdout + outcome.stderr).replaceAll('\n', ' ');
  return {...outcome, ...JSON.parse(saved), said, file, saved};
}

// Starts the built program for a test, and makes sure that it ends with the test.

import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {existsSync, mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join, resolve} from 'node:path';
import {setTimeout as sleep} from 'node:timers/promises';

export const LOOPLAB = resolve(process.env.LOOPLAB ?? 'build/looplab');

/** This Node, and the newest, where scripts/test could install it. */
export const NODES = [process.execPath, 'build/tools/nodejs/bin/node'].filter(existsSync);

/** Starts a command. Its `stdout` and `stderr` grow as it runs; `ended` gives its outcome. */
export function start(command, args, {input, ...options} = {}) {
  const child = spawn(command, args, options);
  const running = {child, stdout: '', stderr: ''};
  child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  child.stdin.on('error', () => {}).end(input);
  running.ended = once(child, 'close').then(([status, signal]) => ({
    status,
    signal,
    stdout: running.stdout,
    stderr: running.stderr,
  }));
  return running;
}

export const run = (command, args, options) => start(command, args, options).ended;

export const looplab = (args, options) => run(LOOPLAB, args, options);

/** Waits until `condition` gives something truthy, and returns that. */
export async function until(condition, what = String(condition)) {
  const deadline = Date.now() + 30_000;
  for (;;) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `gave up waiting for: ${what}`);
    await sleep(5);
  }
}

/** Starts a server that prints its URL, and stops it when test `t` ends. */
export async function startListening(t, command, args, options) {
  const server = start(command, args, options);
  t.after(() => server.child.kill('SIGKILL'));
  server.url = await until(() => {
    assert.equal(server.child.exitCode, null, server.stderr);
    return server.stdout.match(/http:\/\/\S+:\d+/)?.[0];
  });
  server.port = Number(new URL(server.url).port);
  return server;
}

export const startServer = (t, flags = [], port = 0) =>
  startListening(t, LOOPLAB, ['serve', '--port', String(port), ...flags]);

/**
 * Runs `body` against `looplab serve` on a free port. The server must then shut down cleanly,
 * which is also when a sanitizer would report.
 */
export async function withServer(t, flags, body) {
  const server = await startServer(t, ['--grace', '100ms', ...flags]);
  await body(server);
  server.child.kill('SIGTERM');
  const {status, stderr} = await server.ended;
  assert.equal(status, 0, stderr);
}

export function scratchDirectory(t) {
  const directory = mkdtempSync(join(tmpdir(), 'looplab-test-'));
  t.after(() => rmSync(directory, {recursive: true, force: true}));
  return directory;
}

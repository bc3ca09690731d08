// Three ways to check a password: on the loop, in libuv's shared pool, and on a thread of its own.

import crypto from 'node:crypto';
import {promisify} from 'node:util';
import {Worker, isMainThread, parentPort} from 'node:worker_threads';

const SALT = 'demo-salt';
const KEY = Buffer.from('1dba9a3b2ca65e6e9844fa46b2bc6eb35a65313f642b6ba2d167b64816b3f3fd', 'hex'); // of "hunter2"

/** @param {string} password */
function checkPassword(password) {
  const key = crypto.pbkdf2Sync(password, SALT, 600000, 32, 'sha256');
  return crypto.timingSafeEqual(key, KEY);
}

/** @param {string} password */
async function checkPasswordInPool(password) {
  const key = await promisify(crypto.pbkdf2)(password, SALT, 600000, 32, 'sha256');
  return crypto.timingSafeEqual(key, KEY);
}

/** @type {Worker | undefined} */
let worker;
/** @type {((isRight: boolean) => void)[]} */
const waiting = [];

/** @param {string} password @returns {Promise<boolean>} */
function checkPasswordInWorker(password) {
  worker ??= new Worker(import.meta.filename).on('message', (isRight) =>
    waiting.shift()?.(isRight),
  );
  worker.postMessage(password);
  return new Promise((resolve) => waiting.push(resolve));
}

if (!isMainThread)
  parentPort?.on('message', (password) => parentPort?.postMessage(checkPassword(password)));

/** @type {Record<string, (password: string) => boolean | Promise<boolean>>} */
export const PASSWORD_CHECKS = {
  sync: checkPassword,
  pool: checkPasswordInPool,
  worker: checkPasswordInWorker,
};

// Preloaded into every Node process of a watched command. docs/finding-the-line.md has the method.
'use strict';

const PACKAGE_MANAGER = /\/(npm|npx|pnpm|yarn|corepack)(-cli)?(\.c?js)?$/;

try {
  const {isMainThread} = require('node:worker_threads');
  if (isMainThread && !PACKAGE_MANAGER.test(process.argv[1])) require('./heartbeat.cjs').start();
} catch {
  // The program must run even where it cannot be watched, as under --permission or another user.
}

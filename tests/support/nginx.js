import {writeFileSync} from 'node:fs';
import {join} from 'node:path';

import {scratchDirectory, start} from './program.js';

/** Starts nginx with this `http` block, as one process unless `main` says otherwise. */
export function startNginx(t, http, main = 'master_process off;') {
  const directory = scratchDirectory(t);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path .;`,
  );
  writeFileSync(
    join(directory, 'nginx.conf'),
    `daemon off; ${main} pid nginx.pid; events {}
     http { access_log off; client_max_body_size 0; ${temporary.join(' ')} ${http} }`,
  );
  const nginx = start('nginx', ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr']);
  t.after(() => (nginx.child.kill('SIGTERM'), nginx.ended));
  return nginx;
}

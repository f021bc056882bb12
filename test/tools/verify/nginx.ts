import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Host, local, until } from '../../support/host.js';

/** Starts nginx in the folder, with this inside `http`. */
export async function startNginx(dir: string, http: string, { host = local as Host, main = 'pcre_jit on;' } = {}) {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${dir};`);
  const config = join(dir, 'nginx.conf');
  writeFileSync(
    config,
    `daemon off; master_process off; error_log stderr warn; pid ${dir}/pid; ${main} events {}
    http { access_log off; ${temporary.join(' ')}\n${http}\n}`,
  );
  const server = host.start(['nginx', '-e', 'stderr', '-p', dir, '-c', config]);
  await until(() => existsSync(join(dir, 'pid')) || server.output().includes('emerg'));
  if (!existsSync(join(dir, 'pid'))) throw new Error(server.output());
  return server;
}

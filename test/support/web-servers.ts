import { readFileSync, writeFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { tempDir } from './cleanup.js';
import { type Host, local, until } from './host.js';

const APACHE_MODULES = 'mpm_event authz_core authz_host dir alias headers remoteip setenvif'.split(' ');

/** What stands around a site's own lines in each server's configuration, and the command that runs it. */
const SERVERS = {
  nginx: (dir: string, site: string) => ({
    command: ['nginx', '-e', 'stderr', '-p', dir, '-c'],
    config: `daemon off; master_process off; user root; error_log stderr error; pid ${dir}/pid; pcre_jit on; events {}
      http {
        access_log off; keepalive_requests 1000000;
        ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${dir};`).join(' ')}
        ${site}
      }`,
  }),
  haproxy: (_dir: string, site: string) => ({
    command: ['haproxy', '-db', '-f'],
    config: `global\nmaxconn 200\nnbthread 1\ndefaults\nmode http\ntimeout client 1m\ntimeout server 1m\ntimeout connect 1m\n${site}`,
  }),
  caddy: (_dir: string, site: string) => ({
    command: ['caddy', 'run', '--adapter', 'caddyfile', '--config'],
    // The site may have global options of its own.
    config: `{\nadmin off\nauto_https off\ndefault_bind 127.0.0.1\n${site.startsWith('{') ? site.slice(1) : `}\n${site}`}`,
  }),
  apache: (dir: string, site: string) => ({
    command: ['apache2', '-X', '-f'],
    config: `ServerName localhost\nServerRoot ${dir}\nPidFile pid\nErrorLog "|/bin/cat"\nMaxKeepAliveRequests 0
      ${APACHE_MODULES.map((name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`).join('\n')}
      ${site}`,
  }),
};

export type ServerName = keyof typeof SERVERS;

export const PROGRAMS = { nginx: 'nginx', haproxy: 'haproxy', caddy: 'caddy', apache: 'apache2' };

/** A request as a proxy on loopback passes it on. The path is sent as it is. */
export function request(port: number, { address, agent, path = '/page', headers = {} }) {
  const options = {
    host: '127.0.0.1',
    port,
    path,
    headers: { 'user-agent': agent, 'x-forwarded-for': address, ...headers },
  };
  return new Promise<IncomingMessage>((resolve, reject) =>
    get(options, (reply) => resolve(reply.resume())).on('error', reject),
  );
}

/** Starts a real server, and waits until it answers on the port that the site names. */
export async function startServer(name: ServerName, site: string, port: number, host: Host = local) {
  const dir = tempDir();
  const { command, config } = SERVERS[name](dir, site);
  writeFileSync(join(dir, 'config'), `${config}\n`);
  // In the zone where a local time ends last.
  const server = host.start([...command, join(dir, 'config')], {
    env: { HOME: dir, TZ: 'Etc/GMT+12' },
    forceKillAfterDelay: 500,
  });
  const answers = async () => !(await host.exec(['curl', '-s', '--noproxy', '*', `127.0.0.1:${port}`])).failed;
  await until(async () => server.child.exitCode !== null || (await answers()), 60);
  if (server.child.exitCode !== null) throw new Error(server.output());
  return server;
}

/**
 * A site that serves the file `page`, believes X-Forwarded-For, and gives the verdict in a header.
 * `out` is the exporter's folder; without it the site is the same but for the verdict.
 */
export function verdictSite(name: ServerName, port: number, root: string, out?: string) {
  const withVerdict = (lines: () => string) => (out ? lines() : '');
  const sites = {
    nginx: () => `${withVerdict(() => `include ${out}/verdict.conf;`)}
      server {
        listen 127.0.0.1:${port}; root ${root}; set_real_ip_from 127.0.0.1; real_ip_header X-Forwarded-For;
        ${withVerdict(() => 'add_header verdict $crawlgate_verdict always;')}
      }`,
    haproxy: () => `frontend site
      bind 127.0.0.1:${port}
      http-request set-src req.hdr_ip(X-Forwarded-For)
      ${withVerdict(() => readFileSync(`${out}/verdict.cfg`, 'utf8'))}
      http-request return content-type text/html file ${root}/page hdr verdict %[var(txn.crawlgate_verdict)]`,
    caddy: () => `{
      servers {
        trusted_proxies static 127.0.0.1
      }
      }
      :${port} {
        root * ${root}
        route {
          ${withVerdict(() => `import ${out}/verdict.caddy`)}
          header verdict {vars.crawlgate_verdict}
          file_server
        }
      }`,
    apache: () => `Listen 127.0.0.1:${port}
      DocumentRoot ${root}
      RemoteIPHeader X-Forwarded-For
      RemoteIPInternalProxy 127.0.0.1
      ${withVerdict(() => `Include ${out}/verdict.conf`)}
      Header always set verdict %{CRAWLGATE_VERDICT}e env=CRAWLGATE_VERDICT`,
  };
  return sites[name]();
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { namespace, until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { listOf, render } from './support.js';

needs('namespace');

/** The last address of a listed prefix, and the one after it. */
const CLIENTS = {
  '66.249.3.31': '200',
  '66.249.3.32': '403',
  '2001:4860:4801:2:ffff:ffff:ffff:ffff': '200',
  '2001:4860:4801:3::': '403',
};

/** Syncs one exporter on a host with no route out. */
async function exported(type, settings = {}, entry = {}) {
  const host = await namespace();
  const gate = gateway({ ...settings, exporters: [{ type, ...entry }] }, host);
  expect((await gate.run('sync')).exitCode).toBe(0);
  const write = (name, text) => {
    writeFileSync(join(gate.dir, name), text);
    return join(gate.dir, name);
  };
  return { host, dir: gate.dir, out: join(gate.stateDir, 'out', type), write };
}

async function expectOnlyListedAdmitted(host, command, paths = ['/']) {
  const status = (client, path) =>
    host.sh(
      `curl -sg -o /dev/null -w '%{http_code}' --interface ${client} 'http://${client.includes(':') ? '[::1]' : '127.0.0.1'}:8080${path}'`,
    );
  for (const client of Object.keys(CLIENTS))
    await host.sh(`ip address add ${client} dev lo ${client.includes(':') ? 'nodad' : ''}`);
  const server = host.start(command);
  await until(() => status('66.249.3.31', '/')).catch(() => expect.unreachable(server.output()));
  for (const path of paths) {
    for (const [client, wanted] of Object.entries(CLIENTS))
      expect(await status(client, path), `${client} ${path}`).toBe(wanted);
  }
}

describe('nginx', () => {
  needs('nginx', 'curl');

  test('admits a listed address and refuses its neighbour, by geo and by allow, with the longest list name', async () => {
    const list = 'a'.repeat(36);
    const { host, dir, out, write } = await exported(
      'nginx',
      { lists: { [list]: ['common-crawlers'] } },
      { lists: [list] },
    );
    const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${dir};`);
    const config = write(
      'nginx.conf',
      `daemon off; master_process off; user root; pid ${dir}/pid; events {}
      http {
        access_log off; ${temporary.join(' ')}
        include ${out}/*.geo.conf;
        server {
          listen 8080; listen [::]:8080;
          location /geo { if ($crawlgate_${list} = 0) { return 403; } empty_gif; }
          location /allow { include ${out}/${list}.allow.conf; deny all; empty_gif; }
        }
      }`,
    );
    const command = ['nginx', '-e', 'stderr', '-p', dir, '-c', config];
    expect((await host.exec([...command, '-t'])).all).not.toMatch(/warn|emerg/);
    await expectOnlyListedAdmitted(host, command, ['/geo', '/allow']);
  });
});

describe('Apache', () => {
  needs('apache2', 'curl');

  test('admits a listed address and refuses its neighbour, inside RequireAll too', async () => {
    const { host, dir, out, write } = await exported('apache');
    const include = `Include ${out}/google_crawlers.require.conf`;
    const nobody = await render('apache', [listOf('nobody', 0)]);
    const config = write(
      'httpd.conf',
      [
        ...['mpm_prefork', 'authz_core', 'authz_host'].map(
          (name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`,
        ),
        ...[
          'ServerName localhost',
          'Listen 127.0.0.1:8080',
          'Listen [::1]:8080',
          `PidFile ${dir}/pid`,
          `ErrorLog ${dir}/log`,
          `DocumentRoot ${dir}`,
        ],
        ...['<Location /plain>', include, '</Location>'],
        ...['<Location /nobody>', nobody['nobody.require.conf'], '</Location>'],
        ...['<Location /all>', '<RequireAll>', 'Require method GET', include, '</RequireAll>', '</Location>'],
      ].join('\n'),
    );
    for (const page of ['plain', 'all']) write(page, 'hello');
    // Started as root, Apache would change to a user that the namespace does not have.
    const command = ['unshare', '--map-user=1000', '--map-group=1000', 'apache2', '-X', '-d', dir, '-f', config];
    await expectOnlyListedAdmitted(host, command, ['/plain', '/all']);
  });
});

describe('HAProxy', () => {
  needs('haproxy', 'curl');

  test('reads the text file, admits a listed address and refuses its neighbour', async () => {
    const { host, out, write } = await exported('text');
    const config = write(
      'haproxy.cfg',
      `global
        maxconn 50
      frontend web
        mode http
        timeout client 5s
        bind 127.0.0.1:8080,[::1]:8080
        acl crawler src -f ${out}/google_crawlers.txt
        http-request deny unless crawler
        http-request return status 200\n`,
    );
    await expectOnlyListedAdmitted(host, ['haproxy', '-db', '-f', config]);
  });
});

describe('firewalld', () => {
  needs('firewall-offline-cmd');

  test('the offline check accepts the sets, empty ones too, in a zone, and drops no entry', async () => {
    const long = 'a'.repeat(28);
    const lists = { google_crawlers: ['common-crawlers'], [long]: ['special-crawlers'] };
    const host = await namespace();
    const gate = gateway(
      { lists, exporters: [{ type: 'firewalld', dir: 'own/ipsets', lists: Object.keys(lists) }] },
      host,
    );
    gate.publish({ 'special-crawlers': ['108.177.0.0/27'] });
    await gate.run('sync');
    const own = join(gate.dir, 'own');
    mkdirSync(join(own, 'zones'));
    writeFileSync(join(own, 'firewalld.conf'), 'DefaultZone=public\n');
    const offline = (...args) => host.exec(['firewall-offline-cmd', '--system-config', own, ...args]);
    expect(
      (await offline('--zone=public', `--add-rich-rule=rule source ipset=${long}_v6 service name=https accept`)).all,
    ).toBe('success');
    expect(await offline('--check-config')).toMatchObject({ exitCode: 0, stderr: '' });
    const entries = await Promise.all(
      ['v4', 'v6'].map((family) => offline(`--ipset=google_crawlers_${family}`, '--get-entries')),
    );
    expect(entries.flatMap(({ stdout }) => stdout.split('\n'))).toEqual(SAMPLE['common-crawlers']);

    writeFileSync(join(own, 'ipsets/google_crawlers_v4.xml'), '<ipset type="hash:net">');
    expect((await offline('--check-config')).exitCode).not.toBe(0);
  });
});

describe('OpenTofu', () => {
  needs('tofu');

  test.each([
    [
      'terraform',
      { google_crawlers_ipv4: 'list(string)', google_crawlers_ipv6: 'list(string)' },
      'var.google_crawlers_ipv6[0]',
      '2001:4860:4801:2::/64',
    ],
    [
      'ncloud-acg',
      { crawlgate_acg_rules: 'list(list(map(string)))' },
      'var.crawlgate_acg_rules[1][0].ip_block',
      '108.177.10.0/27',
    ],
  ])('loads the variables of %s with no warning', async (type, variables, expression, value) => {
    const { host, dir, out } = await exported(type);
    const declarations = Object.entries(variables).map(([name, kind]) => `variable "${name}" { type = ${kind} }\n`);
    writeFileSync(join(out, 'main.tf'), declarations.join(''));
    const env = { HOME: dir, CHECKPOINT_DISABLE: '1', PATH: process.env.PATH };
    const { all } = await host.exec(['tofu', `-chdir=${out}`, 'console'], {
      input: expression,
      env,
      extendEnv: false,
    });
    expect(all.trim()).toBe(`"${value}"`);
  });
});

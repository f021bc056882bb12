import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { namespace, until } from '../../support/host.js';
import { FIREFOX, GOOGLEBOT } from '../../support/logs.js';
import { needs } from '../../support/needs.js';
import { CRAWLER, STRANGER } from '../verify/support.js';
import { quickLaptop } from './in-process.js';
import { clientsOf } from './support.js';

needs('namespace', 'curl');

const [CRAWLER6, PROXY, BROWSER] = ['2001:4860:4801:2::1', '10.0.0.7', '198.51.100.1'];

/** The client, the path, and curl's other arguments. */
const VISITS = [
  [CRAWLER, '/', '-A', GOOGLEBOT],
  [CRAWLER, '/closed?token=s3cret', '-A', GOOGLEBOT],
  [CRAWLER6, '/', '-A', 'Mozilla/5.0 (compatible; Google-InspectionTool/1.0;)'],
  [STRANGER, '/', '-A', GOOGLEBOT, '-H', `X-Forwarded-For: ${CRAWLER}`],
  [STRANGER, '/a"b', '-A', 'googlebot "quoted" \\ 한글\\'],
  ...['jo smith', 'a] "b" [c', 'x -', ''].map((user) => [STRANGER, '/', '-A', GOOGLEBOT, '-u', `${user}:password`]),
  [BROWSER, '/Googlebot', '-A', FIREFOX, '-e', `x" "${GOOGLEBOT}`],
  [BROWSER, '/', '-A', ''],
  [PROXY, '/', '-A', GOOGLEBOT, '-H', `X-Forwarded-For: ${CRAWLER}, ${STRANGER}`],
];
const DIRECT = [`${STRANGER} fake 6`, `${CRAWLER} genuine 2`, `${PROXY} unknown 1`, `${CRAWLER6} genuine 1`];
const THROUGH_PROXY = [`${STRANGER} fake 7`, `${CRAWLER} genuine 2`, `${CRAWLER6} genuine 1`];

/** Makes the visits to a real server, and audits each log that it wrote. `common.log` has no agent field. */
async function expectAudits(serve, logs: Record<string, string[]>) {
  const host = await namespace();
  const gate = quickLaptop();
  for (const client of [CRAWLER, CRAWLER6, STRANGER, PROXY, BROWSER]) {
    await host.sh(`ip address add ${client} dev lo ${client.includes(':') ? 'nodad' : ''}`);
  }
  const server = host.start(serve(gate));
  await until(() => host.sh('ss -Hltn')).catch(() => expect.unreachable(server.output()));
  for (const [client, path, ...more] of VISITS) {
    const url = `http://${client.includes(':') ? '[::1]' : '127.0.0.1'}:8080${path}`;
    await host.exec(['curl', '-sg', '--interface', client, ...more, url], { reject: true });
  }
  const audit = (log: string) => gate.json('audit', '--no-dns', '--trust-proxy', PROXY, join(gate.dir, log));
  for (const [log, clients] of Object.entries(logs)) {
    await until(() => readFileSync(join(gate.dir, log), 'latin1').split('\n').length > VISITS.length);
    const { data, stdout } = await audit(log);
    expect([clientsOf(data), data.unparsedLines], log).toEqual([clients, []]);
    expect(data.refused, log).toMatchObject([{ crawler: 'Googlebot', status: 403, paths: ['/closed'] }]);
    expect(Math.abs(Date.parse(data.last) - Date.now()), log).toBeLessThan(120_000);
    expect(stdout).not.toContain('s3cret');
  }
  expect(await audit('common.log')).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('no User-Agent') });
}

describe('nginx', () => {
  needs('nginx');

  test('every format gives the same verdicts, whatever clients put in their headers', async () => {
    const common = '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent';
    const combined = `${common} "$http_referer" "$http_user_agent"`;
    const json = (...names: string[]) =>
      `{${['remote_addr', 'status', 'http_referer', 'http_user_agent', 'http_x_forwarded_for', ...names].map((name) => `"${name}":"$${name}"`)}}`;
    const formats = {
      common: `'${common}'`,
      vhost: `'$host:$server_port ${combined}'`,
      main: `'${combined} "$http_x_forwarded_for"'`,
      json: `escape=json '${json('time_iso8601', 'request')}'`,
      unescaped: `'${json('msec', 'request_uri')}'`,
    };
    const serve = ({ dir, save }) => {
      const config = save('nginx.conf', [
        `daemon off; master_process off; user root; pid ${dir}/pid; events {} http {`,
        ...['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${dir};`),
        ...Object.entries(formats).map(([name, text]) => `log_format ${name} ${text}; access_log ${name}.log ${name};`),
        'access_log combined.log; server { listen [::]:8080 ipv6only=off;',
        'location / { empty_gif; } location /closed { return 403; } } }',
      ]);
      return ['env', 'TZ=KST-9', 'nginx', '-e', 'stderr', '-p', dir, '-c', config];
    };
    await expectAudits(serve, {
      'combined.log': DIRECT,
      'vhost.log': DIRECT,
      'main.log': THROUGH_PROXY,
      'json.log': THROUGH_PROXY,
      'unescaped.log': THROUGH_PROXY,
    });
  });
});

describe('HAProxy', () => {
  needs('haproxy');

  test.each(['httplog', 'httplog clf'])('with option %s, a dropped crawler was refused', async (option) => {
    const host = await namespace();
    const gate = quickLaptop();
    await host.sh(`ip address add ${CRAWLER} dev lo`);
    const config = gate.save('haproxy.cfg', [
      ...['global', 'log stdout format raw local0', 'frontend web', 'mode http', 'bind :8080', 'timeout client 5s'],
      ...['log global', `option ${option}`, 'capture request header Host len 64'],
      ...['capture request header User-Agent len 256', 'http-request reject'],
    ]);
    const server = host.start(['haproxy', '-db', '-f', config]);
    await until(() => host.sh('ss -Hltn'));
    await host.exec(['curl', '-s', '--interface', CRAWLER, '-A', GOOGLEBOT, 'http://127.0.0.1:8080/']);
    await until(() => server.output().includes('GET'));
    expect((await gate.pipe(server.output(), 'audit', '--no-dns')).stdout).toContain(
      'Googlebot got no response 1 time',
    );
  });
});

describe('Caddy', () => {
  needs('caddy');

  test('a failed request counts once', async () => {
    const host = await namespace();
    const gate = quickLaptop();
    await host.sh(`ip address add ${CRAWLER} dev lo`);
    const config = gate.save('Caddyfile', [
      '{',
      'admin off',
      '}',
      ':8080 {',
      'log',
      'reverse_proxy 127.0.0.1:8081',
      '}',
    ]);
    const server = host.start(['env', `HOME=${gate.dir}`, 'caddy', 'run', '--config', config]);
    await until(() => host.sh('ss -Hltn'));
    await host.exec(['curl', '-s', '--interface', CRAWLER, '-A', GOOGLEBOT, 'http://127.0.0.1:8080/']);
    await until(() => /http\.log\.error/.test(server.output()) && /http\.log\.access/.test(server.output()));
    const { stdout } = await gate.pipe(server.output(), 'audit', '--no-dns');
    expect([stdout.includes('Googlebot got 502 1 time,'), stdout.includes('Could not read')]).toEqual([true, false]);
  });
});

describe('Apache', () => {
  needs('apache2');

  test('every format gives the same verdicts, whatever clients put in their headers', async () => {
    const common = String.raw`%h %l %u %t \"%r\" %>s %O`;
    const combined = String.raw`${common} \"%{Referer}i\" \"%{User-Agent}i\"`;
    const formats = { common, combined, vhost: `%v:%p ${combined}`, forwarded: `${combined} %{X-Forwarded-For}i` };
    const serve = ({ dir, save }) => {
      const config = save('httpd.conf', [
        ...['mpm_prefork', 'authz_core'].map(
          (name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`,
        ),
        ...['ServerName www.example.test', 'Listen 8080', 'PidFile pid', 'ErrorLog error.log', `DocumentRoot ${dir}`],
        ...['<Location /closed>', 'Require all denied', '</Location>'],
        ...Object.entries(formats).map(([name, text]) => `CustomLog ${name}.log "${text}"`),
      ]);
      return ['env', 'TZ=KST-9', 'apache2', '-X', '-d', dir, '-f', config];
    };
    await expectAudits(serve, { 'combined.log': DIRECT, 'vhost.log': DIRECT, 'forwarded.log': THROUGH_PROXY });
  });
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { namespace, until } from '../../support/host.js';
import { FIREFOX, GOOGLEBOT, seeded } from '../../support/logs.js';
import { needs } from '../../support/needs.js';
import { CRAWLER, STRANGER } from '../verify/support.js';
import { quickLaptop } from './in-process.js';
import { scanned } from './support.js';

needs('namespace', 'curl');

const FORMATS = Number(process.env.CRAWLGATE_FORMATS ?? 150);
const [CRAWLER6, PROXY, BEHIND] = ['2001:4860:4801:2::1', '10.0.0.7', '198.51.100.1'];
const ODD_AGENT = 'Googlebot/2.1 "quoted" \\ [a|b]; c, d';

/** The peer, the path, the agent, and curl's other arguments. */
const VISITS = [
  [CRAWLER, '/closed?token=s3cret', GOOGLEBOT, '-e', 'https://a.test/?q=1,2', '-H', 'Accept-Language: ko-KR, en;q=0.5'],
  [BEHIND, '/Googlebot', FIREFOX, '-e', 'https://www.google.com/Googlebot'],
  [CRAWLER6, '/a/b.html', GOOGLEBOT, '-u', 'jo:password', '-b', 'id=1; theme=dark'],
  [STRANGER, '/', ODD_AGENT, '-H', `X-Forwarded-For: ${CRAWLER}`],
  [PROXY, '/', GOOGLEBOT, '-H', `X-Forwarded-For: ${CRAWLER}, ${BEHIND}`],
];
const ROWS = [
  { client: CRAWLER, refusal: 403, agents: [GOOGLEBOT], paths: ['/closed'] },
  { client: CRAWLER6, refusal: 0, agents: [GOOGLEBOT], paths: ['/a/b.html'] },
  { client: STRANGER, refusal: 0, agents: [ODD_AGENT], paths: ['/'] },
  { client: BEHIND, refusal: 0, agents: [GOOGLEBOT], paths: ['/'] },
].map((row) => ({ ...row, requests: 1, doubt: undefined }));

interface Fields {
  /** One of each is in every format. */
  needed: string[][];
  extra: string[];
  /** Those in which a client can put a separator, besides the agent. */
  free: RegExp;
}

/** Fields in any order, with any separator, bare or in quotes or brackets, or as JSON. */
function randomFormats({ needed, extra, free }: Fields) {
  const random = seeded(11);
  const pick = (items) => items[random(items.length)];
  return Array.from({ length: FORMATS }, () => {
    const fields = [...needed.map(pick), ...extra.filter(() => random(4) === 0)]
      .map((field) => ({ field, order: random(1000) }))
      .sort((a, b) => a.order - b.order)
      .map(({ field }) => field);
    if (random(5) === 0) return `{${fields.map((field, index) => `"k${index}":"${field}"`).join(pick([',', ', ']))}}`;
    const separator = pick([' ', ' ', ' ', '\\t', '|', ' - ', ' | ', ';', ',']);
    const dress = (field, index) => {
      // Where a bare field can hold the separator, no reader could tell where it ends.
      const isFree = free.test(field) || (separator === ',' && /forwarded|referer/i.test(field));
      const bare = separator === '\\t' || !isFree ? [field, field, `[${field}]`, `f${index}=${field}`] : [];
      return pick([...bare, `"${field}"`, `f${index}="${field}"`]);
    };
    return fields.map(dress).join(separator);
  });
}

async function expectExact(formats: string[], serve) {
  const host = await namespace();
  const gate = quickLaptop();
  await host.sh(
    [CRAWLER, `${CRAWLER6} nodad`, STRANGER, PROXY, BEHIND].map((each) => `ip address add ${each} dev lo`).join(';'),
  );
  const server = host.start(['env', 'TZ=KST-9', ...serve(gate)]);
  await until(() => host.sh('ss -Hltn')).catch(() => expect.unreachable(server.output()));
  const start = Date.now();
  for (const [client, path, agent, ...more] of VISITS) {
    const url = `http://${client.includes(':') ? '[::1]' : '127.0.0.1'}:8080${path}`;
    await host.exec(['curl', '-sg', '--interface', client, '-A', agent, ...more, url], { reject: true });
  }
  const read = (index) => readFileSync(join(gate.dir, `${index}.log`), 'latin1');
  await until(() => formats.every((_, index) => read(index).split('\n').length > VISITS.length));
  for (const [index, format] of formats.entries()) {
    const { rows, unparsed } = scanned(read(index), { format, proxies: [PROXY] });
    expect({ rows, unparsed }, `${format}\n${read(index)}`).toMatchObject({ rows: ROWS, unparsed: 0 });
    expect(
      rows.every(({ time }) => time > start - 2000 && time <= Date.now()),
      format,
    ).toBe(true);
  }
  const { stdout } = await gate.run(
    'audit',
    '--no-dns',
    '--fakes',
    '--trust-proxy',
    PROXY,
    '--log-format',
    formats[0],
    join(gate.dir, '0.log'),
  );
  expect(stdout).toBe(`${BEHIND}\n${STRANGER}`);
}

describe('nginx', () => {
  needs('nginx');

  test('--log-format reads exactly what random formats write', async () => {
    const formats = randomFormats({
      needed: [
        ['$remote_addr', '$remote_addr:$remote_port'],
        ['$http_x_forwarded_for', '$proxy_add_x_forwarded_for'],
        ['$http_user_agent'],
        ['$status'],
        ['$time_local', '$time_iso8601', '$msec'],
        ['$request', '$request_uri', '$uri$is_args$args', '$request_method $scheme://$host$request_uri', '$uri'],
      ],
      extra:
        '$remote_user $http_referer $body_bytes_sent $request_time $upstream_addr $upstream_response_time $host $server_addr $http_cookie $http_accept_language $ssl_protocol $request_id $pipe $args $cookie_id $server_protocol'.split(
          ' ',
        ),
      free: /cookie|language/,
    });
    await expectExact(formats, ({ dir, save }) => {
      const config = save('nginx.conf', [
        `daemon off; master_process off; user root; pid ${dir}/pid; events {} http {`,
        ...['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${dir};`),
        ...formats.map(
          (format, index) =>
            `log_format f${index} ${index % 2 ? 'escape=json' : ''} '${format}'; access_log ${index}.log f${index};`,
        ),
        'server { listen [::]:8080 ipv6only=off; location / { empty_gif; } location /closed { return 403; } } }',
      ]);
      return ['nginx', '-e', 'stderr', '-p', dir, '-c', config];
    });
  });
});

describe('Apache', () => {
  needs('apache2');

  test('--log-format reads exactly what random formats write', async () => {
    const formats = randomFormats({
      needed: [
        ['%h', '%a', '%{c}a', '%a:%{remote}p'],
        ['%{X-Forwarded-For}i'],
        ['%{User-Agent}i', '%{user-agent}i'],
        ['%>s', '%s'],
        [
          '%t',
          '%{sec}t',
          '%{end:usec}t',
          '%{%FT%T%z}t',
          '%{%F %R:%S %z}t',
          '%{%c %z}t',
          '%{%a %d %b %Y %H:%M:%S}t.%{msec_frac}t %{%z}t',
        ],
        ['%r', '%U%q', '%m %U%q %H', '%U'],
      ],
      extra:
        '%l %u %^FB %{Referer}i %b %O %I %D %{ms}T %v %A %p %P %{Cookie}i %{id}C %{Accept-Language}i %X %k %q %{Content-Type}o %f %%'.split(
          ' ',
        ),
      free: /Cookie|Language|Type/,
    });
    await expectExact(formats, ({ dir, save }) => {
      const config = save('httpd.conf', [
        ...['mpm_prefork', 'authz_core'].map(
          (name) => `LoadModule ${name}_module /usr/lib/apache2/modules/mod_${name}.so`,
        ),
        ...['ServerName www.example.test', 'Listen 8080', 'PidFile pid', 'ErrorLog error.log', `DocumentRoot ${dir}`],
        ...['<Location /closed>', 'Require all denied', '</Location>'],
        ...formats.map((format, index) => `CustomLog ${index}.log "${format.replaceAll('"', '\\"')}"`),
      ]);
      return ['apache2', '-X', '-d', dir, '-f', config];
    });
  });
});

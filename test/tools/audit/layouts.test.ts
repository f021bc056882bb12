import { afterEach, describe, expect, test, vi } from 'vitest';
import { parseLogTime } from '../../../src/tools/audit/layout/time.js';
import { caddyJson, combined, FIREFOX, GOOGLEBOT, IIS_HEADER, iis, nginxJson } from '../../support/logs.js';
import { CRAWLER, STRANGER } from '../verify/support.js';
import { scanned } from './support.js';

afterEach(() => vi.unstubAllEnvs());

const [ISO, PROXY] = ['2026-08-21T14:45:42Z', '198.51.100.7'];
const time = Date.parse(ISO);
const VISITS = [
  { client: '45.0.0.1', agent: FIREFOX, status: 200, path: '/Googlebot', time },
  { client: CRAWLER, agent: GOOGLEBOT, status: 403, path: '/a?b=c', time },
  { client: '2001:db8::9', agent: GOOGLEBOT, status: 200, path: '/d', time },
];
const ROWS = [
  { client: CRAWLER, doubt: undefined, refusal: 403, time, agents: [GOOGLEBOT], paths: ['/a'] },
  { client: '2001:db8::9', doubt: undefined, refusal: 0, time, agents: [GOOGLEBOT], paths: ['/d'] },
];

const json = (make) => (visit) => JSON.stringify(make(visit));
const elb = ({ client, status, path, agent }) =>
  `2026-08-21T14:45:42.000123Z app/web/1 ${client}:41342 10.0.0.1:80 -1 0.002 0.000 ${status} - 90 512 "GET https://a.test:443${path} HTTP/2.0" "${agent}" - -`;

/** A layout's name, how it writes a visit, and its header. */
const LAYOUTS = [
  ['combined', combined],
  ['combined', (visit) => `${combined(visit)} 81 0.004 [default-web-80] [] 10.1.0.4:80 512 0.004 200`],
  ['vhost_combined', (visit) => `www.a.test ${combined(visit)}`],
  ['vhost_combined', (visit) => `127.0.1.1:80 ${combined(visit)}`],
  ['json', nginxJson],
  [
    'json',
    json(({ client, status, path, agent }) => ({
      '@timestamp': ISO,
      clientIp: client,
      statusCode: status,
      URL: path,
      'User-Agent': agent,
    })),
  ],
  ['caddy', caddyJson],
  ['caddy', (visit) => caddyJson(visit).replace(/"remote_ip":"[^"]*"/, `"remote_ip":"${PROXY}"`)],
  ['w3c', iis, IIS_HEADER],
  [
    'w3c',
    ({ client, status, path, agent }) =>
      ['2026-08-21', '14:45:42', 'ICN1', client, path.split('?')[0], status, encodeURI(agent)].join('\t'),
    '#Fields: date time x-edge-location c-ip cs-uri-stem sc-status cs(User-Agent)',
  ],
  [
    'w3c',
    ({ client, status, path, agent }) => `${client} 2026-08-21 14:45:42 "${agent}" ${path} ${status}`,
    '#Fields: c-ip date time cs(User-Agent) cs-uri sc-status',
  ],
  [
    'cloudfront',
    json(({ client, status, path, agent }) => ({
      date: '2026-08-21',
      time: '14:45:42',
      'c-ip': client,
      'cs-uri-stem': path.split('?')[0],
      'sc-status': String(status),
      'cs(User-Agent)': encodeURI(agent),
    })),
  ],
  [
    'json',
    json(({ client, status, path, agent }) => ({
      time: '[21/Aug/2026:16:45:42 +0200]',
      remoteIP: client,
      remote_host: client,
      ip: '-',
      request: path,
      status,
      userAgent: agent,
    })),
  ],
  ['elb', elb],
  ['alb', (visit) => `h2 ${elb(visit)} arn:aws:1 "Root=1-2" "a.test" "-" 0 ${ISO} "forward" "-" "-"`],
  [
    'cloudflare',
    json(({ client, status, path, agent }) => ({
      ClientIP: client,
      ClientRequestURI: path,
      ClientRequestUserAgent: agent,
      EdgeResponseStatus: status,
      EdgeStartTimestamp: time * 1e6,
    })),
  ],
  [
    'google-load-balancer',
    json(({ client, status, path, agent }) => ({
      httpRequest: {
        requestUrl: `https://a.test${path}`,
        status,
        userAgent: agent,
        remoteIp: client,
        serverIp: '10.0.0.1',
      },
      timestamp: ISO,
    })),
  ],
  [
    'traefik',
    json(({ client, status, path, agent }) => ({
      ClientAddr: client.includes(':') ? `[${client}]:50` : `${client}:50`,
      ClientHost: client,
      DownstreamStatus: status,
      RequestPath: path,
      StartUTC: ISO,
      'request_User-Agent': agent,
    })),
  ],
  [
    'haproxy',
    ({ client, status, path, agent }) =>
      `${client}:50 [21/Aug/2026:23:45:42.000] in~ web/s1 1/0/3/6/9 ${status} 27 - - ---- 1/1/1/1/0 0/0 {a.test|${agent}|https://b.test/?q=Yeti} {text/html} "GET ${path} HTTP/1.1"`,
  ],
  [
    'haproxy',
    ({ client, status, path, agent }) =>
      `${client} - - [21/Aug/2026:14:45:42 +0000] "GET ${path} HTTP/1.1" ${status} 27 "" "" 50 001 "in" "web" "s1" 1 0 3 6 9 ---- 1 1 1 1 0 0 0 "" "" "a.test" "${agent}" `,
  ],
  [
    'envoy',
    ({ client, status, path, agent }) =>
      `[${ISO}] "GET ${path} HTTP/2" ${status} - 0 9 3 2 "45.0.0.7,${client}" "${agent}" "id" "a.test" "10.0.0.1:80"`,
  ],
  [
    'istio',
    ({ client, status, path, agent }) =>
      `[${ISO}] "GET ${path} HTTP/2" ${status} - via_upstream - "-" 0 9 3 2 "45.0.0.7" "${agent}" "id" "a.test" "10.0.0.1:80" outbound|80||web 10.0.0.2:50 10.0.0.2:443 ${client.includes(':') ? `[${client}]` : client}:50 a.test -`,
  ],
  [
    'w3c',
    ({ client, status, path, agent }) =>
      `2026.08.21 23:45:42 192.0.2.1 ${path} ${client} ${agent.replaceAll(' ', '+')} ${status} TCP_HIT`,
    '#Fields: date time s-ip cs-uri-stem c-ip cs(User-Agent) sc-status sc-cachehit',
  ],
  [
    'azure-front-door',
    json(({ client, status, path, agent }) => ({
      time: ISO,
      properties: {
        clientIp: '45.0.0.7',
        socketIp: client,
        httpStatusCode: `${status}`,
        requestUri: `https://a.test:443${path}`,
        userAgent: agent,
      },
    })),
  ],
  [
    'azure-front-door',
    json(({ client, status, path, agent }) => ({
      time: ISO,
      clientIp: '45.0.0.7',
      socketIp: client,
      httpStatusCode: status,
      requestUri: path,
      userAgent: agent,
    })),
  ],
  [
    'azure-app-gateway',
    json(({ client, status, path, agent }) => ({
      timeStamp: ISO,
      properties: {
        clientIP: client,
        httpStatus: status,
        requestUri: path,
        userAgent: agent,
        serverRouted: '10.0.0.4:80',
      },
    })),
  ],
  [
    'aws-waf',
    json(({ client, status, path, agent }) => ({
      timestamp: time,
      webaclId: 'arn:aws:wafv2:1',
      action: status === 403 ? 'BLOCK' : 'ALLOW',
      responseCodeSent: null,
      httpRequest: {
        clientIp: client,
        // Each client sends its headers in its own order and letter case.
        headers: [{ name: 'Host', value: 'a.test' }].toSpliced(status % 2, 0, {
          name: status % 2 ? 'User-Agent' : 'user-agent',
          value: agent,
        }),
        uri: path.split('?')[0],
      },
    })),
  ],
  [
    'tomcat',
    json(({ client, status, path, agent }) => ({
      host: client,
      logicalUserName: '-',
      time: '[21/Aug/2026:23:45:42 +0900]',
      request: `GET ${path} HTTP/1.1`,
      statusCode: `${status}`,
      requestHeaders: { 'User-Agent': agent },
    })),
  ],
  [
    'json',
    json(({ client, status, path, agent }) => ({
      timestamp: ISO,
      client_ip: client,
      url: path,
      request_user_agent: agent,
      response_status: status,
    })),
  ],
  [
    'json',
    json(({ client, status, path, agent }) => ({
      start_time: ISO,
      downstream_local_address: '10.0.0.2:443',
      downstream_remote_address: client,
      upstream_host: '10.0.0.1:80',
      ':authority': '192.0.2.1',
      response_code: status,
      'user-agent': agent,
      'x-envoy-origin-path': path,
    })),
  ],
];

const WRAPPERS = [
  ['', (line) => line],
  [' in syslog', (line) => `Aug  1 10:00:00 web1 nginx[7]: ${line}`],
  [' in syslog', (line) => `2026-08-01T10:00:00.123456+09:00 web1 nginx: ${line}`],
  [' in syslog', (line) => `<190>1 2026-08-01T10:00:00Z web1 nginx 7 - - ${line}`],
  [' in Kubernetes', (line) => `2026-08-01T10:00:00.123456789Z stdout F ${line}`],
  [' in Docker', (line) => JSON.stringify({ log: `${line}\n`, stream: 'stdout', time: '2026-08-01T10:00:00Z' })],
  [' in Docker', (line) => `web-1  | ${line}`],
];

test('a line that LiteSpeed has left in quotes is read', () => {
  const text = VISITS.map((visit) => `"${combined(visit)}"`).join('\r\n');
  expect(scanned(text)).toMatchObject({ rows: ROWS, unparsed: 0 });
});

test('a layout reads its lines whatever layout came before', () => {
  vi.stubEnv('TZ', 'Asia/Seoul');
  const writers = LAYOUTS.flatMap(([, write, header]) => (header ? [] : write));
  for (const before of writers) {
    const text = writers.flatMap((write) => [before(VISITS[0]), write(VISITS[1])]).join('\n');
    const requests = scanned(text).rows.flatMap((row) => Array(row.requests).fill(row));
    expect(requests, text).toMatchObject(writers.map(() => ROWS[0]));
  }
});

test('a time of any length does not fit', () => {
  expect(scanned(combined({ client: CRAWLER }).replace(' +0000', ' '.repeat(50))).unparsed).toBe(1);
});

test("Caddy's error line about a request is not counted again", () => {
  const access = caddyJson({ client: CRAWLER, status: 502 });
  const error = access.replace('http.log.access', 'http.log.error.log0');
  expect(scanned([error, access, error, access].join('\n'))).toMatchObject({
    rows: [{ refusal: 502, requests: 2 }],
    unparsed: 0,
    unreadable: 0,
  });
});

describe('a request that got no ordinary status', () => {
  const haproxy = (status, state) =>
    `${CRAWLER}:50 [21/Aug/2026:23:45:42.000] in web/s1 1/0/3/6/9 ${status} 0 - - ${state} 1/1/1/1/0 0/0 {${GOOGLEBOT}} "GET / HTTP/1.1"`;
  const waf = (action, responseCodeSent = null) =>
    JSON.stringify({
      webaclId: 'a',
      action,
      responseCodeSent,
      httpRequest: { clientIp: CRAWLER, headers: [{ name: 'user-agent', value: GOOGLEBOT }] },
    });

  test.each([
    [haproxy(-1, 'PR--'), -1],
    [haproxy(404, 'PR--'), 404],
    [waf('BLOCK'), 403],
    [waf('BLOCK', 429), 429],
    [waf('CHALLENGE'), 202],
  ])('is a refusal in %s', (line, refusal) => {
    expect(scanned(line)).toMatchObject({ rows: [{ refusal }], withoutStatus: 0 });
  });

  test.each([
    haproxy(-1, 'CD--'),
    waf('ALLOW'),
    caddyJson({ client: CRAWLER, status: 0 }),
    ...['-', '000'].map((status) => combined({ client: CRAWLER, status: status as never })),
  ])('is not known to have been served in %s', (line) => {
    expect(scanned(line)).toMatchObject({ rows: [{ refusal: 0 }], withoutStatus: 1 });
  });
});

test('a JSON --log-format needs only the keys that matter, in any order', () => {
  const lines = VISITS.map(({ client, status, path, agent }) =>
    JSON.stringify({
      via: '45.0.0.7',
      누가: { ip: client, browser: [agent] },
      code: status,
      n: 1,
      what: `GET ${path}`,
      at: ISO,
    }),
  );
  for (const format of [
    '{"at":"$time_iso8601","what":"$request_method $request_uri","code":$status,"누가":{"browser":"$http_user_agent","ip":"$remote_addr"}}',
    '{"누가.ip": "%a", "누가.browser": "%{User-Agent}i", "code": %>s, "what": "%m %U%q", "at": "%{%FT%T}tZ"}',
  ]) {
    vi.stubEnv('TZ', 'UTC');
    expect(scanned(Buffer.from(lines.join('\n')).toString('latin1'), { format }).rows, format).toMatchObject(ROWS);
  }
});

test.each(LAYOUTS)('%s is recognised, alone and within the lines of any collector (%#)', (name, write, header) => {
  vi.stubEnv('TZ', 'Asia/Seoul');
  for (const [suffix, wrap] of WRAPPERS) {
    const text = [header ?? [], VISITS.map(write)].flat().map(wrap).join('\n');
    for (const format of [undefined, name]) {
      expect(scanned(text, { format }), text).toMatchObject({ rows: ROWS, unparsed: 0, layouts: [name + suffix] });
    }
  }
});

describe('a line with two addresses', () => {
  const TAIL = '[$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"';
  const HEADS = [
    '$remote_addr $http_x_forwarded_for - $remote_user',
    '$http_x_forwarded_for $remote_addr - $remote_user',
    '$remote_addr - $http_x_forwarded_for',
    '$host $remote_addr - $http_x_forwarded_for',
    '$http_x_forwarded_for, $remote_addr - $remote_user',
    '$proxy_add_x_forwarded_for - $remote_user',
  ];
  const lineOf = (head, peer, forwarded) => {
    const values = {
      host: 'a.test',
      remote_addr: peer,
      http_x_forwarded_for: forwarded,
      proxy_add_x_forwarded_for: `${forwarded}, ${peer}`,
    };
    return combined({ client: 'HEAD' }).replace(
      'HEAD - -',
      head.replace(/\$(\w+)/g, (_, name) => values[name] ?? '-'),
    );
  };

  test.each(HEADS)('as in %s is unknown, until the format says which is the peer', (head) => {
    const text = [lineOf(head, PROXY, `10.9.9.9, ${CRAWLER}`), lineOf(head, STRANGER, CRAWLER)].join('\n');
    expect([...new Set(scanned(text, { proxies: [PROXY] }).rows.map(({ doubt }) => doubt))]).toEqual(['two-addresses']);
    expect(scanned(text, { proxies: [PROXY], format: `${head} ${TAIL}` }).rows).toMatchObject([
      { client: CRAWLER, doubt: undefined },
      { client: STRANGER, doubt: undefined },
    ]);
  });

  test.each([
    { ClientAddr: `${PROXY}:50`, ClientHost: CRAWLER, 'request_User-Agent': GOOGLEBOT },
    { remote_addr: PROXY, client_ip: CRAWLER, agent: GOOGLEBOT },
    { remote_addr: PROXY, remote_host: PROXY, client_ip: CRAWLER, ip: CRAWLER, agent: GOOGLEBOT },
  ])('as in %j is unknown, until the peer is trusted', (entry) => {
    expect(scanned(JSON.stringify(entry)).rows).toMatchObject([{ doubt: 'two-addresses' }]);
    expect(scanned(JSON.stringify(entry), { proxies: [PROXY] }).rows).toMatchObject([
      { client: CRAWLER, doubt: undefined },
    ]);
  });

  test.each([
    { real_ip: CRAWLER, remote: STRANGER },
    { client_ip: CRAWLER, conn: { from: `${STRANGER}:50` } },
    { remote_addr: CRAWLER, remote_ip: STRANGER },
    { ip: CRAWLER, downstream_remote_address: `${STRANGER}:50` },
    { source: { ip: CRAWLER }, client: { ip: STRANGER } },
    { remote_addr: CRAWLER, client_ip: CRAWLER, ip: STRANGER, remote: '-' },
  ])('under two keys that may name the client, as in %j, is unknown', (entry) => {
    // The first line is parsed, and the second is read by the pattern made from it.
    const line = JSON.stringify({ ...entry, agent: GOOGLEBOT });
    expect(scanned(`${line}\n${line}`).rows).toMatchObject([{ doubt: 'two-addresses', requests: 2 }]);
  });

  test('in a W3C column that is not known is unknown, until the peer is trusted', () => {
    const rows = [`${PROXY} ${CRAWLER}`, `${STRANGER} -`].map((addresses) => `192.0.2.1 Googlebot/2.1 ${addresses}`);
    const text = ['#Fields: s-ip cs(User-Agent) c-ip RealClient', ...rows].join('\n');
    const direct = { client: STRANGER, doubt: undefined };
    expect(scanned(text).rows).toMatchObject([{ client: PROXY, doubt: 'two-addresses' }, direct]);
    expect(scanned(text, { proxies: [PROXY] }).rows).toMatchObject([{ client: CRAWLER, doubt: undefined }, direct]);
  });

  test("in CloudFront's X-Forwarded-For, which escapes its spaces, is from the last", () => {
    const text = `#Fields: x-edge-location c-ip cs(User-Agent) x-forwarded-for\nICN1\t${PROXY}\tGooglebot/2.1\t45.0.0.7,\\x20${CRAWLER}`;
    expect(scanned(text, { proxies: [PROXY] }).rows).toMatchObject([{ client: CRAWLER, doubt: undefined }]);
  });

  test.each([
    [`"45.0.0.8:8080" "${CRAWLER}"`, PROXY, 'two-addresses'],
    [`"45.0.0.8" "${CRAWLER}"`, PROXY, 'two-addresses'],
    [`"${CRAWLER}" 0.003 2001:db8::8`, PROXY, 'two-addresses'],
    ['"45.0.0.8:8080"', PROXY, 'two-addresses'],
    ['"45.0.0.8:80, [2001:db8::8]:80" "-"', PROXY, 'two-addresses'],
    [`"a.test" "${CRAWLER}"`, PROXY, 'two-addresses'],
    ['"-" 0.003', PROXY, 'proxy'],
    [`"${CRAWLER}" "a.test" 0.003`, CRAWLER, undefined],
    [`"${CRAWLER}:51234"`, CRAWLER, undefined],
    ['"2001:db8::9"', '2001:db8::9', undefined],
    [`"45.0.0.8:80 \\" \\"45.0.0.9, ${STRANGER}"`, STRANGER, undefined],
  ])('with %s after the agent, from a trusted proxy, is from %s with the doubt %s', (trailing, client, doubt) => {
    const text = [PROXY, '45.0.0.1'].map((peer) => `${combined({ client: peer })} ${trailing}`).join('\n');
    expect(scanned(text, { proxies: [PROXY] }).rows).toMatchObject([
      { client, doubt },
      { client: '45.0.0.1', doubt: undefined },
    ]);
  });
});

test.each(['ko-KR,ko;q=0.9', 'TLSv1.2', 'HIT', 'HTTP/2.0', 'theme=dark', '-'])(
  "with %s in the agent's place, a claim in a later field is unread, and one in an earlier field is none",
  (agent) => {
    const later = `${combined({ client: STRANGER, agent })} 0.003 "${GOOGLEBOT}"`;
    const earlier = combined({ client: STRANGER, agent, path: '/Googlebot', referrer: GOOGLEBOT, forwarded: FIREFOX });
    for (const [, wrap] of WRAPPERS) {
      expect(scanned(wrap(later))).toMatchObject({ rows: [], unparsed: 1 });
      expect(scanned(wrap(earlier))).toMatchObject({ rows: [], unparsed: 0 });
    }
  },
);

test("a token after a browser's agent is no claim", () => {
  const line = combined({ client: STRANGER, agent: FIREFOX, forwarded: GOOGLEBOT });
  expect(scanned(line)).toMatchObject({ rows: [], unparsed: 0 });
});

test.each(['$uri$args', '$document_uri$query_string', '$uri$arg_id'])('%s has no path that can be shown', (target) => {
  const format = `$remote_addr ${target} "$http_user_agent"`;
  expect(scanned(`${STRANGER} /aSECRET "${GOOGLEBOT}"`, { format })).toMatchObject({
    rows: [{ client: STRANGER, paths: [''] }],
    withoutPath: 1,
  });
});

test('a CustomLog that only names its format is refused for that', () => {
  expect(() => scanned('', { format: 'CustomLog $LOGS/access.log combined' })).toThrow('give the LogFormat');
});

test('clients that differ only in their IPv6 network are told apart', () => {
  const clients = Array.from({ length: 5000 }, (_, index) => `2a02:${(index + 1).toString(16)}::1`);
  expect(scanned(clients.map((client) => combined({ client })).join('\n')).rows.map(({ client }) => client)).toEqual(
    clients,
  );
});

test('a host name in place of the address is counted, and not judged', () => {
  const client = 'crawl-66-249-1-1.googlebot.com';
  expect(scanned(combined({ client })).rows).toMatchObject([{ client, doubt: 'no-address' }]);
});

test.each([
  `log_format main '$remote_addr $status "$request" '\n    '[$time_local] "$http_user_agent"';`,
  `'$remote_addr $status "$request" ' '[\${time_local}] "$http_user_agent"'`,
  String.raw`LogFormat "%h %>s \"%r\" %t \"%{User-agent}i\"" short`,
  String.raw`%a %s \"%m %U%q %H\" [%{%d/%b/%Y:%T}t %{%z}t] \"%!200,304{User-Agent}i\"`,
  `# Ours\nlog_format "main" escape=json # it's "short"\n '$remote_addr $status "$request" ' # a "b"; c\r\n # '$pipe '\n '[$time_local] "$http_user_agent"'; access_log 'a.log' main;`,
  `'$remote_addr $status "$request" ' # the client's\n '[$time_local]' ' "$http_user_agent"';`,
  String.raw`"$remote_addr $status \"$request\" " "[$time_local] \"$http_user_agent\"";`,
  'LogFormat \\\n  "%h %>s \\"%r\\" \\\r\n%t \\"%{User-Agent}i\\"" "short"',
  String.raw`CustomLog "|rotatelogs a.%Y 86400" "%h %>s \"%r\" %t \"%{User-Agent}i\"" "expr=-z %{HTTP:X}"`,
  String.raw`"%h %>s \"%r\" %t \"%{User-Agent}i\""`,
  String.raw`"%h %>s \"%r\" %t \"%{User-Agent}i\"" short`,
])('--log-format may be pasted as %s', (format) => {
  const lines = VISITS.map(
    ({ client, status, path, agent }) =>
      `${client} ${status} "GET ${path} HTTP/1.1" [21/Aug/2026:23:45:42 +0900] "${agent}"`,
  );
  expect(scanned(lines.join('\n'), { format }).rows).toMatchObject(ROWS);
});

test.each([' ', ';', '#', ' # ', ''])('fields in quotes with %j between them are a format as they stand', (between) => {
  const format = `"$remote_addr"${between}"$http_user_agent"`;
  expect(scanned(`"${STRANGER}"${between}"${GOOGLEBOT}"`, { format }).rows).toMatchObject([{ client: STRANGER }]);
});

test('with unquoted fields, a client cannot shift a forged address into the place of its own', () => {
  const format = '$http_referer $remote_addr $http_user_agent';
  const { rows, unparsed } = scanned(`- ${STRANGER} ${GOOGLEBOT}\nx ${CRAWLER} ${STRANGER} ${GOOGLEBOT}`, { format });
  expect([rows.map(({ client }) => client), unparsed]).toEqual([[STRANGER], 1]);
});

test('a line gets its own time, whatever the line before it had', () => {
  vi.stubEnv('TZ', 'Asia/Seoul');
  const times = [
    ['21/Aug/2026:14:45:42 +0000', '2026-08-21T14:45:42.000Z'],
    ['21/Aug/2026:14:03:09 +0000', '2026-08-21T14:03:09.000Z'],
    ['21/Aug/2026:14:03:09 +0530', '2026-08-21T08:33:09.000Z'],
    ['21/Aug/2026:14:03:09.655', '2026-08-21T05:03:09.655Z'],
    ['21/Aug/2026:15:00:00 +0530', '2026-08-21T09:30:00.000Z'],
    ['21/Aug/2026:02:00:00 +0530', '2026-08-20T20:30:00.000Z'],
    ['21/Aug/2026:25:00:00 +0530', null],
    ['21/Aug/2026:15:61:00 +0530', null],
    ['21/Aug/2026:15:0x:00 +0530', null],
    ['2026-08-21T14:59:59Z', '2026-08-21T14:59:59.000Z'],
    ['2026-08-21T14:00:01.250999Z', '2026-08-21T14:00:01.250Z'],
    ['2026-08-21T14:45+09:00', '2026-08-21T05:45:00.000Z'],
    ['1787323542.5', '2026-08-21T14:45:42.500Z'],
    ['1787323542500000', '2026-08-21T14:45:42.500Z'],
  ];
  for (const [before] of times) {
    for (const [text, expected] of times) {
      parseLogTime(before);
      expect(new Date(parseLogTime(text)).toJSON(), `${text} after ${before}`).toBe(expected);
    }
  }
});

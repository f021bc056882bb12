import { cloudFrontDecoded, type Layout, type Role } from './layout.js';

const COMBINED =
  '$remote_addr $_ident $_user [$_any_time] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"$_forwarded_and_more';
const ELB =
  '$time_iso8601 $elb $remote_addr:$remote_port $target $t1 $t2 $t3 $status $target_status $received $sent "$request" "$http_user_agent"$_more';

/** The layouts that are recognised with no flag, as format strings. No line fits two with different results. */
export const TEXT_LAYOUTS: readonly [name: string, format: string][] = [
  ['combined', COMBINED],
  ['vhost_combined', `$_virtual_host ${COMBINED}`],
  ['list_combined', `$_address_list${COMBINED}`],
  ['alb', `$type ${ELB}`],
  ['elb', ELB],
  [
    'haproxy',
    '$remote_addr:$remote_port [$_any_time] $frontend $backend $timers $status $bytes $cookie $set_cookie $end $connections $queues $_captures"$request"$_more',
  ],
];

/** A role, or a half of a time in UTC. */
export type Field = Role | 'date' | 'clock';

/** For each field, the keys that may hold it, the best first; all of `other` count. A dot leads into an object. */
export type JsonKeys = Partial<Record<Field, string[]>>;

const CLIENT_HEADERS = ['cf_connecting_ip', 'true_client_ip', 'x_real_ip'].flatMap((name) => [`http_${name}`, name]);
const ADDRESS_KEYS = ['client_ip', 'real_ip', 'client_addr', 'client_address', 'src_ip', 'source_ip', 'client', 'ip'];
const CLIENT_KEYS = [
  'remote_addr',
  'remote_ip',
  'remote_address',
  'remote_host',
  ...ADDRESS_KEYS,
  'source.ip',
  'client.ip',
  'remote',
  'downstream_remote_address',
];

type JsonLayout = [name: string, marker: RegExp, keys: JsonKeys, decodeAgent?: Layout['decodeAgent']];

/**
 * A line is read by the first of these whose marker matches one of its keys, and whose `client` it has. A key with no
 * dot matches in any letter case, with or without "_", "-" and "@".
 */
export const JSON_LAYOUTS: readonly JsonLayout[] = [
  [
    'caddy',
    /^request$/,
    {
      client: ['request.client_ip', 'request.remote_ip', 'request.remote_addr'],
      forwarded: ['request.headers.X-Forwarded-For'],
      agent: ['request.headers.User-Agent'],
      time: ['ts'],
      status: ['status'],
      target: ['request.uri'],
    },
  ],
  [
    'google-load-balancer',
    /^httpRequest$/,
    {
      client: ['httpRequest.remoteIp'],
      agent: ['httpRequest.userAgent'],
      time: ['timestamp'],
      status: ['httpRequest.status'],
      target: ['httpRequest.requestUrl'],
    },
  ],
  [
    'traefik',
    /^(DownstreamStatus|request_User-Agent)$/,
    {
      client: ['ClientAddr', 'ClientHost'],
      // Traefik copies ClientHost from X-Forwarded-For, and its settings decide whether a client can forge that.
      other: ['ClientHost'],
      forwarded: ['request_X-Forwarded-For', 'ClientHost'],
      agent: ['request_User-Agent'],
      time: ['StartUTC', 'time'],
      status: ['DownstreamStatus'],
      target: ['RequestPath'],
    },
  ],
  [
    'cloudflare',
    /^(ClientRequest|Edge)[A-Z]/,
    {
      client: ['ClientIP'],
      agent: ['ClientRequestUserAgent'],
      time: ['EdgeStartTimestamp', 'EdgeEndTimestamp'],
      status: ['EdgeResponseStatus'],
      target: ['ClientRequestURI', 'ClientRequestPath'],
    },
  ],
  [
    'cloudfront',
    /^(x-edge-|cs\(|cs-uri-)/,
    {
      client: ['c-ip'],
      forwarded: ['x-forwarded-for'],
      agent: ['cs(User-Agent)'],
      time: ['timestamp(ms)', 'timestamp'],
      date: ['date'],
      clock: ['time'],
      status: ['sc-status'],
      target: ['cs-uri-stem'],
      query: ['cs-uri-query'],
    },
    cloudFrontDecoded,
  ],
  [
    'json',
    /./,
    {
      client: CLIENT_KEYS,
      other: CLIENT_KEYS,
      forwarded: [
        'http_x_forwarded_for',
        'x_forwarded_for',
        'forwarded_for',
        'xff',
        ...CLIENT_HEADERS,
        ...ADDRESS_KEYS,
      ],
      agent: ['http_user_agent', 'user_agent', 'agent', 'ua', 'user_agent.original'],
      time: ['time_iso8601', 'time_local', 'msec', 'ts', 'time', 'timestamp', 'datetime', 'start_time'],
      status: [
        'status',
        'http_status',
        'status_code',
        'response_status',
        'response_code',
        'http.response.status_code',
        'code',
      ],
      target: ['request_uri', 'request', 'request_url', 'uri', 'path', 'request_path', 'url', 'url.original'],
      query: ['args', 'query_string', 'query'],
    },
  ],
];

/** The fields of a W3C `#Fields` line, in lower case. */
export const W3C_FIELDS: Readonly<Record<string, Field>> = {
  'c-ip': 'client',
  'x-forwarded-for': 'forwarded',
  'cs(x-forwarded-for)': 'forwarded',
  'cs(user-agent)': 'agent',
  date: 'date',
  time: 'clock',
  'sc-status': 'status',
  'cs-uri': 'target',
  'cs-uri-stem': 'target',
  'cs-uri-query': 'query',
};

const STAMP = String.raw`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)`;

/** What a log collector puts before each line. */
export const PREFIXES: readonly [name: string, pattern: string][] = [
  ['Kubernetes', `${STAMP} std(?:out|err) F `],
  ['Kubernetes', String.raw`\[pod/[^\] \n]+\] `],
  ['syslog', String.raw`(?:<\d+>)?(?:[A-Z][a-z]{2} [ \d]\d [\d:.]+|${STAMP}) (?:[^ \n]+ )?[^ \n]+: `],
  ['syslog', String.raw`<\d+>1 (?:[^ \n]+ ){5}(?:-|(?:\[[^\]\n]*\])+) `],
  ['Docker', String.raw`[\w.-]+ +\| `],
  ['Docker', `${STAMP} `],
];

import { cloudFrontDecoded, type Field, type Layout } from './layout.js';

export interface JsonLayout extends Partial<Pick<Layout, 'decodeAgent' | 'repeats'>> {
  name: string;
  /** Matches a key that only this layout has. */
  marker: RegExp;
  /** For each field, the keys that may hold it, the best first; all of `other` count. A dot leads into an object. */
  keys: { client: string[] } & Partial<Record<Field, string[]>>;
  /** Whether each site chooses its own keys, so that one which is not listed may hold a client's address. */
  isOpen?: boolean;
}

const HEADERS = ['cf_connecting_ip', 'true_client_ip', 'x_real_ip'];
const LIST_KEYS = ['forwarded_for', 'xff', 'proxy_add_x_forwarded_for', 'x_forward_for'];
const ADDRESS_KEYS = ['client_ip', 'real_ip', 'client_addr', 'client_address', 'src_ip', 'source_ip', 'client', 'ip'];
const PEER_KEYS = ['remote_addr', 'remote_ip', 'remote_address', 'remote_host'];
const CLIENT_KEYS = [...PEER_KEYS, ...ADDRESS_KEYS, 'source.ip', 'client.ip', 'remote', 'downstream_remote_address'];

/** The keys under which sites log a request's header. */
function header(name: string): string[] {
  return [`http_${name}`, name, `request_${name}`, `request_headers.${name}`];
}

/** Azure's logs have these under `properties`, and its query tools export them without that. */
function azure(...names: string[]): string[] {
  return names.flatMap((name) => [`properties.${name}`, name]);
}

/**
 * A line is read by the first of these whose marker and `client` it has. A key matches in any letter case, with or
 * without "_", "-" and "@".
 */
export const JSON_LAYOUTS: readonly JsonLayout[] = [
  {
    name: 'caddy',
    marker: /^request\./,
    keys: {
      client: ['request.client_ip', 'request.remote_ip', 'request.remote_addr'],
      forwarded: ['request.headers.X-Forwarded-For'],
      agent: ['request.headers.User-Agent'],
      time: ['ts'],
      status: ['status'],
      target: ['request.uri'],
    },
    repeats: /"logger": ?"http\.(?!log\.access)/,
  },
  {
    name: 'aws-waf',
    marker: /^webaclId$/,
    keys: {
      client: ['httpRequest.clientIp'],
      forwarded: ['httpRequest.headers.x-forwarded-for'],
      agent: ['httpRequest.headers.user-agent'],
      time: ['timestamp'],
      status: ['responseCodeSent'],
      action: ['action'],
      target: ['httpRequest.uri'],
      query: ['httpRequest.args'],
    },
  },
  {
    name: 'google-load-balancer',
    marker: /^httpRequest\./,
    keys: {
      client: ['httpRequest.remoteIp'],
      agent: ['httpRequest.userAgent'],
      time: ['timestamp'],
      status: ['httpRequest.status'],
      target: ['httpRequest.requestUrl'],
    },
  },
  {
    name: 'azure-front-door',
    marker: /^(properties\.)?socketIp$/i,
    keys: {
      client: azure('socketIp'),
      // Front Door copies it from the client's own X-Forwarded-For.
      forwarded: azure('clientIp'),
      agent: azure('userAgent'),
      time: ['time', 'TimeGenerated'],
      status: azure('httpStatusCode'),
      target: azure('requestUri'),
    },
  },
  {
    name: 'azure-app-gateway',
    marker: /^properties\.httpStatus$/,
    keys: {
      client: ['properties.clientIP'],
      agent: ['properties.userAgent'],
      time: ['timeStamp', 'time'],
      status: ['properties.httpStatus'],
      target: ['properties.originalRequestUriWithArgs', 'properties.requestUri'],
    },
  },
  {
    name: 'traefik',
    marker: /^(DownstreamStatus|request_User-Agent)$/,
    keys: {
      client: ['ClientAddr', 'ClientHost'],
      // Traefik copies ClientHost from X-Forwarded-For, and its settings decide whether a client can forge that.
      other: ['ClientHost'],
      forwarded: ['request_X-Forwarded-For', 'ClientHost'],
      agent: ['request_User-Agent'],
      time: ['StartUTC', 'time'],
      status: ['DownstreamStatus'],
      target: ['RequestPath'],
    },
  },
  {
    name: 'cloudflare',
    marker: /^(ClientRequest|Edge)[A-Z]/,
    keys: {
      client: ['ClientIP'],
      agent: ['ClientRequestUserAgent'],
      time: ['EdgeStartTimestamp', 'EdgeEndTimestamp'],
      status: ['EdgeResponseStatus'],
      target: ['ClientRequestURI', 'ClientRequestPath'],
    },
  },
  {
    name: 'cloudfront',
    marker: /^(x-edge-|cs\(|cs-uri-)/,
    keys: {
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
    decodeAgent: cloudFrontDecoded,
  },
  {
    name: 'tomcat',
    marker: /^logicalUserName$/,
    keys: {
      client: ['remoteAddr', 'host'],
      forwarded: ['requestHeaders.X-Forwarded-For'],
      agent: ['requestHeaders.User-Agent'],
      time: ['time'],
      status: ['statusCode'],
      target: ['request', 'path'],
    },
  },
  {
    name: 'json',
    marker: /./,
    keys: {
      client: CLIENT_KEYS,
      other: CLIENT_KEYS,
      forwarded: [
        ...header('x_forwarded_for'),
        ...LIST_KEYS,
        ...HEADERS.flatMap(header),
        'proxy_protocol_addr',
        ...ADDRESS_KEYS,
      ],
      agent: [...header('user_agent'), 'agent', 'ua', 'user_agent.original'],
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
      target: [
        'request_uri',
        'request',
        'request_url',
        'uri',
        'path',
        'request_path',
        'url',
        'url.original',
        'x_envoy_origin_path',
      ],
      query: ['args', 'query_string', 'query'],
    },
    isOpen: true,
  },
];

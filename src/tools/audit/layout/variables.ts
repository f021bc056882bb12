import { type Field, QUOTED } from './layout.js';

/** What a variable of a format string holds. One that is not listed is any text up to the next separator. */
export interface Variable {
  role?: Field;
  /** What it looks like. If the pattern has a group, that is the value. */
  pattern?: string;
  /** What the pattern's second group holds. */
  secondRole?: Field;
}

const ADDRESS = String.raw`[\w:[][\w.:%[\]-]*`;
const NUMBER = String.raw`[\d.-]*`;
const TWO_DIGITS = String.raw`[ \d]\d`;

/**
 * The variables by nginx's names. Of two with one role, the earlier is used. Names that start with "_" stand for
 * what only Apache or a built-in layout has.
 */
export const VARIABLES: Readonly<Record<string, Variable>> = {
  remote_addr: { role: 'client', pattern: ADDRESS },
  realip_remote_addr: { role: 'client', pattern: ADDRESS },
  _remote_host: { role: 'client', pattern: ADDRESS },
  http_x_forwarded_for: { role: 'forwarded' },
  proxy_add_x_forwarded_for: { role: 'forwarded' },
  http_cf_connecting_ip: { role: 'forwarded' },
  http_true_client_ip: { role: 'forwarded' },
  http_x_real_ip: { role: 'forwarded' },
  proxy_protocol_addr: { role: 'forwarded' },
  http_user_agent: { role: 'agent' },
  status: { role: 'status', pattern: String.raw`\d{3}|-1?|0` },
  _original_status: { role: 'status', pattern: String.raw`\d{3}|-` },
  request: { role: 'target' },
  request_uri: { role: 'target' },
  uri: { role: 'target' },
  document_uri: { role: 'target' },
  args: { role: 'query' },
  query_string: { role: 'query' },
  _query: { role: 'query' },
  is_args: { pattern: String.raw`\??` },

  time_iso8601: { role: 'time', pattern: String.raw`\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:?\d\d)` },
  time_local: { role: 'time', pattern: String.raw`\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}` },
  msec: { role: 'time', pattern: String.raw`\d{10}\.\d{3}` },
  _epoch: { role: 'time', pattern: String.raw`\d{10}(?:\d{3}){0,2}` },
  _date: { role: 'date', pattern: String.raw`\d{4}-\d\d-\d\d` },
  _year: { role: 'year', pattern: String.raw`\d{4}` },
  _month: { role: 'month', pattern: String.raw`\d\d|[A-Z][a-z]{2}` },
  _day: { role: 'day', pattern: TWO_DIGITS },
  _clock: { role: 'clock', pattern: String.raw`\d\d:\d\d:\d\d` },
  _hour: { role: 'hour', pattern: TWO_DIGITS },
  _minute: { role: 'minute', pattern: TWO_DIGITS },
  _second: { role: 'second', pattern: TWO_DIGITS },
  _zone: { role: 'zone', pattern: String.raw`[+-]\d{4}` },

  body_bytes_sent: { pattern: NUMBER },
  bytes_sent: { pattern: NUMBER },
  request_time: { pattern: NUMBER },
  remote_port: { pattern: NUMBER },
  server_port: { pattern: NUMBER },
  scheme: { pattern: '[a-z]*' },

  _any_time: { role: 'time', pattern: String.raw`\d\d[\w/:.+ -]{1,38}` },
  _ident: { pattern: '-|[a-z]+' },
  // A client can send any name. But " - " shows a cut-off line that runs into the next, whose agent is another's.
  // Some servers are set to log X-Forwarded-For in its place.
  _user: { role: 'other', pattern: String.raw`-|""|(?:(?! - (?!\[))[^"\n])*?` },
  // An address with a web server's port is the server's own. Any other address may be the peer's.
  _virtual_host: { role: 'other', pattern: String.raw`[\w.-]+:(?:80|443|8\d{3})|([^ ,\n]+)` },
  _address_list: { role: 'other', pattern: String.raw`[^"[\n]{1,400}, ?` },
  _forwarded_and_more: {
    role: 'forwarded',
    secondRole: 'trailing',
    // HAProxy's form of this layout has a port and milliseconds here.
    pattern: String.raw`(?:(?! \d+ \d{3} "(?<="" "" \d+ \d{3} "))[ \t]+"?((?<=")${QUOTED}|[^"\r\n]*)([^\r\n]*))?`,
  },
  _more: { pattern: String.raw`(?: [^\r\n]*)?` },
  _end_state: { role: 'action' },
  _quoted_captures: { role: 'agent', pattern: String.raw`(?: "([^\r\n]*)")?` },
  _captures: { role: 'agent', pattern: String.raw`(?:\{([^}\n]*)\} (?:\{[^}\n]*\} )?)?` },
};

/** Apache's directives that matter, as variables. Headers are named by rule. */
export const APACHE_DIRECTIVES: Readonly<Record<string, string>> = {
  '%a': 'remote_addr',
  '%{c}a': 'realip_remote_addr',
  '%h': '_remote_host',
  '%{c}h': '_remote_host',
  '%u': 'remote_user',
  '%r': 'request',
  '%U': 'uri',
  '%q': '_query',
  '%>s': 'status',
  '%s': '_original_status',
  '%b': 'body_bytes_sent',
  '%B': 'body_bytes_sent',
  '%O': 'bytes_sent',
  '%D': 'request_time',
  '%T': 'request_time',
  '%p': 'server_port',
  '%{sec}t': '_epoch',
  '%{msec}t': '_epoch',
  '%{usec}t': '_epoch',
  '%{msec_frac}t': 'request_time',
  '%{usec_frac}t': 'request_time',
};

/** The letters of strftime that stand for several others. */
export const STRFTIME_SHORTHANDS: Readonly<Record<string, string>> = { '%R': '%H:%M', '%c': '%a %b %e %T %Y' };

/** The letters of strftime, which Apache's %{...}t takes. */
export const STRFTIME: Readonly<Record<string, string>> = {
  F: '_date',
  Y: '_year',
  m: '_month',
  b: '_month',
  h: '_month',
  d: '_day',
  e: '_day',
  T: '_clock',
  X: '_clock',
  H: '_hour',
  M: '_minute',
  S: '_second',
  z: '_zone',
  s: '_epoch',
};

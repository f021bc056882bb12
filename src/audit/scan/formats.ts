import { parseTime } from '../../time.js';

/** The fields of one log line. Text holds the log's bytes, one character each. */
export interface Request {
  client: string;
  agent: string;
  /** Milliseconds; NaN if the line has no time. */
  time: number;
  status: number;
  path: string;
  /** X-Forwarded-For, or nothing. */
  forwarded: string;
}

const QUOTED = String.raw`[^"\\\n]*(?:\\.[^"\\\n]*)*`;
/** What may come before a line: a byte order mark, or the hole that `copytruncate` leaves. */
const LEAD = String.raw`(?:\xef\xbb\xbf)?[\0 \t]*`;
/**
 * Any client can put any name here. But " - " shows a cut-off line that runs into the next, and one client must not
 * get the other's agent.
 */
const USER = String.raw`(?:-|""|(?:(?! - (?!\[))[^"\n])+?)`;
const COMBINED = new RegExp(
  String.raw`${LEAD}(?:[^ ,\n]+ )??([^ \n]+) (?:-|[a-z]+) ${USER} \[([^\]["\n]{10,40})\] ` +
    String.raw`"(${QUOTED})" (\d{3}) [\d-]+ "${QUOTED}" "(${QUOTED})"(?:[ \t]+(?:"(${QUOTED})"|([^"\r\n]*))[^\r\n]*)?\r*\n`,
  'y',
);
const JSON_START = new RegExp(`${LEAD}\\{`, 'y');

/** Reads the line that starts at `start` and whose line feed is at `end`, in whichever format it is. */
export function parseLine(text: string, start: number, end: number): Request | undefined {
  JSON_START.lastIndex = start;
  if (JSON_START.test(text)) return parseJsonLine(text.slice(JSON_START.lastIndex - 1, end).trimEnd());
  COMBINED.lastIndex = start;
  const fields = COMBINED.exec(text) as string[] | null;
  const time = fields ? timeOf(fields[2] as string) : Number.NaN;
  if (!fields || Number.isNaN(time)) return undefined;
  return {
    client: fields[1] as string,
    agent: fields[5] as string,
    time,
    status: Number(fields[4]),
    path: pathOf(fields[3] as string),
    forwarded: fields[6] ?? fields[7] ?? '',
  };
}

/** The target of a request line, without its query, which can hold secrets. */
function pathOf(request: string): string {
  const start = request.indexOf(' ') + 1;
  let end = request.indexOf('?', start);
  if (end < 0) end = request.indexOf(' ', start);
  return request.slice(start, end < 0 ? undefined : end);
}

type Json = Record<string, unknown>;

/** nginx has no fixed JSON format, so each field goes by its variable's name or a usual short one. */
const KEYS = {
  client: ['remote_addr', 'remote_ip', 'client_ip', 'remoteAddr', 'clientip', 'client', 'ip'],
  agent: ['http_user_agent', 'user_agent', 'userAgent', 'useragent', 'agent', 'ua'],
  time: ['time_iso8601', 'time_local', 'msec', 'ts', 'time', 'timestamp', '@timestamp'],
  path: ['request_uri', 'request', 'uri', 'path', 'url'],
  forwarded: ['http_x_forwarded_for', 'x_forwarded_for', 'forwarded_for', 'xff'],
};

function parseJsonLine(text: string): Request | undefined {
  // Some formats end in a comma, to be wrapped in an array later.
  const line = text.endsWith(',') ? text.slice(0, -1) : text;
  let entry: Json;
  try {
    // Without `escape=json`, nginx writes \xHH, and a client could hide its requests by sending one quote.
    entry = JSON.parse(
      line.includes('\\x') ? line.replace(/\\(\\|x)/g, (all, c) => (c === 'x' ? '\\u00' : all)) : line,
    );
  } catch {
    return undefined;
  }
  // Caddy nests the request, and leaves out a header that was not sent.
  const request = isObject(entry.request) ? entry.request : entry;
  const headers = isObject(request.headers) ? request.headers : undefined;
  const client = field(request, KEYS.client);
  const agent = headers ? header(headers, 'User-Agent') : field(entry, KEYS.agent);
  if (client === undefined || agent === undefined) return undefined;
  return {
    client,
    agent,
    time: timeOf(field(entry, KEYS.time) ?? ''),
    status: Number(entry.status) || 0,
    path: pathOf(field(request, KEYS.path) ?? ''),
    forwarded: headers ? header(headers, 'X-Forwarded-For') : (field(entry, KEYS.forwarded) ?? ''),
  };
}

function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null;
}

function field(entry: Json, keys: readonly string[]): string | undefined {
  for (const key of keys) {
    const value = entry[key];
    if (typeof value === 'string' || typeof value === 'number') return String(value);
  }
  return undefined;
}

function header(headers: Json, name: string): string {
  const values = headers[name];
  return Array.isArray(values) ? values.filter((value) => typeof value === 'string').join(', ') : '';
}

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const CLF_TIME = /^(\d\d)\/([A-Z][a-z]{2})\/(\d{4}):(\d\d:\d\d:\d\d)(?:\.\d+)? ([+-]\d{4})$/;
/** Where the minutes stand in both `21/Aug/2026:14:45:42 +0000` and, one earlier, `2026-08-21T14:45:42Z`. */
const MINUTES = { clf: 15, iso: 14 };
let hour = { head: '?', tail: '', start: 0 };

/** Neighbouring lines share their hour, which is then parsed once. */
function timeOf(text: string): number {
  const at = text[2] === '/' ? MINUTES.clf : MINUTES.iso;
  const offset = (sixtieths(text, at) * 60 + sixtieths(text, at + 3)) * 1000;
  if (Number.isNaN(offset)) return parseStamp(text);
  const [head, tail] = [text.slice(0, at), text.slice(at + 5)];
  if (head !== hour.head || tail !== hour.tail) hour = { head, tail, start: parseStamp(text) - offset };
  return hour.start + offset;
}

/** The minutes or seconds that follow a colon, or NaN. */
function sixtieths(text: string, at: number): number {
  const [tens, ones] = [text.charCodeAt(at) - 48, text.charCodeAt(at + 1) - 48];
  return text[at - 1] === ':' && tens >= 0 && tens < 6 && ones >= 0 && ones < 10 ? tens * 10 + ones : Number.NaN;
}

function parseStamp(text: string): number {
  // Seconds since 1970, or milliseconds.
  if (/^\d{10}(\.\d+)?$/.test(text)) return Number(text) * 1000;
  if (/^\d{13}(\.\d+)?$/.test(text)) return Number(text);
  const [, day, name = '', year, clock, zone] = CLF_TIME.exec(text) ?? [];
  const month = String(MONTHS.indexOf(name) / 3 + 1).padStart(2, '0');
  return Date.parse(parseTime(day ? `${year}-${month}-${day}T${clock}${zone}` : text) ?? '');
}

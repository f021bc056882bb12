import { messageOf } from '../base/errors.js';
import { BITS, FAMILIES, FAMILY_NAME, type Family, familyOf, parseAddress } from '../base/ip/address.js';
import { type Prefix, parsePrefix, prefixAround } from '../base/ip/prefix.js';
import { LINE_END, oneLine, quote, utf8 } from '../base/text.js';
import { parseTime, type Time } from '../base/time.js';

export const FORMAT_NAME = {
  google: "JSON in Google's schema",
  cloudflare: "JSON in Cloudflare's schema",
  plain: 'a plain list',
  geofeed: 'a geofeed',
} as const;

export type FeedFormat = keyof typeof FORMAT_NAME;

/** A range file's entries, before any limit is applied. */
export interface FeedEntries {
  /** Undefined for a selection. */
  format?: FeedFormat;
  created?: Time | undefined;
  /** Each entry's prefix, or the reason why it is not one. */
  entries: readonly (Prefix | string)[];
  /** An entry's place and text, for a refusal. */
  describe(index: number): string;
  /** The address in which the text ends, if no line end shows that it is whole. */
  openEnd?: string | undefined;
}

/** The bytes alone tell the format, because a stored or mirrored copy comes with nothing else. */
export function readEntries(bytes: Uint8Array): FeedEntries {
  const text = textOf(bytes);
  // No JSON document, whole or cut off, starts like a comment or an address.
  const start = text.trimStart().slice(0, 4096).trim();
  if (/^(#|\d+\.\d+\.|[\da-f]{0,4}:)/i.test(start.replace(INVISIBLE, ''))) return readLines(text, 'plain');
  const { prefixes, creationTime, result, success } = fieldsOf(parseJson(text));
  if (Array.isArray(prefixes)) return readGoogle(prefixes, creationTime);
  if (success === true && fieldsOf(result).ipv4_cidrs) return readCloudflare(fieldsOf(result));
  throw new OtherSchema(`it has no "prefixes" list; it says ${oneLine(start, 300)}`);
}

/** It is JSON that only `select` can read. */
export class OtherSchema extends Error {}

export function readGeofeed(bytes: Uint8Array): FeedEntries {
  return readLines(textOf(bytes), 'geofeed');
}

/** The text of a file that may hold addresses. */
export function textOf(bytes: Uint8Array): string {
  const start = new TextDecoder().decode(bytes.subarray(0, 4096)).trim();
  if (!start) throw new Error('it is empty');
  if (!start.startsWith('<')) return utf8(bytes);
  const title = /<title[^>]*>([^<]+)/i.exec(start)?.[1];
  throw new Error(`it is an HTML page, not JSON${title ? `, titled ${quote(title, 100)}` : ''}`);
}

const INVISIBLE = /[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}](?<![ \t\r\n])/gu;

/** Shows each invisible character as `<U+200B>`, so that a refused entry does not look like a valid one. */
export function showInvisible(text: string, limit = 100): string {
  const hex = (char: string): string => (char.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  const shown = text.slice(0, limit + 1).replace(INVISIBLE, (char) => `<U+${hex(char)}>`);
  return oneLine(shown, limit);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not JSON, or is cut off (${showInvisible(messageOf(error), 200)})`);
  }
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return (value ?? {}) as Record<string, unknown>;
}

function readGoogle(list: readonly unknown[], creationTime: unknown): FeedEntries {
  const time = creationTime ?? '';
  if (typeof time !== 'string') throw new Error('its creationTime is not a date');
  const created = time ? parseTime(time) : undefined;
  if (time && !created) throw new Error(`its creationTime "${showInvisible(time, 60)}" is not a date`);
  const entries = list.map((entry, index) => {
    const { ipv4Prefix, ipv6Prefix } = fieldsOf(entry);
    if (typeof ipv4Prefix === 'string' && ipv6Prefix === undefined) return parseInFamily(ipv4Prefix, 'ipv4');
    if (typeof ipv6Prefix === 'string' && ipv4Prefix === undefined) return parseInFamily(ipv6Prefix, 'ipv6');
    throw new OtherSchema(`${describeJson(list, index)}, is not one ipv4Prefix or one ipv6Prefix`);
  });
  return { format: 'google', created, entries, describe: (index) => describeJson(list, index) };
}

function readCloudflare(result: Record<string, unknown>): FeedEntries {
  const list = FAMILIES.flatMap((family): unknown[] => {
    const cidrs = result[`${family}_cidrs`];
    if (!Array.isArray(cidrs) || cidrs.length === 0) throw new Error(`its "${family}_cidrs" list is empty or missing`);
    return cidrs;
  });
  return { format: 'cloudflare', entries: list.map(parseEntry), describe: (index) => describeJson(list, index) };
}

function parseInFamily(text: string, family: Family): Prefix | string {
  const prefix = parseEntry(text);
  return typeof prefix === 'string' || prefix.family === family ? prefix : `is not ${FAMILY_NAME[family]}`;
}

function describeJson(list: readonly unknown[], index: number): string {
  return `entry ${index + 1}, ${showJson(list[index])}`;
}

/** Shows the first level alone: JSON may be nested more deeply than the stack allows. */
export function showJson(top: unknown, limit?: number): string {
  const text = JSON.stringify(top, (_, value) => (value !== top && value instanceof Object ? '...' : value));
  return showInvisible(text, limit);
}

/** One entry on each line, where `#` starts a comment. In a geofeed (RFC 8805) the entry is the first column. */
function readLines(text: string, format: 'plain' | 'geofeed'): FeedEntries {
  const lines = text.split(LINE_END);
  const entryOf = format === 'plain' ? /^[ \t]*([^#]*[^# \t])?/ : /^[ \t"]*([^#,]*[^#," \t])?/;
  const listed = lines
    .map((line, index) => ({ number: index + 1, entry: entryOf.exec(line)?.[1] ?? '' }))
    .filter(({ entry }) => entry !== '');
  if (listed.length === 0) throw new Error('it has only comments');
  const entries = listed.map(({ entry }) => {
    const isRow = entry.includes(',') && typeof parseEntry(entry.split(',')[0]) !== 'string';
    return isRow ? 'has several columns; to read the first, set format: geofeed' : parseEntry(entry);
  });
  // A cut inside a prefix's length leaves a prefix that is too wide. A cut before the slash leaves a valid address.
  const addresses = listed.filter(({ entry }) => !entry.includes('/'));
  const openEnd = addresses.at(-1)?.entry === lines.at(-1)?.trimStart() ? addresses.at(-1)?.entry : undefined;
  if (openEnd && listed.length > 1 && addresses.length === 1 && typeof entries.at(-1) !== 'string') {
    entries[entries.length - 1] = 'looks cut off: it alone has no prefix length, and no line end follows it';
  }
  const describe = (index: number): string =>
    `line ${listed[index]?.number}, "${showInvisible(listed[index]?.entry ?? '')}"`;
  return { format, entries, describe, openEnd };
}

/** A prefix, or an address as a prefix of one. Anything else gives the reason why it is neither. */
export function parseEntry(value: unknown): Prefix | string {
  const text = typeof value === 'string' ? value.replace(/^ +|(?<! ) +$/g, '') : '';
  if (text.includes('/')) return parsePrefix(text);
  const address = parseAddress(text);
  return address === undefined ? 'is not an address or a CIDR prefix' : prefixAround(address, BITS[familyOf(address)]);
}

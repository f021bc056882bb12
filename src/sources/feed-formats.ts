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
  format: FeedFormat;
  created?: Time | undefined;
  /** Each entry's prefix, or the reason why it is not one. */
  entries: readonly (Prefix | string)[];
  /** An entry's place and text, for a refusal. */
  describe(index: number): string;
}

/** The bytes alone tell the format, because a stored or mirrored copy comes with nothing else. */
export function readEntries(bytes: Uint8Array): FeedEntries {
  const start = new TextDecoder().decode(bytes.subarray(0, 4096)).trim();
  if (!start) throw new Error('it is empty');
  if (start.startsWith('<')) {
    const title = /<title[^>]*>([^<]+)/i.exec(start)?.[1];
    throw new Error(`it is an HTML page, not JSON${title ? `, titled ${quote(title, 100)}` : ''}`);
  }
  const text = utf8(bytes);
  // No JSON document, whole or cut off, starts like a comment or an address.
  if (/^(#|\d+\.\d+\.|[\da-f]{1,4}:)/i.test(start.replace(INVISIBLE, ''))) return readPlainList(text);
  const { prefixes, creationTime, result, success } = fieldsOf(parseJson(text));
  if (Array.isArray(prefixes)) return readGoogle(prefixes, creationTime);
  if (success === true && fieldsOf(result).ipv4_cidrs) return readCloudflare(fieldsOf(result));
  throw new Error(`it has no "prefixes" list; it says ${oneLine(start, 300)}`);
}

const INVISIBLE = /[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}](?<![ \t\r\n])/gu;

/** Shows each invisible character as `<U+200B>`, so that a refused entry does not look like a valid one. */
export function showInvisible(text: string, limit = 100): string {
  const hex = (char: string): string => (char.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  const shown = text.slice(0, limit + 1).replace(INVISIBLE, (char) => `<U+${hex(char)}>`);
  return oneLine(shown, limit);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not JSON, or is cut off (${showInvisible(messageOf(error), 200)})`);
  }
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return (value ?? {}) as Record<string, unknown>;
}

function readGoogle(list: readonly unknown[], creationTime: unknown): FeedEntries {
  const time = creationTime ?? '';
  if (typeof time !== 'string') throw new Error('its creationTime is not a date');
  if (list.length === 0) throw new Error('its "prefixes" list is empty');
  const created = time ? parseTime(time) : undefined;
  if (time && !created) throw new Error(`its creationTime "${showInvisible(time, 60)}" is not a date`);
  const entries = list.map((entry) => {
    const { ipv4Prefix, ipv6Prefix } = fieldsOf(entry);
    if (typeof ipv4Prefix === 'string' && ipv6Prefix === undefined) return parseInFamily(ipv4Prefix, 'ipv4');
    if (typeof ipv6Prefix === 'string' && ipv4Prefix === undefined) return parseInFamily(ipv6Prefix, 'ipv6');
    return 'is not one ipv4Prefix or one ipv6Prefix';
  });
  return { format: 'google', created, entries, describe: (index) => describeJson(list, index) };
}

function readCloudflare(result: Record<string, unknown>): FeedEntries {
  const list = FAMILIES.flatMap((family): unknown[] => {
    const cidrs = result[`${family}_cidrs`];
    if (!Array.isArray(cidrs) || cidrs.length === 0) throw new Error(`its "${family}_cidrs" list is empty or missing`);
    return cidrs;
  });
  const entries = list.map((entry) => (typeof entry === 'string' ? parsePrefix(entry) : 'is not a CIDR prefix'));
  return { format: 'cloudflare', entries, describe: (index) => describeJson(list, index) };
}

function parseInFamily(text: string, family: Family): Prefix | string {
  const prefix = parsePrefix(text);
  return typeof prefix === 'string' || prefix.family === family ? prefix : `is not ${FAMILY_NAME[family]}`;
}

/** Shows the first level alone: JSON may be nested more deeply than the stack allows. */
function describeJson(list: readonly unknown[], index: number): string {
  const entry = list[index];
  const text = JSON.stringify(entry, (_, value) => (value !== entry && value instanceof Object ? '...' : value));
  return `entry ${index + 1}, ${showInvisible(text)}`;
}

/** One prefix or address on each line. `#` starts a comment. */
function readPlainList(text: string): FeedEntries {
  const lines = text.split(LINE_END);
  const listed = lines
    .map((line, index) => ({ number: index + 1, entry: /^[ \t]*([^#]*[^# \t])?/.exec(line)?.[1] ?? '' }))
    .filter(({ entry }) => entry !== '');
  if (listed.length === 0) throw new Error('it has only comments');
  // A cut inside a prefix's length leaves a prefix that is too wide. A cut before the slash leaves a valid address.
  const addresses = listed.filter(({ entry }) => !entry.includes('/'));
  const lastIsCut = listed.length > 1 && addresses.length === 1 && addresses[0]?.number === lines.length;
  const entries = listed.map(({ entry }) => (entry.includes('/') ? parsePrefix(entry) : parseHost(entry)));
  if (lastIsCut && !lines.at(-1)?.includes('#') && typeof entries.at(-1) !== 'string') {
    entries[entries.length - 1] = 'looks cut off: it alone has no prefix length, and no line end follows it';
  }
  const describe = (index: number): string =>
    `line ${listed[index]?.number}, "${showInvisible(listed[index]?.entry ?? '')}"`;
  return { format: 'plain', entries, describe };
}

function parseHost(text: string): Prefix | string {
  const address = parseAddress(text);
  return address === undefined ? 'is not an address or a CIDR prefix' : prefixAround(address, BITS[familyOf(address)]);
}

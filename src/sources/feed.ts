import * as z from 'zod';
import { digestOfLines, sha256 } from '../digest.js';
import { messageOf } from '../errors.js';
import { FAMILY_NAME } from '../ip/address.js';
import { cidrsOf, type Prefix, parsePrefix } from '../ip/prefix.js';
import { isPublic } from '../ip/public.js';
import { byAddress, merge, type RangeSet } from '../ip/ranges.js';
import { oneLine, quote, utf8 } from '../text.js';
import { between, DAY, minuteOf, parseTime, type Time } from '../time.js';
import type { Source } from './catalogue.js';

/** One range file, read. */
export interface Feed {
  bytes: Uint8Array;
  /** SHA-256 of the bytes, which names the stored copy. */
  file: string;
  /** SHA-256 of the prefixes, which names the snapshot. */
  digest: string;
  /** In numeric order, each once. */
  prefixes: readonly Prefix[];
  addresses: RangeSet;
  created: Time | undefined;
}

const fileSchema = z.object({ creationTime: z.string().nullish(), prefixes: z.array(z.unknown()) });

/** Reads a file in Google's schema, whole or not at all. `refuse` may give a reason against a well-formed entry. */
export function parseFeed(bytes: Uint8Array, refuse?: (prefix: Prefix) => string | undefined): Feed {
  const { data, error } = fileSchema.safeParse(parseJson(bytes));
  if (!data) {
    if (error.issues.every(({ path }) => path[0] === 'creationTime')) throw new Error('its creationTime is not a date');
    throw new Error(`it has no "prefixes" list; it says ${oneLine(startOf(bytes), 300)}`);
  }
  if (data.prefixes.length === 0) throw new Error('its "prefixes" list is empty');
  const created = data.creationTime ? parseTime(data.creationTime) : undefined;
  if (data.creationTime && !created) throw new Error(`its creationTime ${quote(data.creationTime, 60)} is not a date`);

  const prefixes = data.prefixes
    .map((entry, index) => {
      const prefix = parseEntry(entry);
      const fault = typeof prefix === 'string' ? prefix : refuse?.(prefix);
      if (fault) throw new Error(`entry ${index + 1}, ${outline(entry)}, ${fault}`);
      return prefix as Prefix;
    })
    .sort(byAddress)
    .filter(({ cidr }, index, sorted) => cidr !== sorted[index - 1]?.cidr);
  const digest = digestOfLines(cidrsOf(prefixes));
  return { bytes, file: sha256(bytes), digest, prefixes, addresses: merge(prefixes), created };
}

/** Reads a download, and holds it to its source's limits. A stored file is not judged again when limits change. */
export function validateFeed(bytes: Uint8Array, source: Source, now: Time): Feed {
  const widest = { ipv4: source.widestIpv4, ipv6: source.widestIpv6 };
  const feed = parseFeed(bytes, (prefix) => {
    if (prefix.length < widest[prefix.family]) return `is wider than /${widest[prefix.family]}`;
    return isPublic(prefix) ? undefined : 'is not public unicast (it holds private or reserved addresses)';
  });
  if (feed.created && isAhead(feed.created, now)) {
    const times = `${minuteOf(feed.created)}, is in the future: this host's clock says ${minuteOf(now)}`;
    throw new Error(`its creationTime, ${times}`);
  }
  return feed;
}

export function isAhead(created: Time, now: Time): boolean {
  return between(now, created) > 2 * DAY;
}

function startOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(0, 4096)).trim();
}

/** The first level alone: JSON may be nested more deeply than the stack allows. */
function outline(entry: unknown): string {
  const text = JSON.stringify(entry, (_, value) => (value !== entry && value instanceof Object ? '...' : value));
  return oneLine(text, 100);
}

function parseJson(bytes: Uint8Array): unknown {
  const start = startOf(bytes);
  if (!start) throw new Error('it is empty');
  if (start.startsWith('<')) {
    const title = /<title[^>]*>([^<]+)/i.exec(start)?.[1];
    throw new Error(`it is an HTML page, not JSON${title ? `, titled ${quote(title, 100)}` : ''}`);
  }
  const text = utf8(bytes);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not JSON, or is cut off (${oneLine(messageOf(error))})`);
  }
}

function parseEntry(entry: unknown): Prefix | string {
  const { ipv4Prefix, ipv6Prefix } = (entry ?? {}) as Record<string, unknown>;
  const family = ipv4Prefix === undefined ? 'ipv6' : 'ipv4';
  const [text, other] = family === 'ipv4' ? [ipv4Prefix, ipv6Prefix] : [ipv6Prefix, ipv4Prefix];
  if (typeof text !== 'string' || other !== undefined) return 'is not one ipv4Prefix or one ipv6Prefix';
  const prefix = parsePrefix(text);
  return typeof prefix === 'string' || prefix.family === family ? prefix : `is not ${FAMILY_NAME[family]}`;
}

import { messageOf } from '../base/errors.js';
import { parseRange, toPrefixes } from '../base/ip/prefix.js';
import { merge, type Range } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import {
  entriesOf,
  type Feed,
  NeedsSetting,
  parseFeed,
  toFeed,
  type ValidEntries,
  validateEntries,
  validateFeed,
} from './feed.js';
import { fieldsOf, OtherSchema, parseEntry, parseJson, readGeofeed, textOf } from './feed-formats.js';
import { readSelection, type Selection } from './select.js';
import type { Source } from './source.js';

/** A file's bytes, and the URL or path to name in a refusal. */
export interface SourceFile {
  origin: string;
  body: Uint8Array;
}

/** Reads a source's files, which are valid only together. */
export async function readPublished(source: Source, files: readonly SourceFile[], now: Time): Promise<Feed> {
  const { name, select, format } = source;
  const parts: (Selection & ValidEntries)[] = [];
  for (const { origin, body } of files) {
    const read = format === 'geofeed' ? readGeofeed : entriesOf;
    try {
      parts.push(validateEntries(select.length > 0 ? await readSelection(body, select) : read(body), source, now));
    } catch (error) {
      if (format || !(error instanceof OtherSchema)) throw invalid(origin, error);
      throw invalid(origin, new NeedsSetting(`${error.message}; to read another schema, set sources.${name}.select`));
    }
  }
  const lost = select.find((path) => parts.every(({ unmatched }) => unmatched?.includes(path)));
  if (lost) throw invalid(files.map(({ origin }) => origin).join(' and '), `the select ${lost} picks nothing`);
  return isRewritten(source) || !files[0] ? toFeed(parts) : parseFeed(files[0].body);
}

/** Reads the one file that `from` has for a source: what a hub has selected, or else a copy of the publisher's. */
export async function readMirrored(source: Source, file: SourceFile, now: Time): Promise<Feed> {
  if (!isRewritten(source) || !holdsOnlyPrefixes(file.body)) return readPublished(source, [file], now);
  try {
    return validateFeed(file.body, { ...source, format: 'google' }, now);
  } catch (error) {
    throw invalid(file.origin, error);
  }
}

/** Whether its prefixes are stored and mirrored in place of the published file. */
function isRewritten({ urls, select, format }: Source): boolean {
  return urls.length > 1 || select.length > 0 || format === 'geofeed';
}

/** Whether it is in Google's schema, with nothing in its entries to select by. */
function holdsOnlyPrefixes(body: Uint8Array): boolean {
  try {
    const { prefixes } = fieldsOf(parseJson(textOf(body)));
    return Array.isArray(prefixes) && prefixes.every((entry) => /^ipv[46]Prefix$/.test(Object.keys(entry).join()));
  } catch {
    return false;
  }
}

function invalid(origin: string, cause: unknown): Error {
  return new Error(`${origin} is invalid: ${messageOf(cause)}`, { cause });
}

/** Where the journal says that `addresses` were read. */
export const OWN_ORIGIN = 'the configuration';

/** One of a source's own `addresses`, or the reason why the text is not one. */
export function parseOwn(text: string): Range | string {
  if (!text.includes('-')) return parseEntry(text);
  return parseRange(text.trim().replace(/\s*-\s*/, '-')) ?? 'is not a range from one address to a higher one';
}

/** The feed of `addresses` that the configuration has checked. */
export function readOwn(addresses: readonly string[]): Feed {
  return toFeed(addresses.map((text) => ({ entries: toPrefixes(merge([parseOwn(text) as Range])) })));
}

import { messageOf } from '../base/errors.js';
import { parseRange, toPrefixes } from '../base/ip/prefix.js';
import { merge, type Range } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import { entriesOf, type Feed, NeedsSetting, parseFeed, toFeed, type ValidEntries, validateEntries } from './feed.js';
import { fieldsOf, OtherSchema, parseEntry, parseJson, readGeofeed, textOf } from './feed-formats.js';
import type { Served } from './fetch.js';
import { readSelection, type Selection } from './select.js';
import type { Source } from './source.js';

/** Reads a source's files, which are valid only together. */
export async function readPublished(source: Source, files: readonly Served[], now: Time): Promise<Feed> {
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
export function readMirrored(source: Source, file: Served, now: Time): Promise<Feed> {
  const asSelected: Source = { ...source, urls: [], select: [], format: 'google' };
  return readPublished(isRewritten(source) && isSelected(source, file.body) ? asSelected : source, [file], now);
}

/** Whether its prefixes are stored and mirrored in place of the published file. */
function isRewritten({ urls, select, format }: Source): boolean {
  return urls.length > 1 || select.length > 0 || format === 'geofeed';
}

/** Whether the file is in Google's schema, with nothing left in it to select. */
function isSelected({ select }: Source, body: Uint8Array): boolean {
  try {
    // Such a path is for a publisher who uses that schema, so only a hub's very bytes tell the two apart.
    if (select.some((path) => /ipv[46]Prefix/.test(path))) {
      const { prefixes, created, file } = parseFeed(body);
      return toFeed([{ entries: prefixes, created }]).file === file;
    }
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

import { digestOfLines, sha256 } from '../base/digest.js';
import { cidrsOf, type Prefix } from '../base/ip/prefix.js';
import { byAddress, merge, type RangeSet } from '../base/ip/ranges.js';
import { recent } from '../base/recent.js';
import { jsonText } from '../base/text.js';
import { between, DAY, minuteOf, type Time } from '../base/time.js';
import { type FeedEntries, FORMAT_NAME, readEntries } from './feed-formats.js';
import { describeExcess, findExcess } from './limits.js';
import type { Source } from './source.js';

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
  /** The address in which each published text ends, where no line end shows that it is whole. */
  openEnds: readonly string[];
}

/** A file's entries, each of which is a prefix. */
export interface ValidEntries extends FeedEntries {
  entries: readonly Prefix[];
}

/** A file is refused, and a setting of its source would admit it. */
export class NeedsSetting extends Error {}

const recentFiles = recent<{ content: FeedEntries; feed?: Feed }>(({ content }) => content.entries.length);

/** A download is mostly the stored file again, so the same bytes are parsed once. */
function readOnce(bytes: Uint8Array): { content: FeedEntries; feed?: Feed } {
  return recentFiles(sha256(bytes), () => ({ content: readEntries(bytes) }));
}

export function entriesOf(bytes: Uint8Array): FeedEntries {
  return readOnce(bytes).content;
}

/** Reads a range file, whole or not at all. A stored file is read this way, so a change of limits cannot void it. */
export function parseFeed(bytes: Uint8Array): Feed {
  const file = readOnce(bytes);
  file.feed ??= toFeed([checkEntries(file.content)], bytes);
  return file.feed;
}

/** Reads a file that needs no selection, and checks it against its source's format and limits. */
export function validateFeed(bytes: Uint8Array, source: Source, now: Time): Feed {
  validateEntries(entriesOf(bytes), source, now);
  return parseFeed(bytes);
}

export function validateEntries(content: FeedEntries, source: Source, now: Time): ValidEntries {
  const { format, created } = content;
  if (format && source.format && source.format !== format) {
    throw new Error(`it is ${FORMAT_NAME[format]}, and this source publishes ${FORMAT_NAME[source.format]}`);
  }
  if (content.entries.length === 0) throw new Error('its "prefixes" list is empty');
  const valid = checkEntries(content);
  const excess = findExcess(valid.entries, source);
  if (excess)
    throw new (excess.lift ? NeedsSetting : Error)(`${content.describe(excess.index)}, ${describeExcess(excess)}`);
  if (created) checkDate('its creationTime,', created, now);
  return valid;
}

/** Refuses a file that is dated in the future. `what` names the date. */
export function checkDate(what: string, date: Time, now: Time): void {
  if (!isAhead(date, now)) return;
  throw new Error(`${what} ${minuteOf(date)}, is in the future: this host's clock says ${minuteOf(now)}`);
}

export function isAhead(created: Time, now: Time): boolean {
  return between(now, created) > 2 * DAY;
}

function checkEntries(content: FeedEntries): ValidEntries {
  const index = content.entries.findIndex((entry) => typeof entry === 'string');
  if (index >= 0) throw new Error(`${content.describe(index)}, ${content.entries[index]}`);
  return content as ValidEntries;
}

/** Joins the parts. Without `published` bytes to keep, the feed's bytes are its prefixes in Google's schema. */
export function toFeed(
  parts: readonly Pick<ValidEntries, 'entries' | 'created' | 'openEnd'>[],
  published?: Uint8Array,
): Feed {
  const prefixes = parts
    .flatMap(({ entries }) => entries)
    .sort(byAddress)
    .filter(({ cidr }, index, sorted) => cidr !== sorted[index - 1]?.cidr);
  const [created] = parts.flatMap((part) => part.created ?? []).sort();
  const inGoogleSchema = ({ family, cidr }: Prefix): object => ({ [`${family}Prefix`]: cidr });
  const bytes = published ?? Buffer.from(jsonText({ creationTime: created, prefixes: prefixes.map(inGoogleSchema) }));
  const openEnds = parts.flatMap(({ openEnd }) => openEnd?.toLowerCase() ?? []);
  const digest = digestOfLines(cidrsOf(prefixes));
  return { bytes, file: sha256(bytes), digest, prefixes, addresses: merge(prefixes), created, openEnds };
}

import { digestOfLines, sha256 } from '../base/digest.js';
import { cidrsOf, type Prefix } from '../base/ip/prefix.js';
import { isPublic } from '../base/ip/public.js';
import { byAddress, merge, type RangeSet } from '../base/ip/ranges.js';
import { between, DAY, minuteOf, type Time } from '../base/time.js';
import { type FeedEntries, FORMAT_NAME, readEntries } from './feed-formats.js';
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
}

/** Reads a range file, whole or not at all. A stored file is read this way, so a change of limits cannot void it. */
export function parseFeed(bytes: Uint8Array): Feed {
  return toFeed(bytes, readEntries(bytes));
}

/** Reads a download, and checks it against its source's format and limits. */
export function validateFeed(bytes: Uint8Array, source: Source, now: Time): Feed {
  const content = readEntries(bytes);
  if (source.format && source.format !== content.format) {
    throw new Error(`it is ${FORMAT_NAME[content.format]}, and this source publishes ${FORMAT_NAME[source.format]}`);
  }
  const widest = { ipv4: source.widestIpv4, ipv6: source.widestIpv6 };
  const feed = toFeed(bytes, content, (prefix) => {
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

/** `refuse` may give a reason against a well-formed entry. */
function toFeed(bytes: Uint8Array, content: FeedEntries, refuse?: (prefix: Prefix) => string | undefined): Feed {
  const prefixes = content.entries
    .map((entry, index) => {
      const fault = typeof entry === 'string' ? entry : refuse?.(entry);
      if (fault) throw new Error(`${content.describe(index)}, ${fault}`);
      return entry as Prefix;
    })
    .sort(byAddress)
    .filter(({ cidr }, index, sorted) => cidr !== sorted[index - 1]?.cidr);
  const digest = digestOfLines(cidrsOf(prefixes));
  return { bytes, file: sha256(bytes), digest, prefixes, addresses: merge(prefixes), created: content.created };
}

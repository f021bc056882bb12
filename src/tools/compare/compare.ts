import { UsageError } from '../../base/errors.js';
import { cidrsOf, toPrefixes } from '../../base/ip/prefix.js';
import { covers, intersect, merge, overlaps, type RangeSet, subtract } from '../../base/ip/ranges.js';
import { quote } from '../../base/text.js';
import type { Time } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import type { SourceRanges } from '../../verdict/period.js';
import { loadRanges } from '../verify/load-ranges.js';
import type { AllowedEntry, Allowlist, Fault, Place } from './allowlist.js';

const RULES_NOT_JUDGED =
  'The rules were not judged, since the file is more than a list. To compare only its addresses, add --addresses-only.';

/** The part of one entry that a finding is about. */
export interface Excess extends Place {
  entry: string;
  prefixes: string[];
}

/** What `compare --json` prints. */
export interface Comparison {
  list: string;
  /** The file allows exactly the list, and all of it could be read. */
  matches: boolean;
  /** Whether it is known what the file does with its addresses. */
  judged: boolean;
  entries: number;
  /** Published, and not allowed. */
  missing: string[];
  /** Allowed, and neither in the list nor under `customer`. `sources` are the other sources that publish some of it. */
  extra: (Excess & { sources: string[] })[];
  /** Allowed, and open to any customer of the operator. */
  customer: Excess[];
  /** What looks like an address and is not counted, and the lines that were not judged. */
  invalid: Fault[];
  ranges: { source: string; digest: string; creationTime: Time | null }[];
  warnings: string[];
}

interface Question {
  list: string;
  addressesOnly?: boolean;
}

export async function compare(
  config: Config,
  allowlist: Allowlist,
  { list, addressesOnly }: Question,
  now: Time,
): Promise<Comparison> {
  const members = config.lists.get(list);
  if (!members)
    throw new UsageError(`--list: expected one of ${[...config.lists.keys()].join(', ')}, not ${quote(list)}`);
  const sources = config.sources.filter(({ listable }) => listable);
  const history = await loadRanges(config, { now, sources });
  const { sources: known } = history.periodAt(Date.parse(now));
  const listed = known.filter(({ source }) => members.includes(source.name));
  const rented = known.filter(({ source }) => source.control === 'customers');
  const needed = [...new Set([...listed, ...rented])];
  if (needed.some(({ feeds }) => feeds.length === 0)) {
    throw new Error(['cannot compare without the published ranges', ...history.failures].join('\n'));
  }

  const [published, customers] = [addressesOf(listed), addressesOf(rented)];
  const accounted = merge([...published, ...customers]);
  const others = known.filter((ranges) => !needed.includes(ranges));
  const { entries, faults, unjudged } = allowlist;
  const allowed = merge(entries.map(({ range }) => range));
  const missing = subtract(published, allowed);
  const unlisted = entries.filter(({ range }) => !covers(accounted, range));
  const shared = entries.filter(({ range }) => overlaps(customers, range));
  return {
    list,
    matches: missing.length + subtract(allowed, published).length + faults.length + unjudged.length === 0,
    judged: unjudged.length === 0 && !addressesOnly,
    entries: entries.length,
    missing: cidrsOf(toPrefixes(missing)),
    extra: unlisted.map((entry) => {
      const part = subtract(merge([entry.range]), accounted);
      const sharing = others.filter(({ feeds }) =>
        feeds.some(({ addresses }) => part.some((range) => overlaps(addresses, range))),
      );
      return { ...excess(entry, part), sources: sharing.map(({ source }) => source.name) };
    }),
    customer: shared.map((entry) => excess(entry, intersect(merge([entry.range]), customers))),
    invalid: [...faults, ...unjudged],
    ranges: needed.flatMap(({ source, feeds }) =>
      feeds.map(({ digest, created = null }) => ({ source: source.name, digest, creationTime: created })),
    ),
    warnings: [
      ...(unjudged.length > 0 ? [RULES_NOT_JUDGED] : []),
      ...allowlist.warnings,
      ...history.failures,
      ...listed.flatMap(warningsOf),
    ],
  };
}

function addressesOf(known: readonly SourceRanges[]): RangeSet {
  return merge(known.flatMap(({ feeds }) => feeds.flatMap(({ addresses }) => addresses)));
}

function excess({ line, sheet, text }: AllowedEntry, part: RangeSet): Excess {
  return { line, sheet, entry: text, prefixes: cidrsOf(toPrefixes(part)) };
}

function warningsOf({ source, stale, held }: SourceRanges): string[] {
  return [
    stale && `${source.name}: its ranges are stale, so the publisher may list others by now.`,
    held.length > 0 && `${source.name}: a change is held, and is left out of this comparison.`,
  ].filter((warning) => warning !== false);
}

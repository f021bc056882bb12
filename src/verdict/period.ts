import { coverageOf, networkAround } from '../base/ip/prefix.js';
import { merge, type RangeSet } from '../base/ip/ranges.js';
import { DAY, type Time } from '../base/time.js';
import type { Agent } from '../catalogue/agents.js';
import type { Feed } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import { PRIVATE } from './client.js';
import type { Judgement } from './verdict.js';

/** How long after the last good download a source's ranges can still count as complete. */
const FRESH_DAYS = 21;

/** What was known of one source during a period. */
export interface SourceRanges {
  source: Source;
  enabled: boolean;
  /** The snapshots whose addresses count as listed; none if its ranges are missing. */
  feeds: Feed[];
  /** Changes that were held then, or are now. */
  held: Feed[];
  /** Snapshots that came later. */
  later: Feed[];
  stale: boolean;
  /** The period lies before the first snapshot, so `feeds` holds newer ones. */
  early: boolean;
  /** The period lies over a year before the first snapshot, or before now if there is none. Neither ranges nor DNS reach that far. */
  outOfReach?: boolean;
  /** If no guard has checked `feeds`: where an address that they lack may still be the source's. */
  unchecked?: RangeSet;
}

/** A stretch of time, in milliseconds since 1970, during which no source's ranges change. `until` is not in it. */
export interface Period {
  from: number;
  until: number;
  sources: readonly SourceRanges[];
  /** The few of them that have any file. */
  withFiles: readonly SourceRanges[];
  /** The site's own proxies. A request that still has such an address tells nothing of its client. */
  proxies: RangeSet;
  /** Every address that is private or a proxy's, or that the ranges say something about. One search of it rules out most addresses. */
  known: RangeSet;
  /** By claim, the one judgement that all other addresses get without DNS. `judge` fills it. */
  strangers: Map<Agent | undefined, Judgement>;
}

export function periodOf(
  sources: readonly SourceRanges[],
  proxies: RangeSet,
  from = -Infinity,
  until = Infinity,
): Period {
  const ranges = sources.flatMap(({ feeds, held, later, early, unchecked = [] }) => {
    const all = [...feeds, ...held, ...later].flatMap(({ addresses }) => addresses).concat(unchecked);
    return early
      ? all.map(({ first, last }) => ({ first: networkAround(first).first, last: networkAround(last).last }))
      : all;
  });
  const withFiles = sources.filter(({ feeds, held }) => feeds.length + held.length > 0);
  const known = merge([...PRIVATE, ...proxies, ...ranges]);
  return { from, until, sources, withFiles, proxies, known, strangers: new Map() };
}

export function noRanges(source: Source, enabled: boolean): SourceRanges {
  return { source, enabled, feeds: [], held: [], later: [], stale: false, early: false };
}

const parsedNetworks = new WeakMap<object, RangeSet>();

/** Where a source's crawlers usually are, or those of any source of a period. Few verdicts need it, so it is parsed late. */
export function usualNetworks(of: Source | Period): RangeSet {
  let networks = parsedNetworks.get(of);
  if (!networks) {
    networks =
      'sources' in of ? merge(of.sources.flatMap(({ source }) => usualNetworks(source))) : coverageOf(of.networks);
    parsedNetworks.set(of, networks);
  }
  return networks;
}

/**
 * From when on ranges may lack addresses that the operator has begun to use. They were last confirmed at `checked`, and
 * the publisher's newest file is dated `created`.
 */
export function staleFrom({ staleAfterDays }: Source, created: Time | undefined, checked: Time): number {
  const byDate = staleAfterDays > 0 ? Date.parse(created ?? checked) + staleAfterDays * DAY : Infinity;
  return Math.min(byDate, Date.parse(checked) + FRESH_DAYS * DAY);
}

import { merge, type RangeSet } from '../base/ip/ranges.js';
import { DAY, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Feed } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, type State } from '../state/state.js';
import { noRanges, type Period, periodOf, type SourceRanges, staleFrom, usualNetworks } from '../verdict/period.js';

/** The ranges over time. */
export interface Periods {
  /** The same object for every time, in milliseconds since 1970, in one period. */
  periodAt(time: number): Period;
}

/** Ranges and DNS say nothing of a request that is older than they are by more than this. */
const REACH = 365 * DAY;

/** Whether a moment has passed. Each moment asked about becomes a limit of the period. */
type HasPassed = (moment: number) => boolean;

/** A feed that was downloaded because its source has no snapshot. */
export interface Downloaded {
  feed: Feed;
  time: Time;
  /** What an export still holds of the source. */
  exported: RangeSet;
}

export function periodsOf(
  config: Config,
  state: State,
  downloads: ReadonlyMap<string, Downloaded>,
  { sources, strict, now }: { sources: readonly Source[]; strict: boolean; now: Time },
): Periods {
  const journal = { ...state, entries: withoutFuture(state.entries, now) };
  function rangesOf(source: Source, hasPassed: HasPassed): SourceRanges {
    const enabled = config.sources.includes(source);
    const stored = enabled ? storedRanges(journal, source, hasPassed, strict) : undefined;
    if (stored) return stored;
    const downloaded = downloads.get(source.name);
    const ranges = downloaded && enabled ? downloadedRanges(source, downloaded, hasPassed) : noRanges(source, enabled);
    return { ...ranges, outOfReach: !strict && !hasPassed(Date.parse(now) - REACH) };
  }

  const proxies = trustedRanges(config, state, downloads);
  const periods: Period[] = [];
  function periodAt(time: number): Period {
    const known = periods.findLast(({ from, until }) => from <= time && time < until);
    if (known) return known;
    let [from, until] = [-Infinity, Infinity];
    const hasPassed: HasPassed = (moment) => {
      if (moment <= time) from = Math.max(from, moment);
      else until = Math.min(until, moment);
      return moment <= time;
    };
    const ranges = sources.map((source) => rangesOf(source, hasPassed));
    const period = periodOf(ranges, proxies, from, until);
    periods.push(period);
    return period;
  }
  return { periodAt };
}

/**
 * An entry that a fast clock dated after now has happened all the same. A rollback then counts from the entry before
 * it, so that what it withdrew vouches for no later request.
 */
function withoutFuture(entries: State['entries'], now: Time): State['entries'] {
  let before = now;
  return entries.map((entry) => {
    const corrected = entry.action === 'rollback' ? before : now;
    before = entry.time > now ? corrected : entry.time;
    return before === entry.time ? entry : { ...entry, time: before };
  });
}

/** The addresses of `trustedProxies`, as far as the ranges of its sources are known. */
function trustedRanges(
  { trustedProxies }: Config,
  state: State,
  downloads?: ReadonlyMap<string, Downloaded>,
): RangeSet {
  const feeds = trustedProxies.sources.flatMap(
    ({ name }) => currentFeed(state, name) ?? downloads?.get(name)?.feed ?? [],
  );
  return merge([...trustedProxies.ranges, ...feeds.flatMap(({ addresses }) => addresses)]);
}

/** From when on the snapshot in force, whose file is dated `created`, makes nobody fake. */
export function snapshotStaleFrom({ entries, stateFile }: State, source: Source, created: Time | undefined): number {
  const { lastSuccess, freshAt } = stateFile.sources[source.name] ?? {};
  // It was last known to be right when a download agreed, or when it came into force.
  const checked = [
    lastSuccess ?? '',
    sourceHistory(entries, source.name).timeline.at(-1)?.time ?? '',
  ].sort()[1] as Time;
  // A rollback restores a list's first file, whose date does not tell how long the publisher went on confirming it.
  return staleFrom(source, created && freshAt && freshAt > created ? freshAt : created, checked);
}

function downloadedRanges(source: Source, { feed, time, exported }: Downloaded, hasPassed: HasPassed): SourceRanges {
  return {
    ...noRanges(source, true),
    feeds: [feed],
    stale: hasPassed(staleFrom(source, feed.created, time)),
    early: !hasPassed(Date.parse(feed.created ?? time)) && !hasPassed(Date.parse(time)),
    unchecked: merge([...usualNetworks(source), ...exported]),
  };
}

function storedRanges(state: State, source: Source, hasPassed: HasPassed, strict: boolean): SourceRanges | undefined {
  const entries = state.entries.filter((entry) => 'source' in entry && entry.source === source.name);
  const history = sourceHistory(entries, source.name);
  const then = sourceHistory(
    entries.filter(({ time }) => hasPassed(Date.parse(time))),
    source.name,
  );
  const current = currentFeed(state, source.name);
  const inForce = then.timeline.at(-1);
  const held = [then.held, strict ? undefined : history.held].flatMap((hold) => (hold ? feedOf(state, hold.file) : []));
  if (!current && held.length > 0) return { ...noRanges(source, true), held };
  if (!current || (strict && !inForce)) return undefined;

  const feeds = inForce ? [inForce.digest === current.digest ? current : feedOf(state, inForce.file)] : [];
  const later: Feed[] = [];
  // A file's addresses count from its creationTime on, however late this host fetched or approved it.
  for (const { file, digest } of strict ? [] : history.timeline.slice(then.timeline.length)) {
    if (history.rolledBack.has(digest)) continue;
    const feed = feedOf(state, file);
    if (!feed.created || !hasPassed(Date.parse(feed.created))) {
      later.push(feed, current);
      break;
    }
    feeds.push(feed);
  }
  const early = feeds.length === 0;
  return {
    source,
    enabled: true,
    feeds: early ? later : feeds,
    held,
    later,
    stale: hasPassed(snapshotStaleFrom(state, source, current.created)),
    early,
    outOfReach: !inForce && !hasPassed(Date.parse(history.timeline[0]?.time ?? '') - REACH),
  };
}

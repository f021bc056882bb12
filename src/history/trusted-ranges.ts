import { merge, type RangeSet } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Feed } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, type State } from '../state/state.js';
import { noRanges, type Period, periodOf, type SourceRanges, staleFrom } from '../verdict/period.js';

/** The ranges over time. Times are in milliseconds since 1970. */
export interface Periods {
  /** The same object for every time in one period. */
  periodAt(time: number): Period;
  /** The times after `since` at which a period starts, in order. It reads every snapshot from then on. */
  periodStarts(since?: number): number[];
}

/** Whether a moment has passed. Each moment asked about becomes a limit of the period. */
type HasPassed = (moment: number) => boolean;

/** A feed that was downloaded because its source has no snapshot. */
export interface Downloaded {
  feed: Feed;
  time: Time;
}

export function periodsOf(
  config: Config,
  state: State,
  downloads: ReadonlyMap<string, Downloaded>,
  { sources, strict }: { sources: readonly Source[]; strict: boolean },
): Periods {
  function rangesOf(source: Source, hasPassed: HasPassed): SourceRanges {
    if (!config.sources.includes(source)) return noRanges(source, false);
    const downloaded = downloads.get(source.name);
    const stored = storedRanges(state, source, hasPassed, strict);
    return stored ?? (downloaded ? downloadedRanges(source, downloaded, hasPassed) : noRanges(source, true));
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
  return {
    periodAt,
    periodStarts(since = -Infinity): number[] {
      const starts: number[] = [];
      for (let { until } = periodAt(since); until < Infinity; { until } = periodAt(until)) starts.push(until);
      return starts;
    },
  };
}

/** The addresses of `trustedProxies`, as far as the ranges of its sources are known. */
export function trustedRanges(
  { trustedProxies }: Config,
  state: State,
  downloads?: ReadonlyMap<string, Downloaded>,
): RangeSet {
  const feeds = trustedProxies.sources.flatMap(
    ({ name }) => currentFeed(state, name) ?? downloads?.get(name)?.feed ?? [],
  );
  return merge([...trustedProxies.ranges, ...feeds.flatMap(({ addresses }) => addresses)]);
}

/** When the snapshot in force was last known to be right: by a download that agreed, or by coming into force. */
export function lastChecked({ entries, stateFile }: State, source: string): Time {
  const times = [stateFile.sources[source]?.lastSuccess, sourceHistory(entries, source).timeline.at(-1)?.time];
  return times.map((time) => time ?? '').sort()[1] as Time;
}

function downloadedRanges(source: Source, { feed, time }: Downloaded, hasPassed: HasPassed): SourceRanges {
  const early = !hasPassed(Date.parse(feed.created ?? time)) && !hasPassed(Date.parse(time));
  return { ...noRanges(source, true), feeds: [feed], stale: hasPassed(staleFrom(source, feed, time)), early };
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
    stale: hasPassed(staleFrom(source, current, lastChecked(state, source.name))),
    early,
  };
}

import type { Config } from '../config/load.js';
import { CATALOGUE, type Source } from '../sources/catalogue.js';
import { type Download, downloadAll } from '../sources/download.js';
import type { Feed } from '../sources/feed.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, readState, type State } from '../state/state.js';
import type { Time } from '../time.js';
import { crawlerSources } from '../verdict/operators.js';
import { noRanges, type Period, periodOf, type SourceRanges, staleFrom } from '../verdict/period.js';

/** The ranges over time. Times are in milliseconds since 1970. */
export interface RangeHistory {
  /** The same object for every time in one period. */
  periodAt(time: number): Period;
  /** The times after `since` at which a period starts, in order. It reads every snapshot from then on. */
  periodStarts(since?: number): number[];
  /** Why sources that had to be downloaded could not be. */
  failures: string[];
}

export interface LoadOptions {
  now: Time;
  /** By default, every source that plays a part in a verdict. */
  sources?: readonly Source[];
  /** Use only the snapshots in force at the time asked about: download nothing, and ignore later snapshots. */
  strict?: boolean;
}

/** Whether a moment has passed. Each moment asked about becomes a limit of the period. */
type HasPassed = (moment: number) => boolean;

/** Reads the state, and downloads the sources that are on and have no snapshot. It writes nothing. */
export async function loadRanges(config: Config, options: LoadOptions): Promise<RangeHistory> {
  const { now, strict = false, sources = verdictSources(config) } = options;
  const state = readState(config);
  const absent = sources.filter(
    (source) =>
      !strict && config.sources.includes(source) && sourceHistory(state.entries, source.name).stack.length === 0,
  );
  const downloads = await downloadAll({ ...config, sources: absent }, () => now);

  return historyOf(downloads, (hasPassed) =>
    sources.map((source) => {
      if (!config.sources.includes(source)) return noRanges(source, false);
      const download = downloads.find((each) => each.source === source);
      if (download && 'feed' in download) return downloadedRanges(source, download.feed, now, hasPassed);
      return storedRanges(state, source, hasPassed, strict) ?? noRanges(source, true);
    }),
  );
}

/** A source that the configuration defines for `trustedProxies` lists proxies, and no crawler. */
export function verdictSources({ sources, trustedProxies }: Config): Source[] {
  return crawlerSources(
    sources.filter((source) => CATALOGUE.has(source.name) || !trustedProxies.sources.includes(source)),
  );
}

function historyOf(downloads: readonly Download[], rangesAt: (hasPassed: HasPassed) => SourceRanges[]): RangeHistory {
  const periods: Period[] = [];
  function periodAt(time: number): Period {
    const known = periods.findLast(({ from, until }) => from <= time && time < until);
    if (known) return known;
    let [from, until] = [-Infinity, Infinity];
    const sources = rangesAt((moment) => {
      if (moment <= time) from = Math.max(from, moment);
      else until = Math.min(until, moment);
      return moment <= time;
    });
    const period = periodOf(sources, from, until);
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
    failures: downloads.flatMap((each) => ('failure' in each ? `${each.source.name}: ${each.failure.cause}` : [])),
  };
}

function downloadedRanges(source: Source, feed: Feed, now: Time, hasPassed: HasPassed): SourceRanges {
  const early = !hasPassed(Date.parse(feed.created ?? now)) && !hasPassed(Date.parse(now));
  return { ...noRanges(source, true), feeds: [feed], stale: hasPassed(staleFrom(source, feed, now)), early };
}

function storedRanges(state: State, source: Source, hasPassed: HasPassed, strict: boolean): SourceRanges | undefined {
  const entries = state.entries.filter((entry) => 'source' in entry && entry.source === source.name);
  const history = sourceHistory(entries, source.name);
  const then = sourceHistory(
    entries.filter(({ time }) => hasPassed(Date.parse(time))),
    source.name,
  );
  const [current, newest] = [currentFeed(state, source.name), history.timeline.at(-1)];
  const inForce = then.timeline.at(-1);
  if (!current || !newest || (strict && !inForce)) return undefined;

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
  const checked = [state.stateFile.sources[source.name]?.lastSuccess ?? '', newest.time].sort()[1] as Time;
  return {
    source,
    enabled: true,
    feeds: early ? later : feeds,
    held: [then.held, strict ? undefined : history.held].flatMap((hold) => (hold ? feedOf(state, hold.file) : [])),
    later,
    stale: hasPassed(staleFrom(source, current, checked)),
    early,
  };
}

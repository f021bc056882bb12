import type { Config } from '../config/load.js';
import { merge } from '../ip/ranges.js';
import type { Source } from '../sources/catalogue.js';
import type { Feed } from '../sources/feed.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, readState, type State } from '../state/state.js';
import { DAY, type Time } from '../time.js';
import type { Era, Standing } from '../verdict/period.js';

/** For a source whose publisher keeps no date: how long after the last download it still counts as complete. */
const FRESH_DAYS = 21;

export interface History {
  eraAt(time: number): Era;
  /** Why sources that had to be downloaded could not be. */
  failures: string[];
}

interface Options {
  now: Time;
  /** Answer from the snapshots in force alone: download nothing, and let no later snapshot speak. */
  strict?: boolean;
}

/** Whether a moment has come. Each moment asked about becomes an edge of the era. */
type Passed = (moment: number) => boolean;

/** Reads the state, and downloads the sources that are on and have no snapshot. It writes nothing. */
export async function readHistory(config: Config, sources: readonly Source[], options: Options): Promise<History> {
  const state = readState(config);
  const enabled = sources.filter((source) => config.sources.includes(source));
  const absent = options.strict
    ? []
    : enabled.filter(({ name }) => sourceHistory(state.entries, name).stack.length === 0);
  const downloads =
    absent.length === 0
      ? []
      : await (await import('../sources/download.js')).downloadAll({ ...config, sources: absent }, () => options.now);

  const standingOf = (source: Source, passed: Passed): Standing => {
    const download = downloads.find((each) => each.source === source);
    if (download && 'feed' in download) return downloaded(source, download.feed, options.now, passed);
    return (enabled.includes(source) && recorded(state, source, passed, options)) || missing(source);
  };
  const eras: Era[] = [];
  return {
    failures: downloads.flatMap((each) => ('failure' in each ? `${each.source.name}: ${each.failure.cause}` : [])),
    eraAt(time: number): Era {
      const known = eras.findLast(({ from, until }) => from <= time && time < until);
      if (known) return known;
      let [from, until] = [-Infinity, Infinity];
      const passed: Passed = (moment) => {
        if (moment <= time) from = Math.max(from, moment);
        else until = Math.min(until, moment);
        return moment <= time;
      };
      const standings = sources.map((source) => standingOf(source, passed));
      const feeds = standings.flatMap(({ feeds, held, later }) => [...feeds, ...held, ...later]);
      const era = { from, until, standings, mentioned: merge(feeds.flatMap(({ addresses }) => addresses)) };
      eras.push(era);
      return era;
    },
  };
}

function missing(source: Source): Standing {
  return { source, feeds: [], held: [], later: [], stale: false, early: false };
}

function downloaded(source: Source, feed: Feed, now: Time, passed: Passed): Standing {
  const early = !passed(Date.parse(feed.created ?? now)) && !passed(Date.parse(now));
  return { ...missing(source), feeds: [feed], stale: passed(expiry(source, feed, now)), early };
}

function recorded(state: State, source: Source, passed: Passed, { strict }: Options): Standing | undefined {
  const { entries } = state;
  const history = sourceHistory(entries, source.name);
  const then = sourceHistory(
    entries.filter((entry) => 'source' in entry && entry.source === source.name && passed(Date.parse(entry.time))),
    source.name,
  );
  const [current, newest] = [currentFeed(state, source.name), history.timeline.at(-1)];
  const inForce = then.timeline.at(-1);
  if (!current || !newest || (strict && !inForce)) return undefined;

  const feeds = inForce ? [inForce.digest === current.digest ? current : feedOf(state, inForce.file)] : [];
  const later: Feed[] = [];
  // A file was Google's word from its creationTime on, however late this host fetched or approved it.
  for (const { file, digest } of strict ? [] : history.timeline.slice(then.timeline.length)) {
    if (history.rolledBack.has(digest)) continue;
    const feed = feedOf(state, file);
    if (feed.created && passed(Date.parse(feed.created))) feeds.push(feed);
    else if (later.push(feed, current)) break;
  }
  const early = feeds.length === 0;
  const checked = [state.stateFile.sources[source.name]?.lastSuccess ?? '', newest.time].sort()[1] as Time;
  return {
    source,
    feeds: early ? later : feeds,
    held: [then.held, strict ? undefined : history.held].flatMap((hold) => (hold ? feedOf(state, hold.file) : [])),
    later,
    stale: passed(expiry(source, current, checked)),
    early,
  };
}

/** From when on the newest ranges may lack addresses that the operator has begun to use. */
function expiry({ staleAfterDays }: Source, { created }: Feed, checked: Time): number {
  const dated = staleAfterDays > 0 && created !== undefined && created < checked;
  return Date.parse(dated ? created : checked) + (staleAfterDays || FRESH_DAYS) * DAY;
}

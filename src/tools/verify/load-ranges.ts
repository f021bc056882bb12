import { merge, type RangeSet } from '../../base/ip/ranges.js';
import type { Time } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import { type Downloaded, type Periods, periodsOf } from '../../history/trusted-ranges.js';
import { downloadAll } from '../../sources/download.js';
import { isCrawler, type Source } from '../../sources/source.js';
import { sourceHistory } from '../../state/source-history.js';
import { readState, type State } from '../../state/state.js';
import { inOrderOfTrust } from '../../verdict/operators.js';
import { isWholeNetwork } from '../../verdict/verdict.js';

export interface RangeHistory extends Periods {
  /** Why sources that had to be downloaded could not be. */
  failures: string[];
  /** The same, with these sources downloaded too, as far as they are off. */
  including(sources: readonly Source[]): Promise<Omit<RangeHistory, 'including'>>;
}

export interface LoadOptions {
  now: Time;
  /** By default, every source that plays a part in a verdict on a claim. */
  sources?: readonly Source[];
  /** Use only the snapshots in force at the time asked about: download nothing, and ignore later snapshots. */
  strict?: boolean;
}

/** Reads the state, and downloads the sources that are on and have no snapshot. It writes nothing. */
export async function loadRanges(config: Config, options: LoadOptions): Promise<RangeHistory> {
  const { now, strict = false, sources = verdictSources(config) } = options;
  const state = readState(config);
  const { feeds, failures } = await download(config, strict ? [] : withoutSnapshot(config, state, sources), now);
  return {
    ...periodsOf(config, state, feeds, { sources, strict, now }),
    failures,
    async including(wanted: readonly Source[]): ReturnType<RangeHistory['including']> {
      const off = wanted.filter((source) => !config.sources.includes(source));
      const more = await download(config, off, now);
      // Snapshots from a time when such a source was on are out of date.
      const isOff = (name: string): boolean => off.some((source) => source.name === name);
      const entries = state.entries.filter((entry) => !('source' in entry && isOff(entry.source)));
      const widened = { ...config, sources: [...config.sources, ...off] };
      const all = new Map([...feeds, ...more.feeds]);
      const periods = periodsOf(widened, { ...state, entries }, all, { sources, strict, now });
      return { ...periods, failures: [...failures, ...more.failures] };
    },
  };
}

/** The sources that are on and of which the state has nothing. A download must not stand in for a file that is held. */
export function withoutSnapshot(config: Config, state: State, sources: readonly Source[]): Source[] {
  return sources.filter((source) => {
    const { stack, held } = sourceHistory(state.entries, source.name);
    return config.sources.includes(source) && stack.length === 0 && !held;
  });
}

/** The feeds by source name, and why the others failed. */
export async function download(
  config: Config,
  sources: readonly Source[],
  now: Time,
  signal?: AbortSignal,
): Promise<{ feeds: Map<string, Downloaded>; failures: string[] }> {
  const feeds = new Map<string, Downloaded>();
  const failures: string[] = [];
  for (const { source, ...result } of await downloadAll({ ...config, sources }, () => now, signal)) {
    if ('failure' in result) failures.push(`${source.name}: ${result.failure.cause}`);
    else feeds.set(source.name, { feed: result.feed, time: now, exported: exportedRanges(config, source) });
  }
  return { feeds, failures };
}

/** What ranges.json or a mirror holds of a source, as after the state was lost. One that cannot be read holds nothing. */
function exportedRanges({ targets }: Config, { name }: Source): RangeSet {
  return merge(
    targets.flatMap(({ exporter, dir, options }) => {
      try {
        return exporter.readSources?.(dir, [name], options)?.sources.get(name)?.feed.addresses ?? [];
      } catch {
        return [];
      }
    }),
  );
}

/** The sources that play a part in a verdict on some claim. */
export function verdictSources({ catalogue }: Config): Source[] {
  return inOrderOfTrust(catalogue.filter((source) => isCrawler(source) || isWholeNetwork(source)));
}

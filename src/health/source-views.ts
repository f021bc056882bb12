import { byFamily, cidrsOf, toPrefixes } from '../base/ip/prefix.js';
import type { Config } from '../config/load.js';
import type { RenderContext } from '../exporters/exporter.js';
import type { SnapshotView, SourceView } from '../exporters/source-view.js';
import { snapshotStaleFrom, trustedRanges } from '../history/trusted-ranges.js';
import type { Feed } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import { type Hold, sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, type State } from '../state/state.js';

/** What exporters are told of the state, beside the lists. */
export function viewOf(config: Config, state: State): Pick<RenderContext, 'time' | 'sources' | 'proxies'> {
  const proxies = cidrsOf(toPrefixes(trustedRanges(config, state)));
  return { time: state.stateFile.lastPass, sources: sourceViews(config, state), proxies };
}

export function sourceViews(config: Config, state: State): SourceView[] {
  return config.sources.map((source) => {
    const { name } = source;
    const seen = state.stateFile.sources[name];
    const feed = currentFeed(state, name);
    const { held, pinned } = sourceHistory(state.entries, name);
    return {
      name,
      status: seen?.status ?? 'missing',
      lastAttempt: seen?.lastAttempt ?? null,
      lastSuccess: seen?.lastSuccess ?? null,
      creationTime: feed?.created ?? null,
      pinned: pinned !== undefined,
      snapshot: feed ? snapshotView(state, source, feed, held) : null,
    };
  });
}

function snapshotView(state: State, source: Source, feed: Feed, held: Hold | undefined): SnapshotView {
  return {
    digest: feed.digest,
    bytes: feed.bytes,
    ...byFamily(feed.prefixes),
    staleFrom: new Date(snapshotStaleFrom(state, source, feed.created)).toISOString(),
    heldBytes: held ? feedOf(state, held.file).bytes : null,
  };
}

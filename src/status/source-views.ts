import type { Config } from '../config/load.js';
import type { SourceView } from '../exporters/source-view.js';
import { byFamily } from '../ip/prefix.js';
import { currentFeed, type State } from '../state/state.js';

export function sourceViews(config: Config, state: State): SourceView[] {
  return config.sources.map(({ name }) => {
    const seen = state.stateFile.sources[name];
    const feed = currentFeed(state, name);
    return {
      name,
      status: seen?.status ?? 'missing',
      lastAttempt: seen?.lastAttempt ?? null,
      lastSuccess: seen?.lastSuccess ?? null,
      creationTime: feed?.created ?? null,
      snapshot: feed ? { digest: feed.digest, bytes: feed.bytes, ...byFamily(feed.prefixes) } : null,
    };
  });
}

import { byFamily } from '../base/ip/prefix.js';
import type { Config } from '../config/load.js';
import type { RenderContext } from '../exporters/exporter.js';
import type { SourceView } from '../exporters/source-view.js';
import { periodsOf, snapshotStaleFrom } from '../history/trusted-ranges.js';
import { hasOwnSnapshot, sourceHistory } from '../state/source-history.js';
import { currentFeed, type State } from '../state/state.js';
import { type VerdictModel, verdictModel } from '../verdict/model.js';
import { inOrderOfTrust } from '../verdict/operators.js';

/** What exporters are told of the state, beside the lists. */
export function viewOf(
  config: Config,
  state: State,
): Pick<RenderContext, 'time' | 'sources' | 'verdicts' | 'hubDecisions'> {
  return {
    time: state.stateFile.lastPass,
    sources: sourceViews(config, state),
    verdicts: () => verdictsOf(config, state),
    hubDecisions: state.stateFile.hubDecisions,
  };
}

function verdictsOf(config: Config, state: State): VerdictModel {
  const options = { sources: inOrderOfTrust(config.catalogue), strict: false, now: state.stateFile.lastPass ?? '' };
  const latest = periodsOf(config, state, new Map(), options).periodAt(Infinity);
  return verdictModel(config.agents, latest, (source) =>
    snapshotStaleFrom(state, source, currentFeed(state, source.name)?.created),
  );
}

export function sourceViews(config: Config, state: State): SourceView[] {
  return config.sources.map(({ name, addresses }) => {
    const seen = state.stateFile.sources[name];
    const feed = currentFeed(state, name);
    const { pinned } = sourceHistory(state.entries, name);
    return {
      name,
      own: addresses !== undefined || hasOwnSnapshot(state.entries, name),
      status: seen?.status ?? 'missing',
      lastAttempt: seen?.lastAttempt ?? null,
      lastSuccess: seen?.lastSuccess ?? null,
      creationTime: feed?.created ?? null,
      pinned: pinned !== undefined,
      snapshot: feed ? { digest: feed.digest, bytes: feed.bytes, ...byFamily(feed.prefixes) } : null,
    };
  });
}

import type { Config } from '../config/load.js';
import type { AllowList } from '../exporters/exporter.js';
import { byFamily, toPrefixes } from '../ip/prefix.js';
import { merge } from '../ip/ranges.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, type State } from '../state/state.js';

/**
 * The lists that can be filled. One that has gained a source with no snapshot yet keeps the sources that it had,
 * or a failed download would take its entries out of the file that the firewall boots from.
 */
export function filledLists(config: Config, state: State): Map<string, AllowList> {
  const fill = (name: string, sources: readonly string[] = []): AllowList | undefined => {
    const feeds = sources.flatMap((source) => currentFeed(state, source) ?? []);
    if (feeds.length === 0 || feeds.length < sources.length) return undefined;
    return { name, sources, ...byFamily(toPrefixes(merge(feeds.flatMap((feed) => feed.addresses)))) };
  };
  const filled = [...config.lists].flatMap(([name, sources]) => {
    const earlier = Object.hasOwn(state.stateFile.lists, name) ? state.stateFile.lists[name] : [];
    return fill(name, sources) ?? fill(name, earlier) ?? [];
  });
  return new Map(filled.map((list) => [list.name, list]));
}

/** Whether a list has no content because damage destroyed a snapshot, and not because it never had one. */
export function isLost(config: Config, state: State, list: string): boolean {
  return (config.lists.get(list) ?? []).some((source) => sourceHistory(state.entries, source).lost);
}

import { byFamily, toPrefixes } from '../base/ip/prefix.js';
import { merge } from '../base/ip/ranges.js';
import type { AllowList } from '../exporters/exporter.js';
import type { Feed } from '../sources/feed.js';
import { recordedConfiguration } from './configuration.js';
import { currentFeed, type State } from './state.js';

/**
 * The lists that can be filled. One that has gained a source with no snapshot yet keeps the sources that it had,
 * or a failed download would take its entries out of the file that the firewall boots from.
 */
export function filledLists(
  config: { lists: ReadonlyMap<string, readonly string[]> },
  state: State,
): Map<string, AllowList> {
  const earlier = new Map(Object.entries(recordedConfiguration(state).lists));
  const fill = (name: string, sources: readonly string[] = []): AllowList | undefined => {
    const feeds = sources.flatMap((source) => currentFeed(state, source) ?? []);
    return feeds.length > 0 && feeds.length === sources.length ? listOf(name, sources, feeds) : undefined;
  };
  const filled = [...config.lists].flatMap(
    ([name, sources]) => fill(name, sources) ?? fill(name, earlier.get(name)) ?? [],
  );
  return new Map(filled.map((list) => [list.name, list]));
}

export function listOf(name: string, sources: readonly string[], feeds: readonly Feed[]): AllowList {
  return { name, sources, ...byFamily(toPrefixes(merge(feeds.flatMap((feed) => feed.addresses)))) };
}

import { byFamily, type Cidrs, toPrefixes } from '../base/ip/prefix.js';
import { merge } from '../base/ip/ranges.js';
import { recent } from '../base/recent.js';
import type { AllowList } from '../exporters/exporter.js';
import type { Feed } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import { recordedConfiguration } from './configuration.js';
import { hasOwnSnapshot } from './source-history.js';
import { currentFeed, type State } from './state.js';

/**
 * The lists that can be filled. One that has gained a source with no snapshot yet keeps the published sources that it
 * had, or a failed download would take their entries out of the file that the firewall boots from.
 */
export function filledLists(
  config: { lists: ReadonlyMap<string, readonly string[]>; sources: readonly Source[] },
  state: State,
): Map<string, AllowList> {
  const earlier = new Map(Object.entries(recordedConfiguration(state).lists));
  const isOwn = (source: string): boolean => hasOwnSnapshot(state.entries, source);
  const isUnread = (source: string): boolean =>
    config.sources.some(({ name, addresses }) => name === source && addresses) && !currentFeed(state, source);
  const fill = (name: string, sources: readonly string[]): AllowList | undefined => {
    const feeds = sources.flatMap((source) => currentFeed(state, source) ?? []);
    return feeds.length === sources.length ? listOf(name, sources, feeds) : undefined;
  };
  const filled = [...config.lists].flatMap(([name, sources]) => {
    const had = earlier.get(name);
    // Only a pass reads `addresses`. Until one has, those that left may only have moved to another source.
    const kept = sources.some(isUnread) ? had : had?.filter((source) => !isOwn(source)).concat(sources.filter(isOwn));
    return fill(name, sources) ?? (kept && fill(name, kept)) ?? [];
  });
  return new Map(filled.map((list) => [list.name, list]));
}

const recentLists = recent<Cidrs>(({ ipv4, ipv6 }) => ipv4.length + ipv6.length);

export function listOf(name: string, sources: readonly string[], feeds: readonly Feed[]): AllowList {
  const merged = (): Cidrs => byFamily(toPrefixes(merge(feeds.flatMap((feed) => feed.addresses))));
  return { name, sources, ...recentLists(feeds.map(({ digest }) => digest).join(), merged) };
}

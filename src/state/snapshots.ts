import { digestOfLines } from '../base/digest.js';
import { cidrsOf, type Prefix, prefixOf } from '../base/ip/prefix.js';
import { byAddress } from '../base/ip/ranges.js';
import { parseFeed } from '../sources/feed.js';
import type { Home } from './damage.js';
import { readStored } from './state.js';

/** A stored file, and the digest that the journal gives for its prefixes. */
export interface SnapshotId {
  file: string;
  digest: string;
}

/** A stored file's prefixes in numeric order, and the digest that they really have. */
export type SnapshotReader = (id: SnapshotId) => { prefixes: readonly Prefix[]; digest: string };

/**
 * For reading years of snapshots, of which only the prefixes are wanted.
 * The shortcut knows only Google's schema, and its result is used only if it has the journal's digest.
 */
export function snapshotReader(home: Home): SnapshotReader {
  const shortcut = (bytes: Buffer): Prefix[] => {
    try {
      const entries: { ipv4Prefix?: string; ipv6Prefix: string }[] = JSON.parse(bytes.toString()).prefixes;
      const sorted = entries.map((entry) => prefixOf(entry.ipv4Prefix ?? entry.ipv6Prefix)).sort(byAddress);
      return sorted.filter((prefix, index) => prefix.cidr !== sorted[index - 1]?.cidr);
    } catch {
      return [];
    }
  };
  return ({ file, digest }) => {
    const bytes = readStored(home, file);
    const prefixes = shortcut(bytes);
    return prefixes.length > 0 && digestOfLines(cidrsOf(prefixes)) === digest ? { prefixes, digest } : parseFeed(bytes);
  };
}

/** The same reader, for a caller that asks for a file more than once. */
export function remembering(read: SnapshotReader): SnapshotReader {
  const results = new Map<string, ReturnType<SnapshotReader>>();
  return (id) => {
    const result = results.get(id.file) ?? read(id);
    results.set(id.file, result);
    return result;
  };
}

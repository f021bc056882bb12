import { cidrsOf } from '../base/ip/prefix.js';
import type { Time } from '../base/time.js';
import type { JournalEntry } from '../state/journal.js';
import type { SnapshotReader } from '../state/snapshots.js';
import { sourceHistory } from '../state/source-history.js';

/** Both ends count. */
export interface Interval {
  since?: Time | undefined;
  until?: Time | undefined;
}

export interface Filter extends Interval {
  source?: string | undefined;
}

/** A journal entry, with the prefixes that it adds and removes, or would if it were not held. */
export type DetailedEntry = JournalEntry & { prefixes?: { added: string[]; removed: string[] } };

export function subjectOf(entry: JournalEntry): string {
  return 'source' in entry ? entry.source : 'target' in entry ? entry.target : '';
}

export function select(entries: readonly JournalEntry[], { source, since, until }: Filter): JournalEntry[] {
  return entries.filter(
    (entry) =>
      (!source || subjectOf(entry) === source) && (!since || entry.time >= since) && (!until || entry.time <= until),
  );
}

/** The selected entries, each compared with the snapshot that was in force before it. */
export function selectWithPrefixes(
  entries: readonly JournalEntry[],
  filter: Filter,
  read: SnapshotReader,
): DetailedEntry[] {
  return select(entries, filter).map((entry): DetailedEntry => {
    if (!('file' in entry)) return entry;
    const before = sourceHistory(entries, entry.source).timeline.findLast(({ seq }) => seq < entry.seq);
    // What the new snapshot does not take out of this set has gone.
    const removed = new Set(before ? cidrsOf(read(before).prefixes) : []);
    const added = cidrsOf(read(entry).prefixes).filter((cidr) => !removed.delete(cidr));
    return { ...entry, prefixes: { added, removed: [...removed] } };
  });
}

import { cidrsOf } from '../base/ip/prefix.js';
import type { Time } from '../base/time.js';
import type { JournalEntry } from '../state/journal.js';
import type { SnapshotId, SnapshotReader } from '../state/snapshots.js';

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

/** Follows one entry, in a map of each source's snapshot in force. */
export function trackSnapshot(inForce: Map<string, SnapshotId>, entry: JournalEntry): void {
  if (entry.action === 'lose') inForce.delete(entry.source);
  else if ('file' in entry && entry.action !== 'hold') inForce.set(entry.source, entry);
}

/** Follows one entry, in a map of the targets that have not caught up, to the unexplained lists that each holds. */
export function trackLag(lagging: Map<string, string[]>, entry: JournalEntry): void {
  if (entry.action === 'lag') lagging.set(entry.target, entry.unexplained ?? []);
  if (entry.action === 'resume') lagging.delete(entry.target);
  if (entry.action !== 'configure') return;
  for (const label of lagging.keys())
    if (!entry.targets.some((target) => target.label === label)) lagging.delete(label);
}

/** The selected entries, each compared with the snapshot that was in force before it. */
export function selectWithPrefixes(
  entries: readonly JournalEntry[],
  filter: Filter,
  read: SnapshotReader,
): DetailedEntry[] {
  const selected = new Set(select(entries, filter));
  const inForce = new Map<string, SnapshotId>();
  return entries.flatMap((entry): DetailedEntry[] => {
    const before = inForce.get(subjectOf(entry));
    trackSnapshot(inForce, entry);
    if (!selected.has(entry)) return [];
    if (!('file' in entry)) return [entry];
    // What the new snapshot does not take out of this set has gone.
    const removed = new Set(before ? cidrsOf(read(before).prefixes) : []);
    const added = cidrsOf(read(entry).prefixes).filter((cidr) => !removed.delete(cidr));
    return [{ ...entry, prefixes: { added, removed: [...removed] } }];
  });
}

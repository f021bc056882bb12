import { between, DAY, type Time } from '../base/time.js';
import { OWN_ORIGIN } from '../sources/read.js';
import type { ChangeEntry, JournalEntry } from './journal.js';
import { emptyHistory, standingOf } from './replay.js';

/** The entry that put a file in force. */
export interface Snapshot extends ChangeEntry {
  /** A person approved it, or a snapshot that it came from. */
  vouched: boolean;
}

export interface Hold extends ChangeEntry {
  /** When the first of this unbroken run of held changes came. */
  since: Time;
  /** The entry that ended it. */
  ending?: JournalEntry;
}

/** What the journal says of one source. */
export interface SourceHistory {
  /** The snapshot in force is last, and `rollback` returns to the one before it. */
  stack: Snapshot[];
  /** Everything that was ever in force, oldest first. */
  timeline: Snapshot[];
  /** Everything that was ever held, oldest first. */
  holds: Hold[];
  held?: Hold | undefined;
  /** What set it to hold every change until the next approval. */
  pinned?: 'rollback' | 'recover' | undefined;
  rolledBack: Set<string>;
  /** Its snapshot was destroyed; the digest, if that much is known. */
  lost?: { digest: string | null } | undefined;
}

export function sourceHistory(entries: readonly JournalEntry[], source: string): SourceHistory {
  return standingOf(entries).sources.get(source) ?? emptyHistory();
}

/** Whether its snapshot came from `addresses`. It may have a URL by now, from which it has taken nothing yet. */
export function hasOwnSnapshot(entries: readonly JournalEntry[], source: string): boolean {
  return sourceHistory(entries, source).stack.at(-1)?.origin === OWN_ORIGIN;
}

/** Whether a person took this step, here or at a hub. */
export function isDecision<Step extends { action: string }>(
  step: Step,
): step is Step & { action: 'approve' | 'rollback' } {
  return step.action === 'approve' || step.action === 'rollback';
}

/**
 * What slow change is measured against: the snapshot of 30 days ago, or the first or last approved one if later.
 * The window stands still during a hold, or a held change would pass just by waiting.
 */
export function baselineOf({ timeline, held }: SourceHistory, now: Time): Snapshot | undefined {
  const end = held?.since ?? now;
  return timeline.findLast((step, index) => isDecision(step) || index === 0 || between(step.time, end) >= 30 * DAY);
}

import { between, DAY, type Time } from '../base/time.js';
import type { JournalEntry } from './journal.js';

export interface Snapshot {
  digest: string;
  file: string;
  /** When it came into force. */
  time: Time;
  /** A person chose it. */
  approved: boolean;
  /** A person approved it, or a snapshot that it came from. */
  vouched: boolean;
  origin?: string | undefined;
}

export interface Hold {
  digest: string;
  file: string;
  time: Time;
  /** When the first of this unbroken run of held changes came. */
  since: Time;
  reasons: readonly string[];
  origin?: string | undefined;
}

/** What the journal says of one source. */
export interface SourceHistory {
  /** The snapshot in force is last, and `rollback` returns to the one before it. */
  stack: Snapshot[];
  /** Everything that was ever in force, oldest first. */
  timeline: Snapshot[];
  held?: Hold | undefined;
  /** What set it to hold every change until the next approval. */
  pinned?: 'rollback' | 'recover' | undefined;
  rolledBack: Set<string>;
  /** Its snapshot was destroyed; the digest, if that much is known. */
  lost?: { digest: string | null } | undefined;
}

export function sourceHistory(entries: readonly JournalEntry[], source: string): SourceHistory {
  const history: SourceHistory = { stack: [], timeline: [], rolledBack: new Set() };
  for (const entry of entries) {
    if (!('source' in entry) || entry.source !== source) continue;
    const { held } = history;
    history.held = undefined;
    if (entry.action === 'lose') history.lost = { digest: entry.digest };
    if (!('file' in entry)) continue;

    const { action, digest, file, time, reasons, origin } = entry;
    if (action === 'hold') {
      history.held = { digest, file, time, since: held?.since ?? time, reasons, origin };
      continue;
    }
    if (action === 'rollback') history.rolledBack.add(history.stack.pop()?.digest ?? '');
    const vouched = action === 'approve' || history.stack.at(-1)?.vouched === true;
    // A rollback, or an approval of what is in force, puts a snapshot in force again and adds no step.
    if (history.stack.at(-1)?.digest === digest) history.stack.pop();
    const snapshot = { digest, file, time, origin, vouched, approved: action === 'approve' || action === 'rollback' };
    history.stack.push(snapshot);
    history.timeline.push(snapshot);
    history.rolledBack.delete(digest);
    history.pinned = action === 'recover' ? action : action === 'rollback' || entry.pinned ? 'rollback' : undefined;
    history.lost = undefined;
  }
  return history;
}

/**
 * What slow change is measured against: the snapshot of 30 days ago, or the first or last approved one if later.
 * The window stands still during a hold, or a held change would pass just by waiting.
 */
export function baselineOf({ timeline, held }: SourceHistory, now: Time): Snapshot | undefined {
  const end = held?.since ?? now;
  return timeline.findLast(({ time, approved }, index) => approved || index === 0 || between(time, end) >= 30 * DAY);
}

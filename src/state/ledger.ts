import { between, DAY, type Time } from '../time.js';
import type { Entry } from './journal.js';

export interface Snapshot {
  digest: string;
  file: string;
  /** When it came into force. */
  time: Time;
  /** A person chose it. */
  approved: boolean;
}

export interface Hold {
  digest: string;
  file: string;
  time: Time;
  /** When the first of this unbroken run of held changes came. */
  since: Time;
  reasons: readonly string[];
}

/** What the journal says of one source. */
export interface Ledger {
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

export function ledgerOf(entries: readonly Entry[], source: string): Ledger {
  const ledger: Ledger = { stack: [], timeline: [], rolledBack: new Set() };
  for (const entry of entries) {
    if (!('source' in entry) || entry.source !== source) continue;
    const { held } = ledger;
    ledger.held = undefined;
    if (entry.action === 'lose') ledger.lost = { digest: entry.digest };
    if (!('file' in entry)) continue;

    const { action, digest, file, time, reasons } = entry;
    if (action === 'hold') {
      ledger.held = { digest, file, time, since: held?.since ?? time, reasons };
      continue;
    }
    if (action === 'rollback') ledger.rolledBack.add(ledger.stack.splice(-2).at(-1)?.digest ?? '');
    const snapshot = { digest, file, time, approved: action === 'approve' || action === 'rollback' };
    ledger.stack.push(snapshot);
    ledger.timeline.push(snapshot);
    ledger.rolledBack.delete(digest);
    ledger.pinned = action === 'rollback' || action === 'recover' ? action : undefined;
    ledger.lost = undefined;
  }
  return ledger;
}

export function inForceAt({ timeline }: Ledger, time: Time): Snapshot | undefined {
  return timeline.findLast((snapshot) => snapshot.time <= time);
}

/**
 * What slow change is measured against: the snapshot of 30 days ago, or the first or last approved one if later.
 * The window stands still during a hold, or a held change would pass just by waiting.
 */
export function baselineOf({ timeline, held }: Ledger, now: Time): Snapshot | undefined {
  const end = held?.since ?? now;
  return timeline.findLast(({ time, approved }, index) => approved || index === 0 || between(time, end) >= 30 * DAY);
}

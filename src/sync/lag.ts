import { trackLag } from '../history/entries.js';
import type { JournalEntry, JournalEvent } from '../state/journal.js';
import type { Delivery } from '../state/state-file.js';
import type { StartedPlan } from './plan.js';
import type { TargetPlan } from './plan-target.js';

/**
 * Records that a target has missed a change, or has caught up, since until then it admits what the lists no longer
 * hold. A failure while nothing changes is no entry, so one that comes and goes cannot flood the journal.
 */
export function findLag({ before, after }: StartedPlan, deliveries: ReadonlyMap<TargetPlan, Delivery>): JournalEvent[] {
  const isChanged = after.entries.slice(before.entries.length).some(changesLists);
  const lagging = new Map<string, string[]>();
  for (const entry of after.entries) trackLag(lagging, entry);
  return [...deliveries].flatMap(([{ target, pending, unexplained }, { status, reason }]): JournalEvent[] => {
    const isCurrent = status === 'ok' || (status === 'waiting' && target.exporter.partial && unexplained.length === 0);
    if (lagging.has(target.label)) return isCurrent ? [{ action: 'resume', target: target.label, reasons: [] }] : [];
    const cause = reason ? `The export failed: ${reason}` : `It waits for a first snapshot of ${pending.join(', ')}.`;
    if (unexplained.length > 0) return [{ action: 'lag', target: target.label, unexplained, reasons: [cause] }];
    return isChanged && !isCurrent ? [{ action: 'lag', target: target.label, reasons: [cause] }] : [];
  });
}

function changesLists(entry: JournalEntry): boolean {
  return entry.action === 'configure' || ('file' in entry && entry.action !== 'hold');
}

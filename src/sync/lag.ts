import { interruptedLags, unsettledChanges } from '../state/interrupted.js';
import type { JournalEvent } from '../state/journal.js';
import { standingOf } from '../state/replay.js';
import type { Decision } from '../state/state.js';
import type { Delivery } from '../state/state-file.js';
import type { StartedPlan } from './plan.js';
import type { TargetPlan } from './plan-target.js';

/**
 * Records how the exports went: that a target has missed a change, or has caught up, since until then it admits what
 * the lists no longer hold. A failure while nothing changes is no entry, so one that comes and goes floods no journal.
 */
export function settle({ before, after }: StartedPlan, deliveries: ReadonlyMap<TargetPlan, Delivery>): Decision {
  const interrupted = interruptedLags(before);
  const lagging = new Set([...standingOf(after.entries).lagging.keys(), ...interrupted.map(({ target }) => target)]);
  const lastChange = unsettledChanges(after).at(-1);
  const events = [...deliveries].flatMap(([plan, delivery]): JournalEvent[] => {
    const { target, pending, unexplained } = plan;
    if (isCurrent(plan, delivery)) {
      return lagging.has(target.label) ? [{ action: 'resume', target: target.label, reasons: [] }] : [];
    }
    if (lagging.has(target.label)) return [];
    const { reason } = delivery;
    const cause = reason ? `The export failed: ${reason}` : `It waits for a first snapshot of ${pending.join(', ')}.`;
    if (unexplained.length > 0) return [{ action: 'lag', target: target.label, unexplained, reasons: [cause] }];
    return lastChange ? [{ action: 'lag', target: target.label, reasons: [cause] }] : [];
  });
  return { events: [...interrupted, ...events], update: lastChange ? { settled: lastChange.seq } : {} };
}

/** Whether it holds every list that is filled, and no other. */
function isCurrent(plan: TargetPlan, delivery: Delivery): boolean {
  const { target, files, unexplained } = plan;
  if (delivery.status === 'ok') return true;
  if (delivery.status === 'failed' && !gotEverything(plan, delivery)) return false;
  // While one list waits, some exporters write the others, and some write at most a report.
  return unexplained.length === 0 && files.some(({ name }) => !target.exporter.volatile?.includes(name));
}

/** A target can fail and still get all of its plan, as when a list is set aside, or the host's ruleset is broken. */
function gotEverything({ target, files, sets }: TargetPlan, delivery: Delivery): boolean {
  if (delivery.reloadDue || (target.apply && sets.length === 0)) return false;
  return (
    files.every(({ name, hash }) => delivery.files[name] === hash) &&
    sets.every(({ name, hash }) => delivery.sets[name] === hash)
  );
}

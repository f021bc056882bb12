import type { JournalEvent } from '../state/journal.js';
import { record } from '../state/record.js';
import { advance, type State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { deliver, underWay } from './deliver.js';
import { findDrift } from './drift.js';
import { describeTarget, type ExporterResult, type Outcome } from './outcome.js';
import type { Plan, TargetPlan } from './plan.js';

/** Records first and exports second, so that the firewall never holds what the journal cannot explain. */
export async function applyPlan(plan: Plan, { atBoot = false } = {}): Promise<Outcome> {
  const { before, after, targets, time } = plan;
  const withDeliveries = (state: State, deliveries: readonly Delivery[]): State => {
    const keyed = targets.map(({ target }, index) => [targetKey(state.home, target), deliveries[index]]);
    return {
      ...state,
      stateFile: { ...state.stateFile, targets: { ...state.stateFile.targets, ...Object.fromEntries(keyed) } },
    };
  };
  const events = targets.flatMap((target) => [...findDrift(plan, target, atBoot), ...findRetired(plan, target)]);
  const recorded = withDeliveries(advance(after, { events }, time), targets.map(underWay));
  record(before, recorded);
  const deliveries = await Promise.all(targets.map(deliver));
  record(recorded, withDeliveries(recorded, deliveries));

  const exporters = targets.map((target, index): ExporterResult => {
    const reason = deliveries[index]?.reason;
    return { ...describeTarget(target), ...(reason !== undefined && { status: 'failed', reasons: [reason] }) };
  });
  return { dryRun: false, sources: plan.sources, exporters, warnings: plan.warnings };
}

function findRetired({ after }: Plan, { target, last, retired }: TargetPlan): JournalEvent[] {
  const lists = target.exporter.live ? retired.filter((list) => !last.retired.includes(list)) : [];
  return lists.map((list) => ({
    action: 'retire',
    target: target.label,
    reasons: [
      `The list ${list} is no longer configured. Its sets are kept, empty, so that rules which name them still load.`,
      `Remove those rules, then run: ${after.home.command} forget ${list}`,
    ],
  }));
}

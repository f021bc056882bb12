import { inTime } from '../base/system/deadline.js';
import { removeFile } from '../base/system/files.js';
import { assessState } from '../health/assess.js';
import type { JournalEvent } from '../state/journal.js';
import { record } from '../state/record.js';
import { advance, type State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { compareFiles } from './compare.js';
import { deliver, failed, underWay, writeFiles } from './deliver.js';
import { findDrift } from './drift.js';
import { settle } from './lag.js';
import { describeTarget, type ExporterResult, type Outcome } from './outcome.js';
import type { StartedPlan } from './plan.js';
import { renderTarget, type TargetPlan } from './plan-target.js';
import { reloadIfDue } from './reload.js';

/** Targets that are read within this time share one record. A slower one follows on its own. */
const TOGETHER_SECONDS = 1;

/** Records first and exports second, so that the firewall never holds what the journal cannot explain. */
export async function applyPlan(plan: StartedPlan, atBoot: boolean): Promise<{ state: State; outcome: Outcome }> {
  const { config, time, sources, abandoned, warnings } = plan;
  const deliveries = new Map<TargetPlan, Delivery>();
  let [saved, state] = [plan.before, plan.after];
  const withDeliveries = (events: readonly JournalEvent[] = []): State => {
    const keyed = [...deliveries].map(([{ target }, delivery]) => [targetKey(config, target), delivery]);
    return advance(
      state,
      { events, update: { targets: { ...state.stateFile.targets, ...Object.fromEntries(keyed) } } },
      time,
    );
  };
  const save = (next: State): void => {
    record(saved, next);
    saved = state = next;
  };
  const deliverAll = async (targets: readonly TargetPlan[]): Promise<void> => {
    for (const target of targets) deliveries.set(target, underWay(target));
    save(
      withDeliveries(
        targets.flatMap((target) => [...findDrift(state, plan, target, atBoot), ...findRetired(state, target)]),
      ),
    );
    await Promise.all(targets.map(async (target) => deliveries.set(target, await deliver(target))));
  };

  const prompt = await Promise.all(
    plan.targets.map((target) => inTime(target, TOGETHER_SECONDS, 'reading').catch(() => undefined)),
  );
  const slow = plan.targets.filter((_, index) => !prompt[index]).map(async (target) => deliverAll([await target]));
  // Everything ends before the lock is freed, even if a record has failed.
  const rounds = await Promise.allSettled([deliverAll(prompt.filter((target) => target !== undefined)), ...slow]);
  for (const round of rounds) if (round.status === 'rejected') throw round.reason;

  const turnOf = ({ target }: TargetPlan): number => (target.exporter.reportsOnOthers ? 1 : 0);
  for (const [target, delivery] of [...deliveries].sort(([a], [b]) => turnOf(a) - turnOf(b))) {
    const written = writeVolatile(plan, withDeliveries(), target, delivery);
    const reloaded = await reloadIfDue(target, written, atBoot);
    deliveries.set(target, reloaded);
    // status.json must not go on saying ok if its own exporter's reload has failed.
    if (reloaded.reason !== written.reason)
      deliveries.set(target, writeVolatile(plan, withDeliveries(), target, reloaded));
  }
  save(advance(withDeliveries(), settle(plan, deliveries), time));

  const exporters = (await Promise.all(plan.targets)).map((target): ExporterResult => {
    const reason = deliveries.get(target)?.reason;
    return { ...describeTarget(target), ...(reason !== undefined && { status: 'failed', reasons: [reason] }) };
  });
  return { state, outcome: { dryRun: false, sources, exporters, abandoned, warnings } };
}

/** Renders a target's volatile files again, now that it is known how every exporter has fared, and writes them. */
function writeVolatile(plan: StartedPlan, state: State, targetPlan: TargetPlan, delivery: Delivery): Delivery {
  const { target, files } = targetPlan;
  const { reportsOnOthers } = target.exporter;
  const isVolatile = ({ name }: { name: string }): boolean => target.exporter.volatile?.includes(name) ?? false;
  // A manifest must not name files that could not be written.
  if (!files.some(isVolatile) || (delivery.reason !== undefined && !reportsOnOthers)) return delivery;
  try {
    const { fitness } = assessState(plan.config, state, plan.time);
    const rendered = Object.entries(renderTarget({ ...plan, context: { ...plan.context, fitness } }, targetPlan));
    const plans = compareFiles(target, Object.fromEntries(rendered.filter(([name]) => isVolatile({ name }))), []);
    const written = writeFiles(delivery, plans);
    if (fitness.ok || plans.every(({ name, hash }) => written.files[name] === hash)) return written;
    // On a full disk the old status.json would go on saying ok. Deleting it takes no space, and frees some.
    for (const { path } of reportsOnOthers ? plans : []) removeFile(path);
    return writeFiles(delivery, plans);
  } catch (error) {
    return failed(delivery, error);
  }
}

function findRetired({ home }: State, { target, last, retired }: TargetPlan): JournalEvent[] {
  const lists = target.exporter.live ? retired.filter((list) => !last.retired.includes(list)) : [];
  return lists.map((list) => ({
    action: 'retire',
    target: target.label,
    reasons: [
      `The list ${list} is no longer configured. Its sets stay declared, without its ranges, so that rules which name them still load.`,
      `Remove those rules, then run: ${home.adminCommand} forget ${list}`,
    ],
  }));
}

import { messageOf } from '../base/errors.js';
import { removeFile, writeAllAtomic } from '../base/system/files.js';
import { abbreviateList, oneLine } from '../base/text.js';
import { parseSetName } from '../exporters/sets.js';
import type { Target } from '../exporters/target.js';
import { TooLongError } from '../kernel/sets.js';
import type { Delivery } from '../state/state-file.js';
import { compareSets, type FilePlan, type SetPlan } from './compare.js';
import type { TargetPlan } from './plan-target.js';

function hashes(items: readonly (FilePlan | SetPlan)[], settled: boolean): Record<string, string> {
  return Object.fromEntries(items.map(({ name, action, hash }) => [name, settled || action === 'keep' ? hash : '']));
}

/** The record to leave while a delivery is under way: if it is cut short, its files are known to be ours. */
export function underWay({ target, last, retired, files, sets, fault }: TargetPlan): Delivery {
  // Of a file that is not on record, as after the state was lost, nothing says that the server has read it.
  const changesFiles = files.some(
    ({ name, action }) => (action !== 'keep' || !(name in last.files)) && !target.exporter.volatile?.includes(name),
  );
  return {
    ...last,
    ...(target.reload && changesFiles && { reloadDue: true }),
    ...([...files, ...sets].some(({ action }) => action !== 'keep') && { underWay: true }),
    lists: [...target.lists],
    retired,
    files: { ...last.files, ...hashes(files, false) },
    // A target that could not be read has no plan for its sets.
    sets: fault && sets.length === 0 ? last.sets : hashes(sets, false),
  };
}

/** Carries out one target's plan, but for its volatile files. It does not throw, so that a failure stops no other. */
export async function deliver(plan: TargetPlan): Promise<Delivery> {
  const { reason: _, underWay: __, ...delivery } = underWay(plan);
  delivery.status = plan.pending.length > 0 ? 'waiting' : 'ok';
  const files = plan.files.filter(({ name }) => !plan.target.exporter.volatile?.includes(name));
  try {
    const { updated, faults } = await updateSets(plan);
    const done = { ...delivery, sets: { ...delivery.sets, ...hashes(updated, true) } };
    return writeFiles(plan.fault ? failed(done, [plan.fault.reason, ...faults].join('. ')) : done, files);
  } catch (error) {
    // What the kernel refuses now it would refuse at boot, with the whole ruleset. Other files may be needed at boot.
    const needed = plan.target.exporter.setsFile?.ruleset ? [] : files.filter(({ action }) => action === 'create');
    return writeFiles(failed(delivery, error), needed);
  }
}

/** A set whose list is set aside may be unable to hold it, so it is updated on its own, and fails on its own. */
async function updateSets({ target, sets, aside }: TargetPlan): Promise<{ updated: SetPlan[]; faults: string[] }> {
  const apart = sets.filter(({ name }) => aside.includes(parseSetName(name).list));
  const updated = sets.filter((set) => !apart.includes(set));
  const faults: string[] = [];
  await updateLive(target, updated);
  for (const set of apart) {
    try {
      await updateLive(target, [set]);
      updated.push(set);
    } catch (error) {
      if (error instanceof TooLongError) throw error;
      faults.push(`${set.name} cannot be filled: ${messageOf(error)}`);
    }
  }
  return { updated, faults };
}

/** The delivery, with these files written or removed. A failure is noted in it. */
export function writeFiles(delivery: Delivery, plans: readonly FilePlan[]): Delivery {
  const removed = new Set(plans.filter(({ action }) => action === 'remove').map(({ name }) => name));
  try {
    writeAllAtomic(plans.filter(({ action }) => action === 'create' || action === 'update'));
    for (const { name, path } of plans) if (removed.has(name)) removeFile(path);
  } catch (error) {
    return failed(delivery, error);
  }
  const files = Object.entries({ ...delivery.files, ...hashes(plans, true) }).filter(([name]) => !removed.has(name));
  return { ...delivery, files: Object.fromEntries(files) };
}

export function failed(delivery: Delivery, error: unknown): Delivery {
  return { ...delivery, status: 'failed', reason: delivery.reason ?? oneLine(messageOf(error), 600) };
}

async function updateLive({ exporter, options }: Target, sets: readonly SetPlan[]): Promise<void> {
  const changes = sets.filter(({ action }) => action !== 'keep');
  if (!exporter.live || changes.length === 0) return;
  await exporter.live.apply(changes, options);
  const wrong = compareSets(changes, await exporter.live.read(changes, options)).filter(
    ({ action }) => action !== 'keep',
  );
  if (wrong.length > 0) {
    throw new Error(`after the update, ${abbreviateList(wrong.map(({ name }) => name))} did not read back as written`);
  }
}

import { join } from 'node:path';
import { messageOf } from '../errors.js';
import type { Delivery } from '../state/state-file.js';
import { removeFile, writeAtomic } from '../system/files.js';
import { abbreviateList, oneLine } from '../text.js';
import { compareSets, type FilePlan, type SetPlan } from './compare.js';
import type { TargetPlan } from './plan.js';

function hashes(items: readonly (FilePlan | SetPlan)[], settled: boolean): Record<string, string> {
  return Object.fromEntries(items.map(({ name, action, hash }) => [name, settled || action === 'keep' ? hash : '']));
}

/** The record to leave while a delivery is under way: if it is cut short, its files are known to be ours. */
export function underWay({ target, last, retired, files, sets, fault }: TargetPlan): Delivery {
  return {
    ...last,
    lists: [...target.lists],
    retired,
    files: { ...last.files, ...hashes(files, false) },
    // A target that could not be read has no plan for its sets.
    sets: fault ? last.sets : hashes(sets, false),
  };
}

/** Carries out one target's plan. It does not throw, so that one exporter's failure stops no other. */
export async function deliver(plan: TargetPlan): Promise<Delivery> {
  const { reason: _, ...delivery } = underWay(plan);
  let reason = plan.fault?.reason;
  let { files } = plan;
  try {
    await updateLive(plan);
    if (!plan.fault) delivery.sets = hashes(plan.sets, true);
  } catch (error) {
    reason = messageOf(error);
    // What the kernel refuses now it would refuse at boot, and with it the whole ruleset that includes the file.
    files = files.filter(({ action }) => action === 'create');
  }
  try {
    for (const { name, action, content, hash } of files) {
      const path = join(plan.target.dir, name);
      if (action === 'remove') {
        removeFile(path);
        delete delivery.files[name];
      } else {
        if (action !== 'keep') writeAtomic(path, content);
        delivery.files[name] = hash;
      }
    }
  } catch (error) {
    reason ??= messageOf(error);
  }
  if (reason !== undefined) return { ...delivery, status: 'failed', reason: oneLine(reason, 600) };
  return { ...delivery, status: plan.pending.length > 0 ? 'waiting' : 'ok' };
}

async function updateLive({ target: { exporter, options }, sets }: TargetPlan): Promise<void> {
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

import type { FilePlan, SetPlan } from './compare.js';
import type { TargetPlan } from './plan-target.js';
import type { SourceResult } from './survey.js';

export interface ExporterResult {
  type: string;
  label: string;
  /** `unread` is for a dry run alone: in a real one, a target that cannot be read has failed. */
  status: 'changed' | 'unchanged' | 'waiting' | 'failed' | 'unread';
  reasons: string[];
  /** Whether it updates a live target, as well as writing files. */
  apply: boolean;
  files: { path: string; action: FilePlan['action'] }[];
  sets: (Pick<SetPlan, 'name' | 'action' | 'added' | 'removed'> & { entries: number | null })[];
}

/** What an operation did, or would do: the shape of `--json`. */
export interface Outcome {
  dryRun: boolean;
  sources: Record<string, SourceResult>;
  exporters: ExporterResult[];
  /** The exporters that have left the configuration, and whose files or sets nothing compares or updates. */
  abandoned: string[];
  warnings: string[];
}

function statusOf({ target, files, sets, pending, fault }: TargetPlan): ExporterResult['status'] {
  if (fault) return fault.unread ? 'unread' : 'failed';
  const lasting = files.filter(({ name }) => !target.exporter.volatile?.includes(name));
  if ([...lasting, ...sets].some(({ action }) => action !== 'keep')) return 'changed';
  return pending.length > 0 ? 'waiting' : 'unchanged';
}

export function describeTarget(plan: TargetPlan): ExporterResult {
  const { target, files, sets, pending, fault } = plan;
  const waits = pending.length > 0 ? [`${pending.join(', ')}: not filled until every source has a snapshot`] : [];
  return {
    type: target.exporter.type,
    label: target.label,
    status: statusOf(plan),
    reasons: fault ? [fault.reason] : waits,
    apply: target.apply,
    files: files.map(({ path, action }) => ({ path, action })),
    sets: sets.map(({ name, action, added, removed, prefixes }) => ({
      name,
      action,
      entries: prefixes?.length ?? null,
      added,
      removed,
    })),
  };
}

import { messageOf, UnreadableError } from '../base/errors.js';
import { FAMILIES } from '../base/ip/address.js';
import { abbreviateList, oneLine } from '../base/text.js';
import type { Config } from '../config/load.js';
import type { AllowList, Files, RenderContext } from '../exporters/exporter.js';
import { filesInPlace, namesLike } from '../exporters/read-back.js';
import { namedSets, setName } from '../exporters/sets.js';
import type { Target } from '../exporters/target.js';
import { BadNameError, type Clash, type LiveReading } from '../kernel/sets.js';
import { recordedConfiguration } from '../state/configuration.js';
import type { RecordedTarget } from '../state/journal.js';
import type { State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { compareFiles, compareSets, type FilePlan, type SetPlan } from './compare.js';
import { isSignedMirror } from './hub.js';
import { keeps, placesOf, recordOf } from './places.js';
import type { Survey } from './survey.js';
import { approvalsToReplace, declaredLists, holdsUnexplained, keepsSets, survivingLists } from './surviving.js';

export interface TargetPlan {
  target: Target;
  /** What it was last given. */
  last: Delivery;
  retired: string[];
  /** Lists that wait for a snapshot. */
  pending: string[];
  /** Those of them that it holds all the same, as after the state was lost. */
  unexplained: string[];
  clashes: Clash[];
  files: FilePlan[];
  sets: SetPlan[];
  alsoLost?: string | undefined;
  /** Why part or all of it could not be planned. */
  fault?: { unread: boolean; reason: string };
}

/** What a plan knows before it looks at any target. */
export interface PlanBasis {
  config: Config;
  before: State;
  after: State;
  /** Nothing was decided, so the plan only puts right what differs from the snapshots. */
  isRepair: boolean;
  /** What the exporters render. */
  lists: ReadonlyMap<string, AllowList>;
  context: Omit<RenderContext, 'pending' | 'retired'>;
}

const NEVER_DELIVERED: Delivery = { lists: [], retired: [], files: {}, sets: {}, status: 'waiting' };

/** Compares one target with what it should hold. It does not throw, so that one target's fault stops no other. */
export async function planTarget(basis: PlanBasis, target: Target, readLive: Survey['readLive']): Promise<TargetPlan> {
  const last = basis.after.stateFile.targets[targetKey(basis.config, target)] ?? NEVER_DELIVERED;
  const pending = target.lists.filter((name) => !basis.lists.has(name));
  const { clashes = [] } = last;
  const retired = retiredLists(basis, target, last);
  const plan: TargetPlan = { target, last, retired, pending, unexplained: [], clashes, files: [], sets: [] };
  if (pending.length > 0 && !target.exporter.partial) return plan;
  try {
    return await comparePlan(basis, plan, readLive);
  } catch (error) {
    return { ...plan, fault: faultOf(error) };
  }
}

async function comparePlan(basis: PlanBasis, plan: TargetPlan, readLive: Survey['readLive']): Promise<TargetPlan> {
  const { target, last, pending } = plan;
  const rendered = renderTarget(basis, plan);
  const isFirst = Object.keys(last.files).length === 0;
  const neverRead = target.apply && Object.keys(last.sets).length === 0;
  const inPlace = pending.length > 0 || isFirst || neverRead ? filesInPlace(target, rendered) : {};
  const declared = isFirst
    ? declaredLists(target, inPlace).filter((name) => !listsKept(basis, target).includes(name))
    : [];
  const retired = [...new Set([...plan.retired, ...declared])];

  const sets = namedSets(listsOf(basis.lists, target), { pending, retired });
  let reading: LiveReading | undefined;
  let fault: TargetPlan['fault'];
  try {
    reading = await readLive(target, sets);
    if (reading && neverRead && last.status === 'failed') checkLateEvidence(basis, compareSets(sets, reading));
  } catch (error) {
    if (error instanceof BadNameError) throw error;
    fault = faultOf(error);
  }

  // Until live sets have been read once, they may hold evidence against the snapshots, so their file waits too.
  const unfilled = fault && neverRead && keepsSets(target) ? target.lists : pending;
  const surviving = survivingLists(target, unfilled, inPlace, reading);
  // At boot the operator's ruleset is not loaded yet, so only a pass takes a missing set for a clash that has ended.
  const unseen = plan.clashes.filter(({ set }) => (reading ? basis.isRepair && !reading.sets.has(set) : fault));
  const clashes = [...(reading?.clashes ?? []), ...unseen];
  const isUsual = unfilled.length + declared.length + clashes.length === 0;
  const content = isUsual
    ? rendered
    : renderWith(basis, { ...plan, retired, pending: [...unfilled] }, surviving, clashes);
  const isFrozen = pending.length > 0 && holdsUnexplained(basis.config, basis.after, plan, inPlace);
  const files = planFiles(plan, content, isFrozen);
  const unexplained = pending.filter((list) => isFrozen || surviving.some(({ name }) => name === list));
  const read = { ...plan, retired, unexplained, clashes, files };
  if (awaitsSignature(basis, plan, files)) {
    return { ...plan, pending: [...target.lists], ...(last.reason && { fault: faultOf(last.reason) }) };
  }
  if (fault || !reading) return { ...read, ...(fault && { fault }) };

  // After a boot, a pending list's empty sets are filled from what survives of it.
  const saved = namedSets(surviving, { pending: [], retired: [] }).filter(
    ({ name }) => !reading.sets.get(name)?.length,
  );
  const wanted = sets
    .filter(({ name }) => !clashes.some(({ set, fillable }) => set === name && !(fillable && reading.sets.has(set))))
    .map((set) => saved.find(({ name }) => name === set.name) ?? set);
  const planned = { ...read, sets: compareSets(wanted, reading), alsoLost: reading.alsoLost };
  return clashes[0] ? { ...planned, fault: faultOf(clashes[0].reason) } : planned;
}

/** Renders pending lists from what survives of them. A list whose set clashes is left out, or no ruleset would load. */
function renderWith(
  basis: PlanBasis,
  plan: TargetPlan,
  surviving: readonly AllowList[],
  clashes: readonly Clash[],
): Files {
  const loads = (list: string): boolean =>
    !clashes.some(({ set }) => FAMILIES.some((family) => set === setName(list, family)));
  const filled = [...[...basis.lists.values()].filter(({ name }) => !plan.pending.includes(name)), ...surviving];
  const lists = new Map(filled.filter(({ name }) => loads(name)).map((list) => [list.name, list]));
  const pending = plan.pending.filter((name) => loads(name) && !lists.has(name));
  return renderTarget({ ...basis, lists }, { ...plan, pending, retired: plan.retired.filter(loads) });
}

function planFiles({ target, last, pending }: TargetPlan, content: Files, isFrozen: boolean): FilePlan[] {
  if (pending.length === 0) {
    // With no record of what was written, the rest of a series of files is taken to be ours.
    const recorded = Object.keys(last.files);
    return compareFiles(target, content, recorded.length > 0 ? recorded : namesLike(target, Object.keys(content)));
  }
  // While a list is pending, no file is removed, and none is replaced that may be all that is left of it.
  return compareFiles(target, content, []).filter(
    ({ name, action }) => !isFrozen || action === 'create' || target.exporter.volatile?.includes(name),
  );
}

function faultOf(error: unknown): NonNullable<TargetPlan['fault']> {
  return { unread: error instanceof UnreadableError, reason: oneLine(messageOf(error), 2000) };
}

function listsOf(lists: PlanBasis['lists'], target: Target): AllowList[] {
  return target.lists.flatMap((name) => lists.get(name) ?? []);
}

export function renderTarget({ lists, context }: PlanBasis, { target, pending, retired }: TargetPlan): Files {
  return target.exporter.render(listsOf(lists, target), target.options, { ...context, pending, retired });
}

/** The lists of those among `targets` that fill the same live sets as this one. */
function listsSharingSets(config: Config, target: Target, targets: readonly RecordedTarget[]): string[] {
  const live = placesOf(config, recordOf(config, target)).find(({ kind }) => kind === 'sets');
  return targets.flatMap((other) => (live && keeps(config, other, live) ? other.lists : []));
}

/** A target's own lists, and those that another puts in the same live sets, which it must not empty. */
function listsKept({ config }: PlanBasis, target: Target): string[] {
  return [
    ...target.lists,
    ...listsSharingSets(
      config,
      target,
      config.targets.map((other) => recordOf(config, other)),
    ),
  ];
}

/** The lists that a target once had. */
function retiredLists(basis: PlanBasis, target: Target, last: Delivery): string[] {
  const shared = listsSharingSets(basis.config, target, recordedConfiguration(basis.before).targets);
  const kept = listsKept(basis, target);
  return [...new Set([...last.retired, ...last.lists, ...shared])].filter((name) => !kept.includes(name));
}

/** A repair signs nothing, so in a signed mirror it may only put back files that the last manifest names. */
function awaitsSignature({ isRepair }: PlanBasis, { target, last }: TargetPlan, files: readonly FilePlan[]): boolean {
  return (
    isRepair &&
    isSignedMirror(target) &&
    (last.reason !== undefined || files.some(({ name, hash }) => last.files[name] !== hash))
  );
}

/** Sets that could not be read when the first snapshots were taken are evidence still, until a person has approved. */
function checkLateEvidence({ config, after, lists }: PlanBasis, changes: readonly SetPlan[]): void {
  const replaced = changes.filter(({ action, found }) => action === 'update' && found?.length).map(({ name }) => name);
  const approvals = approvalsToReplace(config, after, [...lists.values()], replaced);
  if (approvals.length === 0) return;
  throw new Error(
    `${abbreviateList(replaced)} could not be read before, and holds other ranges than the snapshots. If those are right: ${approvals.join('; ')}`,
  );
}

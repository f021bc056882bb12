import type { Config } from '../config/load.js';
import { messageOf, UnreadableError } from '../errors.js';
import type { AllowList, Files, RenderContext } from '../exporters/exporter.js';
import { ANY_LIST, filesInPlace, type Holdings, holdingsOf, namesLike } from '../exporters/read-back.js';
import { namedSets, setName } from '../exporters/sets.js';
import type { Target } from '../exporters/target.js';
import { FAMILIES } from '../ip/address.js';
import { byFamily, toPrefixes } from '../ip/prefix.js';
import type { LiveReading, NamedSet } from '../kernel/sets.js';
import { recordedConfiguration } from '../state/configuration.js';
import type { RecordedTarget } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { approveCommand } from '../status/source-conditions.js';
import { abbreviateList, oneLine } from '../text.js';
import { compareFiles, compareSets, type FilePlan, type SetPlan } from './compare.js';
import { placesOf, recordOf } from './configure.js';
import { isSignedMirror } from './hub.js';
import type { SourceResult, Survey } from './survey.js';

export interface TargetPlan {
  target: Target;
  /** What it was last given. */
  last: Delivery;
  retired: string[];
  /** Lists that wait for a snapshot. */
  pending: string[];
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
  sources: Record<string, SourceResult>;
  lists: ReadonlyMap<string, AllowList>;
  context: Omit<RenderContext, 'pending' | 'retired'>;
}

const NEVER_DELIVERED: Delivery = { lists: [], retired: [], files: {}, sets: {}, status: 'waiting' };

/** Compares one target with what it should hold. It does not throw, so that one target's fault stops no other. */
export async function planTarget(basis: PlanBasis, target: Target, readLive: Survey['readLive']): Promise<TargetPlan> {
  const last = basis.after.stateFile.targets[targetKey(basis.config, target)] ?? NEVER_DELIVERED;
  const pending = target.lists.filter((name) => !basis.lists.has(name));
  const plan: TargetPlan = { target, last, retired: retiredLists(basis, target, last), pending, files: [], sets: [] };
  if (pending.length > 0 && !target.exporter.partial) return plan;
  try {
    const rendered = renderTarget(basis, plan);
    // With no record of what was written, the rest of a series of files is taken to be ours.
    const written =
      Object.keys(last.files).length > 0 ? Object.keys(last.files) : namesLike(target, Object.keys(rendered));
    // While a list is pending, a file that is not rendered is better than none.
    plan.files = compareFiles(target, rendered, pending.length > 0 ? [] : written);
    if (awaitsSignature(basis, plan))
      return {
        ...plan,
        files: [],
        pending: [...target.lists],
        ...(last.reason && { fault: { unread: false, reason: last.reason } }),
      };

    const surviving = survivingLists(basis, plan, rendered);
    if (surviving.size > 0)
      plan.files = plan.files.filter(
        ({ name, action }) => action === 'create' || target.exporter.volatile?.includes(name),
      );
    const sets = namedSets(listsOf(basis, target), plan);
    const reading = await readLive(target, sets);
    if (reading) {
      const changes = compareSets(refill(target, sets, reading, surviving), reading);
      checkLateEvidence(basis, plan, changes);
      plan.sets = changes;
      plan.alsoLost = reading.alsoLost;
    }
  } catch (error) {
    plan.fault = { unread: error instanceof UnreadableError, reason: oneLine(messageOf(error), 600) };
  }
  return plan;
}

function listsOf({ lists }: PlanBasis, target: Target): AllowList[] {
  return target.lists.flatMap((name) => lists.get(name) ?? []);
}

export function renderTarget(basis: PlanBasis, { target, pending, retired }: TargetPlan): Files {
  return target.exporter.render(listsOf(basis, target), target.options, { ...basis.context, pending, retired });
}

/** The lists that a target once had. Targets that share live sets share these, and none empties what another fills. */
function retiredLists({ config, before }: PlanBasis, target: Target, last: Delivery): string[] {
  const [, live] = placesOf(config, recordOf(config, target));
  const sharing = (targets: readonly RecordedTarget[]): string[] =>
    targets.flatMap((other) => (live && placesOf(config, other).includes(live) ? other.lists : []));
  const had = [...last.retired, ...last.lists, ...sharing(recordedConfiguration(before).targets)];
  const has = [...target.lists, ...sharing(config.targets.map((other) => recordOf(config, other)))];
  return [...new Set(had)].filter((name) => !has.includes(name));
}

/** A repair signs nothing, so in a signed mirror it may only put back files that the last manifest names. */
function awaitsSignature({ sources }: PlanBasis, { target, last, files }: TargetPlan): boolean {
  const isRepair = Object.keys(sources).length === 0;
  return (
    isRepair &&
    isSignedMirror(target) &&
    (last.reason !== undefined || files.some(({ name, hash }) => last.files[name] !== hash))
  );
}

/** What the target's files still hold of lists that the state cannot fill. Such files must not be replaced. */
function survivingLists(
  { config, after }: PlanBasis,
  { target, last, pending }: TargetPlan,
  rendered: Files,
): Holdings {
  // A mirror has one file a source, so none is replaced for want of another.
  if (pending.length === 0 || target.exporter.type === 'mirror') return new Map();
  const inPlace = filesInPlace(target, rendered);
  const isLost = pending
    .flatMap((name) => config.lists.get(name) ?? [])
    .some((source) => sourceHistory(after.entries, source).lost);
  const unexplained = isLost || Object.keys(inPlace).some((name) => !last.files[name]);
  return new Map(
    [...holdingsOf(inPlace, target.lists)].filter(
      ([list]) => pending.includes(list) || (list === ANY_LIST && unexplained),
    ),
  );
}

/** Sets that could not be read when the first snapshots were taken are evidence still, until a person has approved. */
function checkLateEvidence(
  { config, after, lists }: PlanBasis,
  { last }: TargetPlan,
  changes: readonly SetPlan[],
): void {
  if (last.status !== 'failed' || Object.keys(last.sets).length > 0) return;
  const replaced = changes.filter(({ action, found }) => action === 'update' && found?.length).map(({ name }) => name);
  const sources = [...lists.values()]
    .filter(({ name }) => FAMILIES.some((family) => replaced.includes(setName(name, family))))
    .flatMap(({ sources }) => sources);
  const approvals = [...new Set(sources)].flatMap((source) => {
    const current = sourceHistory(after.entries, source).stack.at(-1);
    return current && !current.vouched ? approveCommand(config, source, current) : [];
  });
  if (approvals.length === 0) return;
  throw new Error(
    `${abbreviateList(replaced)} could not be read before, and holds other ranges than the snapshots. If those are right: ${approvals.join('; ')}`,
  );
}

/** After a boot, a pending list's empty sets are filled from the file that the kernel exporter last wrote. */
function refill(
  { exporter }: Target,
  sets: readonly NamedSet[],
  reading: LiveReading,
  surviving: Holdings,
): NamedSet[] {
  const lists = [...surviving].map(([name, addresses]) => ({ name, sources: [], ...byFamily(toPrefixes(addresses)) }));
  const saved = ['nftables', 'ipset'].includes(exporter.type) ? namedSets(lists, { pending: [], retired: [] }) : [];
  return sets.map((set) => (!reading.sets.get(set.name)?.length && saved.find(({ name }) => name === set.name)) || set);
}

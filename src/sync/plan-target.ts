// A target's plan: what it holds, what it should hold, and the difference.
//
// A list is pending while one of its sources has no snapshot: it is new, or the state was lost and its download is
// held or failing. Nothing then says what the list should be, so the target keeps what it holds of it:
// - A sets file (nftables, ipset) keeps the list's entries, and its other lists are updated around them. Live sets
//   are left alone, and are filled from that file only if they are empty, as after a boot. Only what the operator
//   has taken out of a source's `addresses` leaves both.
// - Another file that may hold the list is not replaced, and no file is removed.
// - An exporter that cannot render without the list does nothing at all.
// The hold is alerted, and lasts until a person approves or the download agrees with the targets (evidence.ts).
// A list is not pending if its snapshots could be had back from ranges.json or a mirror (adopt.ts).
import { messageOf, UnreadableError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import type { Config } from '../config/load.js';
import type { AllowList, Files, RenderContext } from '../exporters/exporter.js';
import { ANY_LIST, addressesIn, filesInPlace, namesLike } from '../exporters/read-back.js';
import { namedSets, parseSetName } from '../exporters/sets.js';
import type { SetsFile, Target } from '../exporters/target.js';
import { BadNameError, type LiveReading, type NamedSet } from '../kernel/sets.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import type { Delivery } from '../state/state-file.js';
import { compareFiles, compareSets, type FilePlan, type SetPlan } from './compare.js';
import { checkLateEvidence } from './evidence.js';
import type { Holdings } from './holdings.js';
import { checkMirror, isSignedMirror } from './hub.js';
import { isOperators, lessWithdrawn, survivorOf, wasFilled, wasNeverRead } from './ownership.js';

export interface TargetPlan {
  target: Target;
  /** What it was last given. */
  last: Delivery;
  retired: string[];
  /** Lists that wait for a snapshot. */
  pending: string[];
  /** Those of them that it holds all the same, as after the state was lost. */
  unexplained: string[];
  /** Lists that its file sets aside, because the host's ruleset would not load with them. */
  aside: string[];
  files: FilePlan[];
  sets: SetPlan[];
  alsoLost?: string | undefined;
  /** Why part or all of it could not be planned. */
  fault?: Fault | undefined;
}

interface Fault {
  unread: boolean;
  reason: string;
}

/** What a plan knows before it looks at any target. */
export interface PlanBasis {
  config: Config;
  before: State;
  after: State;
  /** Nothing was decided, so the plan only puts right what differs from the snapshots. */
  isRepair: boolean;
  /** A retired list whose sets are to be declared no more. */
  forgotten?: string | undefined;
  /** What the exporters render. */
  lists: ReadonlyMap<string, AllowList>;
  context: Omit<RenderContext, 'pending' | 'retired' | 'dir'>;
}

/** With a fault, the live sets are not touched. */
interface Live {
  reading?: LiveReading | undefined;
  fault?: Fault;
}

/** It does not throw, so that one target's fault stops no other. */
export async function planTarget(basis: PlanBasis, target: Target, holdings: Holdings): Promise<TargetPlan> {
  const { exporter } = target;
  const { last } = holdings;
  const pending = target.lists.filter((name) => !basis.lists.has(name));
  const plan: TargetPlan = {
    target,
    last,
    retired: last.retired,
    pending,
    unexplained: [],
    aside: [],
    files: [],
    sets: [],
  };
  try {
    plan.retired = holdings.retired().filter((list) => list !== basis.forgotten);
    if (pending.length > 0 && !exporter.partial) return plan;
    checkMirror(basis.config, basis.after, target);
    const live = await readLive(basis, target, holdings);
    if (exporter.setsFile) return await planSetsFile(basis, plan, exporter.setsFile, holdings, live);
    const planned = planFiles(basis, plan);
    if (awaitsSignature(basis, planned)) {
      return { ...plan, pending: [...target.lists], fault: last.reason ? faultOf(last.reason) : undefined };
    }
    return withLiveSets(planned, namedSets(listsOf(basis, target), plan), live);
  } catch (error) {
    return { ...plan, fault: faultOf(error) };
  }
}

async function readLive(basis: PlanBasis, target: Target, holdings: Holdings): Promise<Live> {
  const lists = listsOf(basis, target);
  let reading: LiveReading | undefined;
  try {
    reading = await holdings.live(lists);
    const isLate = wasNeverRead(target, holdings.last) && holdings.last.status === 'failed';
    if (reading && isLate) checkLateEvidence(basis.config, basis.after, lists, reading);
    return { reading };
  } catch (error) {
    if (error instanceof BadNameError) throw error;
    return { reading, fault: faultOf(error) };
  }
}

function withLiveSets(plan: TargetPlan, wanted: readonly NamedSet[], { reading, fault }: Live): TargetPlan {
  if (fault || !reading) return { ...plan, fault: fault ?? plan.fault };
  return { ...plan, sets: compareSets(wanted, reading), alsoLost: reading.alsoLost };
}

async function planSetsFile(
  basis: PlanBasis,
  plan: TargetPlan,
  setsFile: SetsFile,
  holdings: Holdings,
  live: Live,
): Promise<TargetPlan> {
  const { target, last } = plan;
  // Until live sets have been read once, they may be evidence against the snapshots, so every list waits.
  const waiting = live.fault && wasNeverRead(target, last) ? target.lists : plan.pending;
  const kept = waiting.flatMap((list) => survivorOf(list, basis.config, target, holdings, live.reading) ?? []);
  const sets = setsInFile(basis, plan, waiting, kept, holdings).filter(
    (set) => set.prefixes || !isOperators(set.name, holdings, live.reading),
  );
  const text = String(setsFile.render(sets, target.options)[setsFile.name]);
  const occasion = {
    isRepair: basis.isRepair,
    hasFailed: last.reason !== undefined,
    isUnread: target.apply && !live.reading,
  };
  const fit = (await setsFile.ruleset?.fit(text, target, occasion)) ?? { text, aside: [] };
  const planned = {
    ...plan,
    unexplained: plan.pending.filter((list) => kept.some(({ name }) => name === list)),
    aside: fit.aside,
    files: fit.text === undefined ? [] : compareFiles(target, { [setsFile.name]: fit.text }, []),
    fault: fit.fault ? faultOf(fit.fault) : undefined,
  };
  return withLiveSets(planned, setsInKernel(basis, planned, sets, live.reading), live);
}

/** Each list from its snapshots, or else as it was `kept`. A retired one is emptied, and any other is only declared. */
function setsInFile(
  basis: PlanBasis,
  plan: TargetPlan,
  waiting: readonly string[],
  kept: readonly AllowList[],
  holdings: Holdings,
): NamedSet[] {
  const lists = plan.target.lists.flatMap((name) => {
    if (!waiting.includes(name)) return basis.lists.get(name) ?? [];
    const list = kept.find((other) => other.name === name);
    if (!list || !plan.pending.includes(name)) return list ?? [];
    const remaining = (entries: readonly string[]): readonly string[] =>
      lessWithdrawn(name, entries, basis.config, basis.after) ?? entries;
    return { ...list, ipv4: remaining(list.ipv4), ipv6: remaining(list.ipv6) };
  });
  const emptied = plan.retired.filter((list) => wasFilled(list, basis.before, holdings));
  const given = [...emptied, ...kept.map(({ name }) => name)];
  const declared = [...waiting, ...plan.retired].filter((list) => !given.includes(list));
  return namedSets(lists, { pending: declared, retired: emptied });
}

/** As in the file, but a pending list's filled set loses only the addresses that the operator has withdrawn. */
function setsInKernel(basis: PlanBasis, plan: TargetPlan, inFile: NamedSet[], reading?: LiveReading): NamedSet[] {
  return inFile.flatMap((set): NamedSet[] => {
    const { list } = parseSetName(set.name);
    const found = reading?.sets.get(set.name);
    // A set made now would be in the way of the ruleset's own declaration.
    if (!found && plan.aside.includes(list)) return [];
    if (!found?.length || !plan.pending.includes(list)) return [set];
    return [{ ...set, prefixes: set.prefixes && lessWithdrawn(list, found, basis.config, basis.after) }];
  });
}

function planFiles(basis: PlanBasis, plan: TargetPlan): TargetPlan {
  const { target, last, pending } = plan;
  const content = renderTarget(basis, plan);
  if (pending.length === 0) {
    // With no record of what was written, the rest of a series of files is taken to be ours.
    const recorded = Object.keys(last.files);
    const ours = recorded.length > 0 ? recorded : namesLike(target, Object.keys(content));
    return { ...plan, files: compareFiles(target, content, ours) };
  }
  const files = compareFiles(target, content, []);
  if (!mayHoldPending(basis, plan, content)) return { ...plan, files };
  const harmless = files.filter(({ name, action }) => action === 'create' || target.exporter.volatile?.includes(name));
  return { ...plan, files: harmless, unexplained: pending };
}

/** Whether the files that this content would replace may be all that is left of a pending list. */
function mayHoldPending({ config, after }: PlanBasis, { target, last, pending }: TargetPlan, content: Files): boolean {
  if (target.exporter.bySource) return false;
  const inPlace = filesInPlace(target, content);
  const found = addressesIn(inPlace, target.lists);
  if (pending.some((list) => found.has(list))) return true;
  if (!found.has(ANY_LIST)) return false;
  const sources = pending.flatMap((list) => config.lists.get(list) ?? []);
  const isUnrecorded = Object.keys(inPlace).some((name) => !last.files[name]);
  return isUnrecorded || sources.some((source) => sourceHistory(after.entries, source).lost);
}

/** A repair signs nothing, so in a signed mirror it may only put back files that the last manifest names. */
function awaitsSignature({ isRepair }: PlanBasis, { target, last, files }: TargetPlan): boolean {
  if (!isRepair || !isSignedMirror(target)) return false;
  return last.reason !== undefined || files.some(({ name, hash }) => last.files[name] !== hash);
}

function faultOf(error: unknown): Fault {
  return { unread: error instanceof UnreadableError, reason: oneLine(messageOf(error), 2000) };
}

function listsOf({ lists }: PlanBasis, target: Target): AllowList[] {
  return target.lists.flatMap((name) => lists.get(name) ?? []);
}

export function renderTarget(basis: PlanBasis, { target, last, pending, retired }: TargetPlan): Files {
  return target.exporter.render(listsOf(basis, target), target.options, {
    ...basis.context,
    pending,
    retired,
    dir: target.dir,
    written: Object.keys(last.files),
  });
}

// A filled target is evidence: a list that the state cannot fill is compared with what the targets hold of it.
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { cidrsOf, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import { merge, type RangeSet, subtract } from '../base/ip/ranges.js';
import { abbreviateList, plural } from '../base/text.js';
import type { Config } from '../config/load.js';
import type { AllowList, Files, RenderContext } from '../exporters/exporter.js';
import { type AddressesByList, ANY_LIST, addressesIn, filesInPlace } from '../exporters/read-back.js';
import { allPrefixes, namedSets, setNames } from '../exporters/sets.js';
import type { Target } from '../exporters/target.js';
import { approveCommand } from '../health/source-conditions.js';
import { viewOf } from '../health/source-views.js';
import type { LiveReading } from '../kernel/sets.js';
import { filledLists } from '../state/lists.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import { compareSets } from './compare.js';
import { byName, entriesOf } from './holdings.js';
import type { Survey } from './survey.js';

/** For each list that some target already holds: how each such target differs from it, in sentences. */
export type Evidence = Map<string, string[]>;

interface Comparison {
  found: AddressesByList;
  wanted: AddressesByList;
}

/** `proposed` is the state as it would be if the lists were accepted. */
export async function gatherEvidence(survey: Survey, proposed: State, lists: readonly AllowList[]): Promise<Evidence> {
  const evidence: Evidence = new Map();
  const found = await Promise.all(survey.config.targets.map((target) => evidenceOf(survey, target, proposed, lists)));
  for (const [list, sentences] of found.flat()) {
    evidence.set(list, [...new Set([...(evidence.get(list) ?? []), ...sentences])]);
  }
  return evidence;
}

/** What cannot be read is no evidence. The target's plan will report the fault. */
async function evidenceOf(
  survey: Survey,
  target: Target,
  proposed: State,
  all: readonly AllowList[],
): Promise<[list: string, sentences: string[]][]> {
  const lists = all.filter(({ name }) => target.lists.includes(name));
  if (lists.length === 0) return [];
  const readings = await Promise.allSettled([
    inFiles(survey, target, lists, proposed),
    inLiveSets(survey, target, lists),
  ]);
  const comparisons = readings.flatMap((reading) => (reading.status === 'fulfilled' && reading.value) || []);
  return comparisons.flatMap(({ found, wanted }) =>
    lists.flatMap(({ name }) =>
      [name, ANY_LIST]
        .filter((key) => found.has(key))
        .map((key): [string, string[]] => [name, describe(target, name, found.get(key), wanted.get(key))]),
    ),
  );
}

function describe(
  { label }: Target,
  list: string,
  found: RangeSet = merge([]),
  wanted: RangeSet = merge([]),
): string[] {
  if (found.length === 0) return [`It would change the files of ${label}.`];
  const part = (verb: string, set: RangeSet): string[] => {
    const cidrs = cidrsOf(toPrefixes(set));
    return cidrs.length > 0 ? [`${verb} ${plural(cidrs.length, 'range')} (${abbreviateList(cidrs)})`] : [];
  };
  const parts = [...part('lose', subtract(found, wanted)), ...part('gain', subtract(wanted, found))];
  return parts.length > 0 ? [`In ${label}, ${list} would ${parts.join(' and ')}.`] : [];
}

function against(lists: readonly AllowList[], holds: (list: AllowList) => RangeSet | undefined): Comparison {
  const found: AddressesByList = new Map();
  const wanted: AddressesByList = new Map();
  for (const list of lists) {
    const addresses = holds(list);
    if (!addresses?.length) continue;
    found.set(list.name, addresses);
    wanted.set(list.name, coverageOf(allPrefixes(list)));
  }
  return { found, wanted };
}

async function inLiveSets({ holdings }: Survey, target: Target, lists: readonly AllowList[]): Promise<Comparison> {
  const reading = await holdings(target).live();
  return against(lists, ({ name }) => coverageOf(entriesOf(name, reading?.sets)));
}

async function inFiles(
  survey: Survey,
  target: Target,
  lists: readonly AllowList[],
  proposed: State,
): Promise<Comparison | undefined> {
  const { saved, sources } = survey.holdings(target);
  if (target.exporter.setsFile) return against(lists, ({ name }) => coverageOf(entriesOf(name, byName(saved()))));
  if (!existsSync(target.dir)) return undefined;
  const holds = sources()?.holds;
  return holds ? against(lists, holds) : inAnyFormat(survey, target, lists, proposed);
}

/** Files that no exporter reads back are compared with how it would render the lists. */
function inAnyFormat(
  { config, state }: Survey,
  target: Target,
  lists: readonly AllowList[],
  proposed: State,
): Comparison | undefined {
  const render = (of: State, chosen: readonly AllowList[]): Files => {
    const context: RenderContext = {
      ...viewOf(config, of),
      dir: target.dir,
      pending: [],
      retired: [],
      fitness: { ok: false, validUntil: null, manifestIssued: null, exporters: {} },
    };
    const ordered = target.lists.flatMap((name) => chosen.find((list) => list.name === name) ?? []);
    const files = ordered.length > 0 ? target.exporter.render(ordered, target.options, context) : {};
    return Object.fromEntries(Object.entries(files).filter(([name]) => !target.exporter.volatile?.includes(name)));
  };
  const explained = [...filledLists(config, state).values()];
  const rendered = render(proposed, [...lists, ...explained]);
  const inPlace = filesInPlace(target, rendered);
  if (Object.keys(inPlace).length === 0) return undefined;
  const [found, wanted] = [addressesIn(inPlace, target.lists), addressesIn(rendered, target.lists)];
  // A file of snapshots is never written empty, so one with no address was cut short.
  const isCutShort = found.size === 0 && target.exporter.readSources !== undefined;
  if (wanted.size === 0 || isCutShort) {
    // No address can be read, so only the bytes can tell.
    const differs = Object.entries(inPlace).some(
      ([name, bytes]) => !Buffer.from(rendered[name] ?? '').equals(Buffer.from(bytes)),
    );
    return differs && explained.length === 0 ? { found: new Map([[ANY_LIST, merge([])]]), wanted } : undefined;
  }
  return isDeepStrictEqual(found, addressesIn(render(state, explained), target.lists)) ? undefined : { found, wanted };
}

/** Sets that could not be read when the first snapshots were taken are evidence still. Throws until a person approves. */
export function checkLateEvidence(
  config: Config,
  state: State,
  lists: readonly AllowList[],
  reading: LiveReading,
): void {
  const replaced = compareSets(namedSets(lists, { pending: [], retired: [] }), reading)
    .filter(({ action, found }) => action === 'update' && found?.length)
    .map(({ name }) => name);
  const affected = lists.filter(({ name }) => setNames(name).some((set) => replaced.includes(set)));
  const approvals = [...new Set(affected.flatMap(({ sources }) => sources))].flatMap((source) => {
    const current = sourceHistory(state.entries, source).stack.at(-1);
    return current && !current.vouched ? approveCommand(config, source, current) : [];
  });
  if (approvals.length === 0) return;
  throw new Error(
    `${abbreviateList(replaced)} could not be read before, and holds other ranges than the snapshots. If those are right: ${approvals.join('; ')}`,
  );
}

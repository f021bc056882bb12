import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { cidrsOf, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import { merge, type RangeSet, subtract } from '../base/ip/ranges.js';
import { abbreviateList, plural } from '../base/text.js';
import type { AllowList, Files, RenderContext } from '../exporters/exporter.js';
import { ANY_LIST, filesInPlace, type Holdings, holdingsOf } from '../exporters/read-back.js';
import { allPrefixes, namedSets } from '../exporters/sets.js';
import { readExport } from '../exporters/source-exports.js';
import type { Target } from '../exporters/target.js';
import { viewOf } from '../health/source-views.js';
import { filledLists } from '../state/lists.js';
import type { State } from '../state/state.js';
import { targetKey } from '../state/state-file.js';
import type { Survey } from './survey.js';
import { liveCoverage } from './surviving.js';

/** For each list that some target already holds: how each such target differs from it, in sentences. */
export type Evidence = Map<string, string[]>;

interface Comparison {
  found: Holdings;
  wanted: Holdings;
}

/**
 * Compares lists that the state cannot fill with what the targets hold. `proposed` is the state as it would be if
 * they were accepted. A target that cannot be read is no evidence; its plan will report the fault.
 */
export async function gatherEvidence(survey: Survey, proposed: State, lists: readonly AllowList[]): Promise<Evidence> {
  const evidence: Evidence = new Map();
  const readings = survey.config.targets.map(async (target) => {
    const own = lists.filter(({ name }) => target.lists.includes(name));
    const readers = own.length > 0 ? [inFiles, inLiveSets] : [];
    const settled = await Promise.allSettled(readers.map(async (read) => read(survey, target, own, proposed)));
    return {
      target,
      own,
      comparisons: settled.flatMap((result) => (result.status === 'fulfilled' && result.value) || []),
    };
  });
  for (const { target, own, comparisons } of await Promise.all(readings)) {
    for (const { found, wanted } of comparisons) {
      for (const { name } of own) {
        const keys = [name, ANY_LIST].filter((key) => found.has(key));
        const sentences = keys.flatMap((key) => describe(target, name, found.get(key), wanted.get(key)));
        if (keys.length > 0) evidence.set(name, [...new Set([...(evidence.get(name) ?? []), ...sentences])]);
      }
    }
  }
  return evidence;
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
  const found: Holdings = new Map();
  const wanted: Holdings = new Map();
  for (const list of lists) {
    const addresses = holds(list);
    if (!addresses?.length) continue;
    found.set(list.name, addresses);
    wanted.set(list.name, coverageOf(allPrefixes(list)));
  }
  return { found, wanted };
}

async function inLiveSets(
  { config, state, readLive }: Survey,
  target: Target,
  lists: readonly AllowList[],
): Promise<Comparison> {
  const last = state.stateFile.targets[targetKey(config, target)];
  const pending = [...new Set([...target.lists, ...(last?.lists ?? []), ...(last?.retired ?? [])])];
  const reading = await readLive(target, namedSets([], { pending, retired: [] }));
  return against(lists, ({ name }) => liveCoverage(reading, name));
}

function inFiles(
  { config, state }: Survey,
  target: Target,
  lists: readonly AllowList[],
  proposed: State,
): Comparison | undefined {
  if (!existsSync(target.dir) && !target.bootFile) return undefined;
  const exported = readExport(
    target,
    lists.flatMap(({ sources }) => sources),
  );
  if (exported) return against(lists, exported.holds);

  const render = (of: State, chosen: readonly AllowList[]): Files => {
    const context: RenderContext = {
      ...viewOf(config, of),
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
  const [found, wanted] = [holdingsOf(inPlace, target.lists), holdingsOf(rendered, target.lists)];
  if (wanted.size === 0) {
    // No address can be read from this format, so only its bytes can tell.
    const differs = Object.entries(inPlace).some(
      ([name, bytes]) => !Buffer.from(rendered[name] ?? '').equals(Buffer.from(bytes)),
    );
    return differs && explained.length === 0 ? { found: new Map([[ANY_LIST, merge([])]]), wanted } : undefined;
  }
  return isDeepStrictEqual(found, holdingsOf(render(state, explained), target.lists)) ? undefined : { found, wanted };
}

// What a target still holds when the state does not explain it, as after the state was lost.

import { FAMILIES } from '../base/ip/address.js';
import { byFamily, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import type { RangeSet } from '../base/ip/ranges.js';
import type { Config } from '../config/load.js';
import type { AllowList, Files } from '../exporters/exporter.js';
import { ANY_LIST, holdingsOf } from '../exporters/read-back.js';
import { setName } from '../exporters/sets.js';
import type { Target } from '../exporters/target.js';
import { approveCommand } from '../health/source-conditions.js';
import type { LiveReading } from '../kernel/sets.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import type { Delivery } from '../state/state-file.js';

/** Its file declares and fills named sets, which a ruleset needs at boot, and can be read back exactly. */
export function keepsSets({ exporter }: Target): boolean {
  return exporter.type === 'nftables' || exporter.type === 'ipset';
}

/** The lists whose sets such a file declares. */
export function declaredLists(target: Target, inPlace: Files): string[] {
  const text = keepsSets(target)
    ? Object.values(inPlace)
        .map((content) => Buffer.from(content))
        .join('\n')
    : '';
  return [...text.matchAll(/^(?:create|\tset|add set \S+ \S+) (\w+)_v4 /gm)].map(([, name = '']) => name);
}

/** These lists as such a file still holds them, or else as the live sets do. */
export function survivingLists(
  target: Target,
  names: readonly string[],
  inPlace: Files,
  reading: LiveReading | undefined,
): AllowList[] {
  if (names.length === 0 || !keepsSets(target)) return [];
  const inFile = holdingsOf(inPlace, target.lists);
  return names.flatMap((name) => {
    const addresses = inFile.get(name) ?? liveCoverage(reading, name);
    return addresses.length > 0 ? { name, sources: [], ...byFamily(toPrefixes(addresses)) } : [];
  });
}

export function liveCoverage(reading: LiveReading | undefined, list: string): RangeSet {
  return coverageOf(FAMILIES.flatMap((family) => reading?.sets.get(setName(list, family)) ?? []));
}

/** Whether the files of any other exporter may hold a pending list. A mirror has one file a source, so it never does. */
export function holdsUnexplained(
  config: Config,
  { entries }: State,
  { target, last, pending }: { target: Target; last: Delivery; pending: readonly string[] },
  inPlace: Files,
): boolean {
  if (keepsSets(target) || target.exporter.type === 'mirror') return false;
  const holdings = holdingsOf(inPlace, target.lists);
  const isLost = pending
    .flatMap((name) => config.lists.get(name) ?? [])
    .some((source) => sourceHistory(entries, source).lost);
  const isForeign = Object.keys(inPlace).some((name) => !last.files[name]);
  return pending.some((name) => holdings.has(name)) || (holdings.has(ANY_LIST) && (isLost || isForeign));
}

/** The commands that vouch for the snapshots which would replace these sets, where nobody has. */
export function approvalsToReplace(
  config: Config,
  { entries }: State,
  lists: readonly AllowList[],
  sets: readonly string[],
): string[] {
  const affected = lists.filter(({ name }) => FAMILIES.some((family) => sets.includes(setName(name, family))));
  return [...new Set(affected.flatMap(({ sources }) => sources))].flatMap((source) => {
    const current = sourceHistory(entries, source).stack.at(-1);
    return current && !current.vouched ? approveCommand(config, source, current) : [];
  });
}

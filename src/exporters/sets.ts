import { FAMILIES, type Family } from '../base/ip/address.js';
import type { NamedSet } from '../kernel/sets.js';
import type { AllowList, RenderContext } from './exporter.js';

export function setName(list: string, family: Family): string {
  return `${list}_${family === 'ipv4' ? 'v4' : 'v6'}`;
}

export function setNames(list: string): string[] {
  return FAMILIES.map((family) => setName(list, family));
}

/** The list and the family that a set's name stands for. */
export function parseSetName(name: string): { list: string; family: Family } {
  return { list: name.slice(0, -'_v4'.length), family: name.endsWith('4') ? 'ipv4' : 'ipv6' };
}

/**
 * The two sets of every list. A retired list keeps its sets, empty: deleting them would break a ruleset that
 * still names them, and leaving them full would admit addresses that nobody updates.
 */
export function namedSets(
  lists: readonly AllowList[],
  { pending, retired }: Pick<RenderContext, 'pending' | 'retired'>,
): NamedSet[] {
  const pair = (list: string, prefixes: (family: Family) => NamedSet['prefixes']): NamedSet[] =>
    FAMILIES.map((family) => ({ name: setName(list, family), family, prefixes: prefixes(family) }));
  return [
    ...lists.flatMap((list) => pair(list.name, (family) => list[family])),
    ...pending.flatMap((name) => pair(name, () => undefined)),
    ...retired.flatMap((name) => pair(name, () => [])),
  ];
}

/** One family of one list. */
export interface FilledSet extends NamedSet {
  list: string;
  prefixes: readonly string[];
}

/**
 * The sets that hold something, and those that `mayBeEmpty`. A cloud takes an empty payload as an
 * order to wipe, or refuses it.
 */
export function filledSets(
  lists: readonly AllowList[],
  mayBeEmpty?: (list: AllowList, set: string) => boolean,
): FilledSet[] {
  return lists.flatMap((list) =>
    FAMILIES.flatMap((family) => {
      const set = { name: setName(list.name, family), list: list.name, family, prefixes: list[family] };
      return set.prefixes.length > 0 || mayBeEmpty?.(list, set.name) ? [set] : [];
    }),
  );
}

/**
 * Whether the list has `addresses`, or had nothing else until they left it. Its operator may remove the last of a
 * family, and that must reach the target.
 */
export function hasOwnAddresses(list: AllowList, { sources }: Pick<RenderContext, 'sources'>): boolean {
  return list.sources.length === 0 || sources.some(({ name, own }) => own && list.sources.includes(name));
}

/** A list's prefixes, IPv4 first. */
export function allPrefixes({ ipv4, ipv6 }: AllowList): string[] {
  return ipv4.concat(ipv6);
}

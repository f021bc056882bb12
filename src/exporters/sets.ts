import { FAMILIES, type Family } from '../ip/address.js';
import type { AllowList, NamedSet, RenderContext } from './exporter.js';

export function setName(list: string, family: Family): string {
  return `${list}_${family === 'ipv4' ? 'v4' : 'v6'}`;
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

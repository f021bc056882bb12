// Follows a packet through one chain. Where a rule may or may not apply, it follows both ways.
import { meets, type Packet } from './packet.js';
import type { Action, Rule, Table } from './ruleset.js';

export interface ChainResult {
  action: Action;
  rule?: Rule;
  /** The last rule on the way of which it is not known whether it applies. */
  doubt: Rule | undefined;
}

/** Keeps the first of each kind, so that the number of ways stays small. */
export function distinct<T>(items: readonly T[], kindOf: (item: T) => unknown[]): T[] {
  const kinds = items.map((item) => kindOf(item).join());
  return items.filter((_, index) => kinds.indexOf(kinds[index] ?? '') === index);
}

export function walkChain(table: Table, name: string, packet: Packet): ChainResult[] {
  let results: ChainResult[] = [];
  let doubt: Rule | undefined;
  for (const rule of table.chains.get(name) ?? []) {
    const { action } = rule;
    const applies = meets(packet, rule.matches);
    if (!action || applies === false) continue;
    const inner = 'chain' in action ? walkChain(table, action.chain, packet) : [{ action, rule, doubt: undefined }];
    const final = action.type === 'jump' ? inner.filter((result) => result.action.type !== 'return') : inner;
    if (final.length === 0) continue;
    const cause = applies ? doubt : rule;
    results.push(...final.map((result) => ({ ...result, doubt: result.doubt ?? cause })));
    results = distinct(results, (result) => Object.values(result.action));
    if (applies && final.length === inner.length) return results;
    doubt = final[0]?.doubt ?? cause;
  }
  return [...results, { action: { type: 'return' }, doubt }];
}

import type { Match } from './packet.js';
import { type Rule, rulesOf, type Table } from './ruleset.js';

/** One rule's use of a set. */
export interface SetUse {
  set: string;
  rule: Rule;
  /** Whether the rule may be what lets the set's addresses in. */
  admits: boolean;
  /** The hooks from which packets can come to the rule. */
  hooks: string[];
}

function reachableChains(table: Table, start: string): Set<string> {
  const names = new Set([start]);
  for (const name of names) {
    for (const { action, text } of table.chains.get(name) ?? []) {
      if (action && 'chain' in action) names.add(action.chain);
      // A jump that was not understood may lead anywhere.
      if (action?.type === 'unknown' && /\b(vmap|jump|goto) /.test(text)) return new Set(table.chains.keys());
    }
  }
  return names;
}

function admits({ action, text }: Rule, { field, negated = false }: Match): boolean {
  if (field === 'destination') return false;
  // With no verdict, a rule can still mark the packet for a later one.
  if (!action) return /mark/i.test(text);
  if (action.type === 'accept') return !negated;
  // To drop everyone else is to admit the set.
  if (action.type === 'drop') return negated;
  return true;
}

export function setUses(table: Table): SetUse[] {
  const reached = table.hooks.map(({ hook, name }) => ({ hook, chains: reachableChains(table, name) }));
  return rulesOf(table).flatMap((rule) =>
    rule.matches.flatMap((match) => {
      if (!match.set) return [];
      const hooks = reached.filter(({ chains }) => chains.has(rule.chain)).map(({ hook }) => hook);
      return { set: match.set, rule, admits: admits(rule, match), hooks };
    }),
  );
}

/** The uses by which a set's addresses can get in. */
export function admittingUses(uses: readonly SetUse[], set: string): SetUse[] {
  return uses.filter((use) => use.set === set && use.admits && use.hooks.length > 0);
}

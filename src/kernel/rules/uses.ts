import { type Rule, rulesOf, type Table } from './ruleset.js';

/** One rule's use of a set of source addresses. */
export interface SetUse {
  set: string;
  table: Table;
  rule: Rule;
  /** False for a rule that drops what is in the set, or only logs it. */
  admits: boolean;
  /** The hooks from which packets can come to the rule. */
  hooks: string[];
}

function reachableRules(table: Table, start: string): Set<Rule> {
  const names = new Set([start]);
  const rules = new Set<Rule>();
  for (const name of names) {
    for (const rule of table.chains.get(name) ?? []) {
      rules.add(rule);
      if (rule.action && 'chain' in rule.action) names.add(rule.action.chain);
    }
  }
  return rules;
}

export function setUses(table: Table): SetUse[] {
  const reached = table.hooks.map(({ hook, name }) => ({ hook, rules: reachableRules(table, name) }));
  return rulesOf(table).flatMap((rule) =>
    rule.matches.flatMap(({ field, set, negated = false }) => {
      if (!set || field !== 'source') return [];
      // A rule with no verdict may mark the packet for a later one, unless it plainly logs or counts.
      const onlyWatches = !rule.action && !/mark/i.test(rule.text);
      const admits =
        !onlyWatches && (rule.action?.type === 'drop' ? negated : !negated || rule.action?.type !== 'accept');
      return {
        set,
        table,
        rule,
        admits,
        hooks: reached.filter(({ rules }) => rules.has(rule)).map(({ hook }) => hook),
      };
    }),
  );
}

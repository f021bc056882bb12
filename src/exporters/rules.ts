import type { AllowList } from './exporter.js';
import { checkQuota, chunk } from './quota.js';
import { type FilledSet, filledSets } from './sets.js';

export interface Rule extends FilledSet {
  priority: number;
}

/** The priorities that an exporter may use, and how many prefixes fit in one rule. */
export interface RuleBlock {
  first: number;
  size: number;
  perRule: number;
  /** What to do when the block is too small. */
  remedy: string;
}

/** The lists as rules with consecutive priorities. A rule holds one family of one list, and is never empty. */
export function numberedRules(lists: readonly AllowList[], { first, size, perRule, remedy }: RuleBlock): Rule[] {
  const parts = filledSets(lists).flatMap((set) =>
    chunk(set.prefixes, perRule).map((prefixes) => ({ ...set, prefixes })),
  );
  checkQuota({ what: `rules of up to ${perRule} ranges`, needed: parts.length, limit: size, remedy });
  return parts.map((part, index) => ({ ...part, priority: first + index }));
}

import { grouped } from '../base/text.js';

export interface Quota {
  /** What is counted, in the plural, such as `rules`. */
  what: string;
  needed: number;
  limit: number;
  /** What the operator can do about it, as a sentence. */
  remedy: string;
}

/** Refuses output that a target cannot hold. A list is never cut or widened to fit. */
export function checkQuota({ what, needed, limit, remedy }: Quota): void {
  if (needed > limit) throw new Error(`It needs ${grouped(needed)} ${what}; the limit is ${grouped(limit)}. ${remedy}`);
}

/** The items in order, in groups of at most `size`. No group is empty. */
export function chunk<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

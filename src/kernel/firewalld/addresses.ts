import { parseRange } from '../../ip/prefix.js';
import { merge, type RangeSet, subtract } from '../../ip/ranges.js';

export function addressesOf(entries: readonly string[]): RangeSet {
  return merge(entries.flatMap((entry) => parseRange(entry) ?? []));
}

/** Whether both sets exist and hold the same addresses, in whatever pieces. */
export function sameAddresses(a: readonly string[] | undefined, b: readonly string[] | undefined): boolean {
  if (!a || !b || ![...a, ...b].every(parseRange)) return false;
  const [first, second] = [addressesOf(a), addressesOf(b)];
  return subtract(first, second).length === 0 && subtract(second, first).length === 0;
}

import { coverageOf, parseRange } from '../../base/ip/prefix.js';
import { subtract } from '../../base/ip/ranges.js';

/** Whether both sets exist and hold the same addresses, in whatever pieces. */
export function sameAddresses(a: readonly string[] | undefined, b: readonly string[] | undefined): boolean {
  if (!a || !b || ![...a, ...b].every(parseRange)) return false;
  const [first, second] = [coverageOf(a), coverageOf(b)];
  return subtract(first, second).length === 0 && subtract(second, first).length === 0;
}

import { type Address, type Family, familyOf } from './address.js';

/** Every address from `first` to `last`, both included, in one family. */
export interface Range {
  readonly first: Address;
  readonly last: Address;
}

/** Ranges in order that neither overlap nor touch. Only `merge` and the operations on its results make one. */
export type RangeSet = readonly Range[] & { readonly merged: true };

function asSet(ranges: readonly Range[]): RangeSet {
  return ranges as RangeSet;
}

/** Numeric order; of two ranges that start together, the wider comes first. */
export function byAddress(a: Range, b: Range): number {
  if (a.first !== b.first) return a.first < b.first ? -1 : 1;
  return a.last === b.last ? 0 : a.last > b.last ? -1 : 1;
}

export function merge(ranges: readonly Range[]): RangeSet {
  const merged: { first: Address; last: Address }[] = [];
  for (const { first, last } of ranges.toSorted(byAddress)) {
    const open = merged.at(-1);
    if (!open || first > open.last + 1n) merged.push({ first, last });
    else if (last > open.last) open.last = last;
  }
  return asSet(merged);
}

/** All that lies between the first and the last edge of these ranges, cut wherever one starts or ends. */
export function cutAtEdges(ranges: readonly Range[]): Range[] {
  const edges = [...new Set(ranges.flatMap(({ first, last }) => [first, last + 1n]))].sort((a, b) => (a < b ? -1 : 1));
  return edges.slice(1).map((next, index) => ({ first: edges[index] as Address, last: next - 1n }));
}

/** The index of the first range that ends at or after the address. */
function seek(set: RangeSet, address: Address): number {
  let low = 0;
  let high = set.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((set[middle] as Range).last < address) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function subtract(set: RangeSet, holes: RangeSet): RangeSet {
  const rest: Range[] = [];
  for (const range of set) {
    let first = range.first;
    for (let index = seek(holes, first); index < holes.length; index++) {
      const hole = holes[index] as Range;
      if (hole.first > range.last) break;
      if (hole.first > first) rest.push({ first, last: hole.first - 1n });
      first = hole.last + 1n;
    }
    if (first <= range.last) rest.push({ first, last: range.last });
  }
  return asSet(rest);
}

export function intersect(a: RangeSet, b: RangeSet): RangeSet {
  return subtract(a, subtract(a, b));
}

/** Whether the set holds the whole range. */
export function covers(set: RangeSet, range: Range): boolean {
  const found = set[seek(set, range.first)];
  return found !== undefined && found.first <= range.first && found.last >= range.last;
}

/** Whether the set holds any of the range. */
export function overlaps(set: RangeSet, range: Range): boolean {
  const found = set[seek(set, range.first)];
  return found !== undefined && found.first <= range.last;
}

/** How many addresses the set holds. */
export function sizeOf(set: RangeSet): bigint {
  return set.reduce((sum, { first, last }) => sum + last - first + 1n, 0n);
}

export function inFamily<T extends Range>(ranges: readonly T[], family: Family): T[] {
  return ranges.filter(({ first }) => familyOf(first) === family);
}

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { coverageOf, parseRange } from '../base/ip/prefix.js';
import { covers, merge, overlaps, type Range, type RangeSet } from '../base/ip/ranges.js';
import { readIfPresent } from '../base/system/files.js';
import type { Files } from './exporter.js';
import type { Target } from './target.js';

/** The addresses that something holds, by list. Those that no list's name precedes are under `ANY_LIST`. */
export type AddressesByList = Map<string, RangeSet>;
export const ANY_LIST = '';

/** A file that is one of a series, by number or by family, has the same stem as the others. */
function stemOf(name: string): string {
  return name.replace(/-\d+\./, '-#.').replace(/_v[46]\./, '_v#.');
}

/** The names in a target's folder that are these, or of the same series. */
export function namesLike({ dir, exporter }: Target, names: readonly string[]): string[] {
  const stems = new Set(names.filter((name) => !exporter.volatile?.includes(name)).map(stemOf));
  return existsSync(`${dir}/`) ? readdirSync(dir).filter((name) => stems.has(stemOf(name))) : [];
}

/** What a target's folder holds of the files that it renders. */
export function filesInPlace(target: Target, rendered: Files): Files {
  const names = namesLike(target, Object.keys(rendered));
  return Object.fromEntries(names.map((name) => [name, readIfPresent(join(target.dir, name)) ?? '']));
}

const ADDRESS = String.raw`(?:\d+\.){3}\d+|[\da-f]*(?::[\da-f]*){2,7}`;
/** What touches these is a format's own syntax, such as `0.0.0.0/0` or `::`, and no entry of a list. */
const SYNTAX = coverageOf(['0.0.0.0/8', '::/8']);

/**
 * Reads an export in any text format, a plug-in's too. An address belongs to the last list or set that was named
 * before it, in the file or in the file's name.
 */
export function addressesIn(files: Files, lists: readonly string[]): AddressesByList {
  const words = new RegExp(
    String.raw`\b(?:(?<set>\w+)_(?:ip)?v[46](?:_t)?\b|(?<list>${lists.join('|')})\b|(?<range>(?:${ADDRESS})(?:/\d+)?))`,
    'g',
  );
  const found = new Map<string, Range[]>();
  for (const [name, content] of Object.entries(files)) {
    let owner = ANY_LIST;
    // A form body has its slashes percent-encoded.
    const text = `${name} ${Buffer.from(content)}`.replaceAll('%2F', '/');
    for (const { groups = {} } of text.matchAll(words)) {
      owner = groups.set ?? groups.list ?? owner;
      const range = groups.range && parseRange(groups.range);
      if (!range || overlaps(SYNTAX, range)) continue;
      const ranges = found.get(owner) ?? [];
      // A prefix that is followed at once by one inside it is a heading, which would hide what stands under it.
      if (groups.range?.includes('/') && covers(merge(ranges.slice(-1)), range)) ranges.pop();
      ranges.push(range);
      found.set(owner, ranges);
    }
  }
  return new Map([...found].map(([list, ranges]) => [list, merge(innermost(ranges))]));
}

/** A range that has others inside it only groups them, and would hide every change among them. */
function innermost(ranges: readonly Range[]): Range[] {
  const widestFirst = ranges.toSorted((a, b) => Number(a.first - b.first) || Number(b.last - a.last));
  return widestFirst.filter(({ last }, index) => (widestFirst[index + 1]?.first ?? last + 1n) > last);
}

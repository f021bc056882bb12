import { basename, join } from 'node:path';
import { digestOfLines, sha256 } from '../base/digest.js';
import { cidrsOf, coverageOf, parseRange, toPrefixes } from '../base/ip/prefix.js';
import { subtract } from '../base/ip/ranges.js';
import { readIfPresent } from '../base/system/files.js';
import { quote } from '../base/text.js';
import type { Files } from '../exporters/exporter.js';
import type { Target } from '../exporters/target.js';
import type { LiveReading, NamedSet, SetChange } from '../kernel/sets.js';

export interface FilePlan {
  name: string;
  path: string;
  action: 'create' | 'update' | 'remove' | 'keep';
  content: string | Uint8Array;
  hash: string;
  /** Of what is there now. */
  foundHash?: string | undefined;
}

export interface SetPlan extends SetChange {
  action: 'create' | 'update' | 'keep';
  /** The addresses that the set lacks, and those that it should not hold, as prefixes. */
  added: string[];
  removed: string[];
  hash: string;
}

/** A folder against what it should hold. Of the other files there, only those that we once wrote are ours to remove. */
export function compareFiles(
  { dir, bootFile, exporter }: Target,
  files: Files,
  written: readonly string[],
): FilePlan[] {
  // A list that the boot has set aside is nobody's edit.
  const original = exporter.setsFile?.ruleset?.original;
  const hashOf = (content: Files[string]): string => sha256(original ? original(String(content)) : content);
  const compare = (name: string, path: string, content: Files[string]): FilePlan => {
    const found = readIfPresent(path);
    const hash = hashOf(content);
    if (!found) return { name, path, content, hash, action: 'create' };
    if (found.equals(Buffer.from(content))) return { name, path, content, hash, foundHash: hash, action: 'keep' };
    return { name, path, content, hash, foundHash: hashOf(found), action: 'update' };
  };
  const wanted = Object.entries(files).flatMap(([name, content]) => {
    if (!/^[\w][\w.@+-]*$/.test(name)) throw new Error(`${quote(name)} is not a plain file name`);
    return [
      compare(name, join(dir, name), content),
      ...(bootFile ? [compare(basename(bootFile), bootFile, content)] : []),
    ];
  });
  const names = new Set(wanted.map(({ name }) => name));
  const surplus = written.filter((name) => !names.has(name) && !exporter.volatile?.includes(name));
  return [
    ...wanted,
    ...surplus.map((name): FilePlan => ({ name, path: join(dir, name), content: '', hash: '', action: 'remove' })),
  ];
}

/** Compares by the addresses covered, since the kernel may hand them back in other pieces. */
export function compareSets(sets: readonly NamedSet[], reading: LiveReading): SetPlan[] {
  return sets.map((set) => {
    const found = reading.sets.get(set.name);
    const { added, removed } = set.prefixes ? difference(set.prefixes, found ?? []) : { added: [], removed: [] };
    const action = !found ? 'create' : added.length + removed.length > 0 ? 'update' : 'keep';
    return { ...set, found, action, added, removed, hash: set.prefixes ? digestOfLines(set.prefixes) : '' };
  });
}

/** Only the entries that differ are parsed, as far as that is enough: a set may have 100,000. */
function difference(prefixes: readonly string[], found: readonly string[]): Pick<SetPlan, 'added' | 'removed'> {
  if (found.length === 0) return { added: [...prefixes], removed: [] };
  if (found.length === prefixes.length && found.every((entry, index) => entry === prefixes[index])) {
    return { added: [], removed: [] };
  }
  const [wanted, held] = [new Set(prefixes), new Set(found)];
  const others = found.filter((entry) => !wanted.has(entry));
  const [lacking, extra] = [coverageOf(prefixes.filter((prefix) => !held.has(prefix))), coverageOf(others)];
  const surplus = extra.length > 0 ? subtract(extra, coverageOf(prefixes)) : extra;
  return {
    added: cidrsOf(toPrefixes(subtract(lacking, extra))),
    removed: [...cidrsOf(toPrefixes(surplus)), ...others.filter((entry) => !parseRange(entry))],
  };
}

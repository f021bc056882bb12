// What a target holds. Every step of an operation asks here, and the target itself is asked once.
import { join } from 'node:path';
import { readIfPresent } from '../base/system/files.js';
import type { Config } from '../config/load.js';
import type { AllowList } from '../exporters/exporter.js';
import { namedSets, parseSetName } from '../exporters/sets.js';
import type { SourceExport } from '../exporters/source-exports.js';
import type { Target } from '../exporters/target.js';
import type { LiveReading, NamedSet } from '../kernel/sets.js';
import { recordedConfiguration } from '../state/configuration.js';
import type { RecordedTarget } from '../state/journal.js';
import type { State } from '../state/state.js';
import { type Delivery, targetKey } from '../state/state-file.js';
import { keeps, placesOf, recordOf } from './places.js';

export interface Holdings {
  /** What the state says that it was last given. */
  last: Delivery;
  /** The lists that it once had, and that no target puts in its sets now. */
  retired(): string[];
  /** The sets in its sets file, or else in the boot copy of that. None if its exporter has no such file. */
  saved(): NamedSet[];
  /** The snapshots in its files, if its exporter keeps sources apart and every file is valid. */
  sources(): SourceExport | undefined;
  /** Its live sets, if it has any. `expected` is for a target that keeps several copies, to say which is wrong. */
  live(expected?: readonly AllowList[]): Promise<LiveReading | undefined>;
}

const NEVER_DELIVERED: Delivery = { lists: [], retired: [], files: {}, sets: {}, status: 'waiting' };

export function holdingsOf(config: Config, state: State, target: Target): Holdings {
  const { exporter, options } = target;
  const recorded = recordedConfiguration(state).targets;
  const last = lastDelivery(config, state, target, recorded);
  const saved = once(() => readSaved(target));
  const retired = once(() => {
    // With no record of what was written, as after the state was lost, the file tells which lists it had.
    const inFile = Object.keys(last.files).length === 0 ? saved().map(({ name }) => parseSetName(name).list) : [];
    const had = [...last.retired, ...last.lists, ...listsInSameSets(config, target, recorded), ...inFile];
    const configured = config.targets.map((other) => recordOf(config, other));
    const kept = [...target.lists, ...listsInSameSets(config, target, configured)];
    return [...new Set(had)].filter((list) => !kept.includes(list));
  });
  const sources = once(() => readSources(config, target));
  const live = once(async (expected: readonly AllowList[] = []) => {
    if (!target.apply) return undefined;
    const pending = target.lists.filter((list) => !expected.some(({ name }) => name === list));
    return exporter.live?.read(namedSets(expected, { pending, retired: retired() }), options);
  });
  return { last, retired, saved, sources, live };
}

function once<Input extends unknown[], Output>(read: (...input: Input) => Output): (...input: Input) => Output {
  let first: { output: Output } | undefined;
  return (...input) => {
    first ??= { output: read(...input) };
    return first.output;
  };
}

/** A target that has moved to another table has given nothing to the sets there. */
function lastDelivery(config: Config, state: State, target: Target, recorded: readonly RecordedTarget[]): Delivery {
  const last = state.stateFile.targets[targetKey(config, target)] ?? NEVER_DELIVERED;
  const { type, dir, table } = recordOf(config, target);
  const hasMoved = recorded.some((old) => old.type === type && old.dir === dir && old.table && old.table !== table);
  return hasMoved ? { ...last, sets: {} } : last;
}

function readSources({ sources }: Config, { exporter, dir, options }: Target): SourceExport | undefined {
  const names = sources.map(({ name }) => name);
  try {
    return exporter.readSources?.(dir, names, options);
  } catch {
    return undefined;
  }
}

function readSaved({ exporter: { setsFile }, dir, bootFile }: Target): NamedSet[] {
  if (!setsFile) return [];
  const paths = [join(dir, setsFile.name), ...(bootFile ? [bootFile] : [])];
  const copies = paths.map((path) => setsFile.parse(readIfPresent(path)?.toString() ?? ''));
  return (
    copies.find((sets) => sets.some(({ prefixes }) => prefixes?.length)) ?? copies.find(({ length }) => length) ?? []
  );
}

/** The lists of those among `targets` that fill the same live sets as this one. */
function listsInSameSets(config: Config, target: Target, targets: readonly RecordedTarget[]): string[] {
  const live = placesOf(config, recordOf(config, target)).find(({ kind }) => kind === 'sets');
  return targets.flatMap((other) => (live && keeps(config, other, live) ? other.lists : []));
}

/** The entries that these sets have of a list, in both families. */
export function entriesOf(
  list: string,
  sets: Iterable<readonly [string, readonly string[] | undefined]> = [],
): string[] {
  return [...sets].flatMap(([name, entries = []]) => (parseSetName(name).list === list ? entries : []));
}

export function byName(sets: readonly NamedSet[]): Map<string, NamedSet['prefixes']> {
  return new Map(sets.map(({ name, prefixes }) => [name, prefixes]));
}

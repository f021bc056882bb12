import { dirname, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/load.js';
import type { AllowList } from '../exporters/exporter.js';
import type { Target } from '../exporters/target.js';
import { type Configuration, recordedConfiguration } from '../state/configuration.js';
import type { JournalEvent, RecordedTarget } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import { recordedDir } from '../state/state-file.js';

export function recordOf(config: Config, { label, exporter, dir, apply, lists, options }: Target): RecordedTarget {
  const table = exporter.type === 'nftables' && (options as { table: string }).table;
  return {
    label,
    type: exporter.type,
    dir: portable(config, dir),
    apply,
    ...(table && { table }),
    lists: [...lists],
  };
}

/** Relative to the state where the two move together, as in a checkout that each runner puts somewhere else. */
function portable(config: Config, dir: string): string {
  const { file, stateDir } = config;
  const together = file && [dir, stateDir].every((path) => path.startsWith(`${dirname(file)}/`));
  return together ? relative(stateDir, dir) : recordedDir(config, dir);
}

/** What a target keeps current, in words that also tell one place from another. */
export function placesOf({ stateDir }: Config, { type, dir, apply, table }: RecordedTarget): string[] {
  const inTable = table ? ` for the table ${table}` : '';
  return [
    `the ${type} files in ${resolve(stateDir, dir)}${inTable}`,
    ...(apply ? [`the live ${type} sets${inTable}`] : []),
  ];
}

/** The journal's record of a change in what the lists are made of, or in which targets get them. */
export function configureEvents(config: Config, before: State, filled: ReadonlyMap<string, AllowList>): JournalEvent[] {
  const old = recordedConfiguration(before);
  const targets = config.targets.map((target) => recordOf(config, target));
  const lists = Object.fromEntries([...filled].map(([name, { sources }]) => [name, [...sources]]));
  const isRecorded = before.entries.some(({ action }) => action === 'configure');
  if (isRecorded && isDeepStrictEqual([lists, targets], [old.lists, old.targets])) return [];

  const kept = targets.flatMap((target) => placesOf(config, target));
  const once = old.targets.filter((target) => target.lists.some((name) => name in old.lists));
  const left = once.flatMap((target) => placesOf(config, target).map((place) => ({ label: target.label, place })));
  const abandoned = [...old.abandoned, ...left].filter(({ place }) => !kept.includes(place));
  const reasons = [
    ...describeLists(config, before, old.lists, lists),
    ...describeTargets(config, old.targets, targets),
  ];
  return [{ action: 'configure', lists, targets, abandoned, reasons }];
}

function describeLists(
  config: Config,
  { entries }: State,
  old: Configuration['lists'],
  next: Configuration['lists'],
): string[] {
  const [was, is] = [new Map(Object.entries(old)), new Map(Object.entries(next))];
  const changed = [...is].flatMap(([name, sources]) => {
    const earlier = was.get(name);
    // A list that is filled by a first snapshot or an approval is announced by that.
    const announced = !earlier && sources.some((source) => sourceHistory(entries, source).stack.length === 0);
    if (announced || earlier?.toSorted().join() === sources.toSorted().join()) return [];
    const open = config.sources.filter(
      (source) => source.control === 'customers' && sources.includes(source.name) && !earlier?.includes(source.name),
    );
    return [
      `The list ${name} is now made of ${sources.join(', ')}; it was ${earlier ? `made of ${earlier.join(', ')}` : 'not there'}.`,
      ...open.map((source) => `Through ${source.name} it admits every customer of ${source.operator}'s cloud.`),
    ];
  });
  return [
    ...changed,
    ...[...was.keys()].filter((name) => !config.lists.has(name)).map((name) => `The list ${name} is gone.`),
  ];
}

function describeTargets(config: Config, old: readonly RecordedTarget[], next: readonly RecordedTarget[]): string[] {
  if (old.length === 0) return [];
  const listsOf = (targets: readonly RecordedTarget[]): Map<string, string> =>
    new Map(
      targets.flatMap((target) => placesOf(config, target).map((place) => [place, target.lists.toSorted().join(', ')])),
    );
  const [was, is] = [listsOf(old), listsOf(next)];
  return [
    ...[...is]
      .filter(([place, lists]) => was.get(place) !== lists)
      .map(([place, lists]) => `From now on, ${place} get ${lists}.`),
    ...[...was.keys()].filter((place) => !is.has(place)).map((place) => `From now on, ${place} are not updated.`),
  ];
}

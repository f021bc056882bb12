import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../config/load.js';
import type { AllowList } from '../exporters/exporter.js';
import { type Configuration, recordedConfiguration } from '../state/configuration.js';
import type { JournalEvent, RecordedTarget } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';
import { keeps, placesOf, recordOf } from './places.js';
import { describeChanges, settingsOf } from './settings.js';

/**
 * The journal's record of a change in what the lists are made of, which targets get them, or how the sources are read.
 * Only a pass reads the sources, so only a pass records their settings.
 */
export function configureEvents(
  config: Config,
  before: State,
  filled: ReadonlyMap<string, AllowList>,
  isPass: boolean,
  unusedTables: readonly string[],
): JournalEvent[] {
  const old = recordedConfiguration(before);
  const targets = config.targets.map((target) => recordOf(config, target));
  const lists = Object.fromEntries([...filled].map(([name, { sources }]) => [name, [...sources]]));
  const settings = isPass ? settingsOf(config, old.settings) : old.settings;
  const isRecorded = before.entries.some(({ action }) => action === 'configure');
  if (isRecorded && isDeepStrictEqual([lists, targets, settings], [old.lists, old.targets, old.settings])) return [];

  // Nothing depends on a target that was never filled, or on a table whose sets no rule has used.
  const once = old.targets.filter(
    ({ lists, table = '' }) => lists.some((name) => name in old.lists) && !unusedTables.includes(table),
  );
  const places = [...old.abandoned, ...once.flatMap((target) => placesOf(config, target))];
  const abandoned = places.filter((place) => !targets.some((target) => keeps(config, target, place)));
  const reasons = [
    ...(old.settings && settings ? describeChanges(before, old.settings, settings) : []),
    ...describeLists(config, before, old.lists, lists),
    ...describeTargets(config, old.targets, targets),
  ];
  return [{ action: 'configure', lists, targets, abandoned, settings, reasons }];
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
      `The list ${name} is now made of ${sources.join(', ') || 'nothing'}; it was ${earlier ? `made of ${earlier.join(', ') || 'nothing'}` : 'not there'}.`,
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
  const lists = (target: RecordedTarget): string => target.lists.toSorted().join(', ');
  const given = next
    .flatMap((target) => placesOf(config, target))
    .filter((place) => !old.some((target) => keeps(config, target, place) && lists(target) === lists(place.target)));
  const dropped = old
    .flatMap((target) => placesOf(config, target))
    .filter((place) => !next.some((target) => keeps(config, target, place)));
  return [
    ...given.map(({ place, target }) => `From now on, ${place} get ${lists(target)}.`),
    ...dropped.map(({ place }) => `From now on, ${place} are not updated.`),
  ];
}

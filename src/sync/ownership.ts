// Which of a target's sets are crawlgate's own. What it does not own, it leaves exactly as it is.
import { byFamily, cidrsOf, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import { isPublic } from '../base/ip/public.js';
import { intersect, merge, type RangeSet, subtract } from '../base/ip/ranges.js';
import type { Config } from '../config/load.js';
import type { AllowList } from '../exporters/exporter.js';
import { parseSetName, setNames } from '../exporters/sets.js';
import type { Target } from '../exporters/target.js';
import type { LiveReading } from '../kernel/sets.js';
import { OWN_ORIGIN, readOwn } from '../sources/read.js';
import { recordedConfiguration } from '../state/configuration.js';
import { standingOf } from '../state/replay.js';
import { type Snapshot, sourceHistory } from '../state/source-history.js';
import { feedOf, type State } from '../state/state.js';
import type { Delivery } from '../state/state-file.js';
import { byName, entriesOf, type Holdings } from './holdings.js';

export function wasNeverRead({ apply }: Target, last: Delivery): boolean {
  return apply && Object.keys(last.sets).length === 0;
}

/** What crawlgate once gave a list that has no snapshot now: as its file has it, or else as the live sets do. */
export function survivorOf(
  name: string,
  config: Config,
  target: Target,
  holdings: Holdings,
  reading?: LiveReading,
): AllowList | undefined {
  const inFile = coverageOf(entriesOf(name, byName(holdings.saved())));
  const inKernel = (list: string): RangeSet => coverageOf(entriesOf(list, reading?.sets));
  // With record and file both gone, live sets count as ours only if they look it: every list is as its sources fill it.
  const looksOurs = (): boolean =>
    wasNeverRead(target, holdings.last) && target.lists.every((list) => couldFill(config, list, inKernel(list)));
  const wasGiven = setNames(name).some((set) => holdings.last.sets[set]);
  const addresses = inFile.length === 0 && (wasGiven || looksOurs()) ? inKernel(name) : inFile;
  return addresses.length > 0 ? { name, sources: [], ...byFamily(toPrefixes(addresses)) } : undefined;
}

/** Whether the list's sources could have given these ranges. A publisher gives at least one, and most no private one. */
function couldFill({ lists, sources }: Config, list: string, ranges: RangeSet): boolean {
  const members = sources.filter(({ name }) => lists.get(list)?.includes(name));
  const own = readOwn(members.flatMap(({ addresses = [] }) => addresses));
  const published = subtract(ranges, own.addresses);
  if (published.length === 0) return members.every(({ addresses }) => addresses);
  return members.some(({ allowPrivate }) => allowPrivate) || published.every(isPublic);
}

/**
 * A pending list's entries without what the operator has taken out of its sources' `addresses`, which never waits.
 * Undefined if they hold none of that.
 */
export function lessWithdrawn(
  list: string,
  entries: readonly string[],
  config: Config,
  state: State,
): string[] | undefined {
  const histories = (config.lists.get(list) ?? []).map((source) => sourceHistory(state.entries, source));
  // No record says which list a source was in that has left the configuration since.
  const gone = [...standingOf(state.entries).sources].flatMap(([source, history]) =>
    config.sources.some(({ name }) => name === source) ? [] : history,
  );
  const addressesOf = (snapshots: readonly Snapshot[]): RangeSet =>
    merge(snapshots.flatMap(({ file }) => feedOf(state, file).addresses));
  const own = [...histories, ...gone].flatMap(({ timeline }) => timeline.filter(({ origin }) => origin === OWN_ORIGIN));
  const withdrawn = subtract(addressesOf(own), addressesOf(histories.flatMap(({ stack }) => stack.slice(-1))));
  const held = coverageOf(withdrawn.length > 0 ? entries : []);
  return intersect(held, withdrawn).length > 0 ? cidrsOf(toPrefixes(subtract(held, withdrawn))) : undefined;
}

/** Only the sets of a list that crawlgate has filled are its own to empty. */
export function wasFilled(list: string, state: State, { last, saved }: Holdings): boolean {
  return (
    Object.hasOwn(recordedConfiguration(state).lists, list) ||
    setNames(list).some((set) => last.sets[set] || byName(saved()).get(set))
  );
}

/** A set that the operator had filled before crawlgate came to it. It is not even declared, which could clash. */
export function isOperators(set: string, { last, saved }: Holdings, reading?: LiveReading): boolean {
  if (set in last.sets || byName(saved()).has(set)) return false;
  // At boot the operator has not made it yet. The last delivery then tells, by having left it out.
  const wasLeftOut = last.lists.includes(parseSetName(set).list) && Object.keys(last.sets).length > 0;
  return wasLeftOut || Boolean(reading?.sets.get(set)?.length);
}

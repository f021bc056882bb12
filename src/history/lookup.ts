import type { Address } from '../base/ip/address.js';
import { byFamily, type Cidrs, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import { merge } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import type { SnapshotId, SnapshotReader } from '../state/snapshots.js';
import { holds } from '../verdict/client.js';
import type { Interval } from './entries.js';
import {
  type Gap,
  gapsIn,
  joinSpans,
  type ListInForce,
  listsGot,
  type Period,
  type Span,
  type Timeline,
  touches,
} from './periods.js';

/** The answer to `history --at`. What the journal does not settle is null, and `unknown` says why. */
export interface ListsAt {
  time: Time;
  lists: Record<string, (Cidrs & { sources: string[] }) | null> | null;
  /** The exporters that got each list. */
  targets: Record<string, string[]>;
  /** The exporters that had missed a change, and so may have held an older list. */
  lagging: string[];
  /** Files and sets that were no longer updated, and so kept an older list. */
  abandoned: string[];
  unknown: Gap[];
}

export function listsAt({ periods, gaps }: Timeline, time: Time, read: SnapshotReader): ListsAt {
  const moment = { since: time, until: time };
  const unknown = gapsIn(gaps, moment);
  const period = periods.find((span) => touches(span, moment));
  if (!period || unknown.some(({ reason }) => reason !== 'lost')) {
    return { time, lists: null, targets: {}, lagging: [], abandoned: [], unknown };
  }
  const lists = period.lists.map(({ name, sources, snapshots }) => [
    name,
    { sources, ...byFamily(toPrefixes(merge(snapshots.flatMap((id) => read(id).prefixes)))) },
  ]);
  return {
    time,
    lists: Object.fromEntries([...lists, ...period.unexplained.map((name) => [name, null])]),
    targets: Object.fromEntries(
      period.lists.map((list) => [
        list.name,
        targetsThatGot(period, list, (got) => digestsOf(got) === digestsOf(list)),
      ]),
    ),
    lagging: period.lagging.map(({ label }) => label),
    abandoned: period.abandoned.map(({ place }) => place),
    unknown,
  };
}

function digestsOf({ snapshots }: ListInForce): string {
  return snapshots.map(({ digest }) => digest).join();
}

/** A list's targets. One that lags counts only if the version that it last got `matches`. */
function targetsThatGot(period: Period, list: ListInForce, matches: (got: ListInForce) => boolean): string[] {
  return list.targets.filter((label) => listsGot(label, period).some((got) => got.name === list.name && matches(got)));
}

type ListSpan = Span & { list: string };

/** The answer to `history --address`. */
export interface AddressHistory {
  /** Whole spans, even where they reach beyond the interval. Null if there is none and part of it is unknown. */
  spans: ListSpan[] | null;
  /** The same spans, divided where the address's sources or the list's exporters change. */
  details: (ListSpan & { sources: string[]; targets: string[] })[];
  unknown: Gap[];
}

export function addressHistory(
  { periods, gaps, drifts }: Timeline,
  address: Address,
  interval: Interval,
  read: SnapshotReader,
): AddressHistory {
  const answers = new Map<string, boolean>();
  const listsIt = (id: SnapshotId | undefined): boolean => {
    if (!id) return false;
    const answer =
      answers.get(id.file) ?? read(id).prefixes.some(({ first, last }) => first <= address && address <= last);
    answers.set(id.file, answer);
    return answer;
  };
  const isIn = (lists: readonly ListInForce[]): boolean => lists.some(({ snapshots }) => snapshots.some(listsIt));
  const pieces = periods.flatMap((period) =>
    period.lists.flatMap((list) => {
      const sources = list.sources.filter((_, index) => listsIt(list.snapshots[index]));
      const targets = targetsThatGot(period, list, (got) => isIn([got]));
      return sources.length > 0 ? [{ list: list.name, from: period.from, until: period.until, sources, targets }] : [];
    }),
  );
  const kept = periods.flatMap(({ from, until, lists, lagging, abandoned }) => [
    ...lagging
      .filter((old) => isIn(old.lists) && !isIn(lists.filter(({ targets }) => targets.includes(old.label))))
      .map(({ label }): Gap => ({ from, until, reason: 'lagging', subject: label })),
    ...abandoned
      .filter((old) => !old.lists || isIn(old.lists))
      .map(({ place }): Gap => ({ from, until, reason: 'abandoned', subject: place })),
  ]);
  const drifted = drifts.filter(({ prefixes }) => holds(coverageOf(prefixes), address)).map(({ gap }) => gap);
  const unknown = gapsIn([...gaps, ...drifted, ...joinSpans(kept, ({ subject = '' }) => subject)], interval);
  const spans = joinSpans(pieces, ({ list }) => list)
    .filter((span) => touches(span, interval))
    .map(({ list, from, until }) => ({ list, from, until }));
  const details = joinSpans(pieces, ({ list, sources, targets }) => [list, sources, targets].join(' '));
  return {
    spans: spans.length === 0 && unknown.length > 0 ? null : spans,
    details: details.filter((span) => touches(span, interval)),
    unknown,
  };
}

/**
 * Whether an answer stands in spite of its gaps. A new host's past, and a target that differed from its lists, take nothing
 * from what was found. But with any gap, finding nothing proves nothing.
 */
export function isSettled(unknown: readonly Gap[], found: boolean): boolean {
  if (!found) return unknown.length === 0;
  return unknown.every(({ reason }) => ['before-journal', 'lagging', 'drift', 'abandoned'].includes(reason));
}

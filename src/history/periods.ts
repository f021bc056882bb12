import type { Time } from '../base/time.js';
import type { Configuration } from '../state/configuration.js';
import { interruptedLags } from '../state/interrupted.js';
import type { JournalEntry, JournalEvent } from '../state/journal.js';
import { replay, type Standing } from '../state/replay.js';
import type { SnapshotId } from '../state/snapshots.js';
import type { State } from '../state/state.js';
import type { Interval } from './entries.js';

/** From `from` up to, but not including, `until`. Null is an open end. */
export interface Span {
  from: Time | null;
  until: Time | null;
}

/** A list that at least one target gets. */
export interface ListInForce {
  name: string;
  sources: string[];
  snapshots: SnapshotId[];
  targets: string[];
}

/** A time in which nothing that the journal records changes. */
export interface Period extends Span {
  from: Time;
  lists: ListInForce[];
  /** Lists that a target may hold from before the state was lost or damaged. */
  unexplained: string[];
  /** The targets that have missed a change, each with the lists that it last `got`, and all that it may hold. */
  lagging: { label: string; got: ListInForce[]; lists: ListInForce[] }[];
  /** What is no longer updated, with the lists that it was left with, if they are on record. */
  abandoned: { label: string; place: string; lists: ListInForce[] | undefined }[];
}

/** A time for which the journal does not settle what the targets held. */
export interface Gap extends Span {
  reason: 'before-journal' | 'new-journal' | 'no-definitions' | 'clock' | 'lost' | 'lagging' | 'drift' | 'abandoned';
  /** The lists that are `lost`, the target that is `lagging` or had `drift`, or the files or sets that are `abandoned`. */
  subject?: string;
}

export interface Timeline {
  /** In order, from the first record of the lists' definitions on. */
  periods: Period[];
  gaps: Gap[];
  /** The times in which a target's sets may have held these prefixes, which someone else had put there. */
  drifts: { gap: Gap; prefixes: string[] }[];
}

/** Now, or the time of the last record if the clock is behind that. Nothing can be said of a later time. */
export function latestTime(state: State | undefined, now: Time): Time {
  const recorded = [state?.entries.at(-1)?.time, state?.stateFile.lastPass];
  return recorded.reduce<Time>((latest, time) => (time && time > latest ? time : latest), now);
}

/** The interval's end, or `latest` if that comes first. */
export function endOf({ until }: Interval, latest: Time): Time {
  return until && until < latest ? until : latest;
}

export function touches({ from, until }: Span, interval: Interval): boolean {
  const startsAfter = from && interval.until && from > interval.until;
  const endsBefore = until && interval.since && until <= interval.since;
  return !startsAfter && !endsBefore;
}

/** The gaps in an interval. With no `since`, it starts with the journal, unless that is known to have had a past. */
export function gapsIn(gaps: readonly Gap[], interval: Interval): Gap[] {
  const earliest = interval.since ?? interval.until;
  return gaps.filter((gap) => {
    if (gap.reason !== 'before-journal' || !gap.until) return touches(gap, interval);
    return earliest !== undefined && earliest < gap.until;
  });
}

/** Makes one span of each run that is unbroken and has one key. The spans come in order of time. */
export function joinSpans<T extends Span>(spans: readonly T[], keyOf: (span: T) => string): T[] {
  const latest = new Map<string, T>();
  return spans.flatMap((span) => {
    const earlier = latest.get(keyOf(span));
    if (earlier?.until === span.from) {
      earlier.until = span.until;
      return [];
    }
    const copy = { ...span };
    latest.set(keyOf(span), copy);
    return [copy];
  });
}

export function timelineOf(state: State, now: Time): Timeline {
  const { entries } = state;
  const steps = withLagsInPlace(state);
  const times = orderedTimes(steps);
  const periods: Period[] = [];
  replay(steps, (standing, entry, index) => {
    const [from = entry.time, until = null] = times.slice(index, index + 2);
    // One operation's entries share a time, and no target saw a state between them.
    if (!standing.configuration || from === until) return;
    periods.push({ from, until, ...holdingsOf(standing, standing.configuration, periods.at(-1)) });
  });
  const lost = periods.flatMap(({ from, until, unexplained }): Gap[] =>
    unexplained.length > 0 ? [{ from, until, reason: 'lost', subject: unexplained.join(', ') }] : [],
  );
  return {
    periods,
    gaps: [
      ...openingGaps(entries, orderedTimes(entries)[0] ?? null, periods[0]?.from ?? null),
      ...joinSpans(lost, ({ subject = '' }) => subject),
      ...clockGaps(entries, now),
    ],
    drifts: entries.flatMap(driftOf),
  };
}

/** The entries that bear on what targets hold. A lag that was recorded late, or is not yet, stands where it began. */
function withLagsInPlace(state: State): JournalEntry[] {
  const isLate = (entry: JournalEvent): boolean => 'sinceLine' in entry;
  const late = [...state.entries.filter(isLate), ...interruptedLags(state)].filter((entry) => 'target' in entry);
  return state.entries
    .filter((entry) => entry.action !== 'drift' && !isLate(entry))
    .flatMap((entry) => {
      const { seq, time, actor, prev, hash } = entry;
      const lags = late.filter(({ sinceLine }) => sinceLine === seq);
      return [entry, ...lags.map((lag) => ({ ...lag, seq, time, actor, prev, hash }))];
    });
}

function holdingsOf(
  { sources, lagging }: Standing,
  configuration: Configuration,
  before: Period | undefined,
): Omit<Period, keyof Span> {
  const lists = listsOf(configuration, sources);
  // While a source has no snapshot, any target may hold its addresses from before.
  const isAnyMissing = [...sources.values()].some(({ stack }) => stack.length === 0);
  const suspect = isAnyMissing ? configuration.targets.flatMap((target) => target.lists) : [...lagging.values()].flat();
  return {
    lists,
    unexplained: [...new Set(suspect)].filter((name) => !lists.some((list) => list.name === name)),
    lagging: [...lagging.keys()].map((label) => ({
      label,
      got: listsGot(label, before),
      lists: listsHeld(label, before) ?? [],
    })),
    abandoned: abandonedOf(configuration, before),
  };
}

function driftOf(entry: JournalEntry): Timeline['drifts'] {
  if (entry.action !== 'drift' || !entry.gained) return [];
  const { since, prefixes } = entry.gained;
  return [{ gap: { from: since, until: entry.time, reason: 'drift', subject: entry.target }, prefixes }];
}

function listsOf(configuration: Configuration, histories: Standing['sources']): ListInForce[] {
  return Object.entries(configuration.lists).flatMap(([name, sources]) => {
    const snapshots = sources.flatMap((source) => histories.get(source)?.stack.at(-1) ?? []);
    const targets = configuration.targets.filter(({ lists }) => lists.includes(name)).map(({ label }) => label);
    return targets.length > 0 && snapshots.length === sources.length ? [{ name, sources, snapshots, targets }] : [];
  });
}

function abandonedOf({ abandoned }: Configuration, before: Period | undefined): Period['abandoned'] {
  return abandoned.map(
    ({ label, place }) =>
      before?.abandoned.find((known) => known.place === place) ?? { label, place, lists: listsHeld(label, before) },
  );
}

/** The lists that a target is on record as having during a period. */
export function listsGot(label: string, period: Period | undefined): ListInForce[] {
  const lagging = period?.lagging.find((target) => target.label === label);
  return lagging?.got ?? period?.lists.filter(({ targets }) => targets.includes(label)) ?? [];
}

/** Every list that a target may have held during a period. */
function listsHeld(label: string, period: Period | undefined): ListInForce[] | undefined {
  const earlier = period?.lagging.find((target) => target.label === label)?.lists ?? [];
  return period?.lists.filter(({ targets }) => targets.includes(label)).concat(earlier);
}

function openingGaps(entries: readonly JournalEntry[], start: Time | null, defined: Time | null): Gap[] {
  const opening = entries.filter(({ time }) => time === entries[0]?.time);
  // On a new host a journal starts with first snapshots. Any other start shows that targets were filled before it.
  const hasPast = opening.some((entry) => 'unexplained' in entry || ('source' in entry && entry.action !== 'first'));
  const before: Gap = { from: null, until: start, reason: hasPast ? 'new-journal' : 'before-journal' };
  return start === defined ? [before] : [before, { from: start, until: defined, reason: 'no-definitions' }];
}

/** Each entry's time, or that of a later entry if the clock was set back. `clockGaps` covers the difference. */
function orderedTimes(entries: readonly JournalEntry[]): Time[] {
  const times = entries.map(({ time }) => time);
  for (let index = times.length - 2; index >= 0; index--) {
    const [time = '', next = ''] = times.slice(index, index + 2);
    if (time > next) times[index] = next;
  }
  return times;
}

/** The times that the clock has shown twice, and those around entries that are dated in the future. */
function clockGaps(entries: readonly JournalEntry[], now: Time): Gap[] {
  const gaps: Gap[] = [];
  // The latest time shown so far, and the first of the entries since then that lie in the future.
  let latest: Time | null = null;
  let future: Time | undefined;
  for (const { time } of entries) {
    if (time > now) {
      future ??= time;
      continue;
    }
    if (latest && time < latest) {
      // Entries that follow a step back lie inside its gap.
      const known = gaps.at(-1);
      const isCovered = known?.until === latest && (known.from ?? '') <= time;
      if (!isCovered) gaps.push({ from: time, until: latest, reason: 'clock' });
    } else {
      if (future) gaps.push({ from: latest, until: time, reason: 'clock' });
      latest = time;
    }
    future = undefined;
  }
  return future ? [...gaps, { from: latest, until: future, reason: 'clock' }] : gaps;
}

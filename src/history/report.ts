import { hostname } from 'node:os';
import type { Family } from '../base/ip/address.js';
import { inFamily, merge, type RangeSet, sizeOf } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import type { Home } from '../state/damage.js';
import type { JournalEntry } from '../state/journal.js';
import { standingOf } from '../state/replay.js';
import { remembering, type SnapshotId, type SnapshotReader, snapshotReader } from '../state/snapshots.js';
import { type Hold, isDecision } from '../state/source-history.js';
import { readVerified, type Verification } from '../state/verify.js';
import { type DetailedEntry, type Interval, select, selectWithPrefixes } from './entries.js';
import { type ListsAt, listsAt } from './lookup.js';
import { endOf, type Gap, gapsIn, latestTime, type Period, timelineOf, touches } from './periods.js';

/** An approval or a rollback, on this host or at its hub. `seq` is the line of this host's journal that tells of it. */
export interface Decision {
  seq: number;
  time: Time;
  action: 'approve' | 'rollback';
  source: string;
  actor?: string | undefined;
  by?: string | undefined;
  reason?: string | undefined;
  atHub: boolean;
}

/** A list's size for a time: IPv4 in addresses, and IPv6 in /64 networks. */
export type Size = Record<Family, number> & { from: Time; until: Time };

export interface History {
  entries: DetailedEntry[];
  decisions: Decision[];
  holds: Hold[];
  start: ListsAt;
  end: ListsAt;
  sizes: Map<string, Size[]>;
  lagging: string[];
  abandoned: string[];
  unknown: Gap[];
}

export interface Report {
  host: string;
  stateDir: string;
  made: Time;
  since: Time;
  until: Time;
  verification: Verification;
  /** Missing if the state is damaged. */
  history?: History;
}

export function makeReport(home: Home, interval: Interval, now: Time): Report {
  const read = remembering(snapshotReader(home));
  const { verification, state } = readVerified(home, read);
  const all = state?.entries ?? [];
  const times = all.map(({ time }) => time).sort();
  const until = endOf(interval, latestTime(state, now));
  const since = interval.since ?? (times[0] && times[0] < until ? times[0] : until);
  const report = { host: hostname(), stateDir: home.stateDir, made: now, since, until, verification };
  if (!state) return report;

  const timeline = timelineOf(state, now);
  const periods = timeline.periods.filter((period) => touches(period, { since, until }));
  const entries = selectWithPrefixes(all, interval, read);
  const history = {
    entries,
    decisions: decisionsOf(entries),
    holds: holdsOf(select(all, { until: interval.until }), since),
    start: listsAt(timeline, since, read),
    end: listsAt(timeline, until, read),
    sizes: sizesOf(periods, since, until, read),
    lagging: [...new Set(periods.flatMap(({ lagging }) => lagging.map(({ label }) => label)))],
    abandoned: [...new Set(periods.flatMap(({ abandoned }) => abandoned.map(({ place }) => place)))],
    unknown: gapsIn(timeline.gaps, { since: interval.since, until }),
  };
  return { ...report, history };
}

/** A gateway's journal may tell of one decision at its hub in several entries. */
function decisionsOf(entries: readonly JournalEntry[]): Decision[] {
  const decisions = new Map<string, Decision>();
  for (const entry of entries.filter((entry) => 'file' in entry)) {
    const { seq, source, hub = [] } = entry;
    for (const step of [...hub, entry].filter(isDecision)) {
      const { action, digest, time, actor, by, reason } = step;
      const atHub = step !== entry;
      const key = atHub ? [source, action, digest, time].join() : String(seq);
      if (!decisions.has(key)) decisions.set(key, { seq, time, action, source, actor, by, reason, atHub });
    }
  }
  return [...decisions.values()];
}

/** The holds that stood at any time from `since` on, including those that began earlier. */
function holdsOf(entries: readonly JournalEntry[], since: Time): Hold[] {
  return [...standingOf(entries).sources.values()]
    .flatMap(({ holds }) => holds.filter(({ ending }) => !ending || ending.time >= since))
    .sort((a, b) => a.seq - b.seq);
}

function sizesOf(periods: readonly Period[], since: Time, until: Time, read: SnapshotReader): Map<string, Size[]> {
  const merged = new Map<string, RangeSet>();
  const addressesOf = (id: SnapshotId): RangeSet => {
    const addresses = merged.get(id.file) ?? merge(read(id).prefixes);
    merged.set(id.file, addresses);
    return addresses;
  };
  const sizes = new Map<string, Size[]>();
  for (const period of periods) {
    for (const { name, snapshots } of period.lists) {
      const addresses = merge(snapshots.flatMap(addressesOf));
      const count = (family: Family): number => Number(sizeOf(merge(inFamily(addresses, family))));
      const steps = sizes.get(name) ?? [];
      steps.push({
        from: period.from > since ? period.from : since,
        until: period.until && period.until < until ? period.until : until,
        ipv4: count('ipv4'),
        ipv6: count('ipv6') / 2 ** 64,
      });
      sizes.set(name, steps);
    }
  }
  return sizes;
}

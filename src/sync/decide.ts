import { checkChange } from '../guard/guard.js';
import { cidrsOf } from '../ip/prefix.js';
import type { Source } from '../sources/catalogue.js';
import type { Download } from '../sources/download.js';
import { type Feed, isAhead } from '../sources/feed.js';
import type { JournalEvent } from '../state/journal.js';
import { baselineOf, type SourceHistory, sourceHistory } from '../state/source-history.js';
import { currentFeed, type Decision, feedOf, type State } from '../state/state.js';
import type { Observation } from '../state/state-file.js';
import type { Time } from '../time.js';

export interface PrefixDiff {
  added: string[];
  removed: string[];
}

/** What a pass makes of one source. */
export interface SourceResult extends PrefixDiff {
  status: Observation['status'];
  /** Of the list just read. */
  digest: string | null;
  /** Why it is held or failed. */
  reasons: string[];
}

export interface PassDecision extends Decision {
  results: Record<string, SourceResult>;
}

interface Verdict {
  result: SourceResult;
  observation: Observation;
  event?: JournalEvent | undefined;
}

export function decidePass(state: State, downloads: readonly Download[], now: Time): PassDecision {
  const verdicts = downloads.map((download) => ({ name: download.source.name, ...decide(state, download, now) }));
  return {
    isPass: true,
    events: verdicts.flatMap(({ event }) => event ?? []),
    feeds: downloads.flatMap((download) => ('feed' in download ? download.feed : [])),
    sources: Object.fromEntries(verdicts.map(({ name, observation }) => [name, observation])),
    results: Object.fromEntries(verdicts.map(({ name, result }) => [name, result])),
  };
}

function decide(state: State, download: Download, now: Time): Verdict {
  const source = download.source.name;
  const { failure: _, ...last } = state.stateFile.sources[source] ?? {};
  const history = sourceHistory(state.entries, source);
  const before = currentFeed(state, source);
  if ('failure' in download) {
    const { failure } = download;
    return {
      result: { status: 'failed', digest: null, added: [], removed: [], reasons: [failure.cause] },
      observation: { ...last, status: 'failed', lastAttempt: now, failure },
    };
  }

  const { feed, movedTo } = download;
  const { digest } = feed;
  const same = before?.digest === digest;
  const reasons = same ? [] : objections(state, history, download.source, feed, now);
  const status = reasons.length > 0 ? 'held' : same ? 'unchanged' : before ? 'changed' : 'new';
  const result = { status, digest, ...diffPrefixes(before, feed), reasons } satisfies SourceResult;
  const observation: Observation = { ...last, status, lastAttempt: now, movedTo };
  if (status === 'held') {
    const event = history.held?.digest === digest ? undefined : changeEvent('hold', source, before, feed, reasons);
    return { result, observation, event };
  }
  return {
    result,
    observation: { ...observation, lastSuccess: now, latest: latestOf(same ? newer(before, feed, now) : feed) },
    event: same
      ? history.held && { action: 'release', source, digest: history.held.digest, reasons: [] }
      : changeEvent(before ? 'accept' : 'first', source, before, feed),
  };
}

function objections(state: State, history: SourceHistory, source: Source, after: Feed, now: Time): string[] {
  const before = currentFeed(state, source.name);
  if (!before) {
    const unproven = history.lost && history.lost.digest !== after.digest;
    return unproven
      ? ['The last snapshot was lost with the damaged state, so there is nothing to compare it with.']
      : [];
  }
  const old = baselineOf(history, now);
  const baseline = old && { ranges: feedOf(state, old.file), time: old.time };
  const pinned = history.pinned ? [`After "${history.pinned}", every change is held until the next approval.`] : [];
  return [...pinned, ...checkChange({ before, after, baseline }, source.guard)];
}

/** Caches serve older copies now and then, which must not turn a mirror's clock back. */
function newer(kept: Feed, served: Feed, now: Time): Feed {
  return kept.created && served.created && served.created < kept.created && !isAhead(kept.created, now) ? kept : served;
}

export function latestOf({ digest, file, created }: Feed): Observation['latest'] {
  return { digest, file, created };
}

export function diffPrefixes(before: Feed | undefined, after: Feed): PrefixDiff {
  const [old, next] = [new Set(cidrsOf(before?.prefixes ?? [])), new Set(cidrsOf(after.prefixes))];
  return { added: [...next].filter((cidr) => !old.has(cidr)), removed: [...old].filter((cidr) => !next.has(cidr)) };
}

export function changeEvent(
  action: Extract<JournalEvent, { file: string }>['action'],
  source: string,
  before: Feed | undefined,
  after: Feed,
  reasons: string[] = [],
): JournalEvent {
  const { added, removed } = diffPrefixes(before, after);
  return {
    action,
    source,
    digest: after.digest,
    file: after.file,
    added: added.length,
    removed: removed.length,
    reasons,
  };
}

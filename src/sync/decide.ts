import type { Time } from '../base/time.js';
import { checkChange } from '../guard/guard.js';
import type { Download, GoodDownload } from '../sources/download.js';
import { type Feed, isAhead } from '../sources/feed.js';
import type { JournalEvent } from '../state/journal.js';
import { filledLists, listOf } from '../state/lists.js';
import { baselineOf, type SourceHistory, sourceHistory } from '../state/source-history.js';
import { advance, currentFeed, feedOf, type State } from '../state/state.js';
import type { Observation } from '../state/state-file.js';
import { changeEvent, diffPrefixes, latestOf } from './changes.js';
import { gatherEvidence } from './evidence.js';
import { hubDecision, refuseReplay } from './hub.js';
import type { PassDecision, SourceResult, Survey } from './survey.js';

interface SourceDecision {
  result: SourceResult;
  observation: Observation;
  event?: JournalEvent | undefined;
}

/** Why each source that has no snapshot may not simply take its first. */
type Objections = ReadonlyMap<string, readonly string[]>;

export async function decidePass(survey: Survey, served: readonly Download[]): Promise<PassDecision> {
  const { state, now } = survey;
  const downloads = served.map((download) => refuseReplay(download, state, now));
  const proposal = decideAll(state, downloads, new Map(), now);
  const objections = await judgeUnexplainedLists(survey, proposal);
  return objections.size > 0 ? decideAll(state, downloads, objections, now) : proposal;
}

/** Where a target holds a list that the state cannot fill, the list's sources are judged together against it. */
async function judgeUnexplainedLists(survey: Survey, proposal: PassDecision): Promise<Objections> {
  const { config, state, now } = survey;
  const objections = new Map<string, string[]>();
  const isNew = (source: string): boolean => proposal.results[source]?.status === 'new';
  if (!Object.keys(proposal.results).some(isNew)) return objections;
  const [explained, proposed] = [filledLists(config, state), advance(state, proposal, now)];
  const lists = [...config.lists]
    .filter(([name, sources]) => !explained.has(name) && sources.some(isNew))
    .map(([name, sources]) =>
      listOf(
        name,
        sources,
        sources.flatMap((source) => currentFeed(proposed, source) ?? []),
      ),
    );
  const evidence = await gatherEvidence(survey, proposed, lists);
  for (const { name, sources } of lists) {
    const differences = evidence.get(name);
    const absent = sources.filter((source) => !currentFeed(proposed, source));
    // A hold stands even if the target that it was judged against has been emptied since.
    const stands = !differences && sources.some((source) => wasHeldAsNew(state, source));
    if (differences ? differences.length + absent.length === 0 : !stands) continue;
    const reasons = [
      `A target already holds ${name}, and the state has no record of it, so its sources are judged together.`,
      ...(absent.length > 0
        ? [`That waits for ${absent.join(', ')}.`]
        : (differences ?? ['The target is empty now, so there is nothing to compare them with.'])),
    ];
    for (const source of sources.filter(isNew)) objections.set(source, [...(objections.get(source) ?? []), ...reasons]);
  }
  return objections;
}

function wasHeldAsNew({ entries }: State, source: string): boolean {
  const { held, stack, lost } = sourceHistory(entries, source);
  return held !== undefined && stack.length === 0 && !lost;
}

function decideAll(state: State, downloads: readonly Download[], objections: Objections, now: Time): PassDecision {
  const good = downloads.filter((download) => 'feed' in download);
  const decided = downloads.map((download) => ({
    name: download.source.name,
    ...decideSource(state, download, objections, now),
  }));
  const manifestRead = good[0]?.manifest?.issued;
  return {
    events: decided.flatMap(({ event }) => event ?? []),
    feeds: good.map(({ feed }) => feed),
    sources: Object.fromEntries(decided.map(({ name, observation }) => [name, observation])),
    results: Object.fromEntries(decided.map(({ name, result }) => [name, result])),
    update: { lastPass: now, ...(manifestRead && { manifestRead }) },
  };
}

function decideSource(state: State, download: Download, objections: Objections, now: Time): SourceDecision {
  const source = download.source.name;
  const { failure: _, ...last }: Partial<Observation> = state.stateFile.sources[source] ?? {};
  if ('failure' in download) {
    const { failure } = download;
    return {
      result: { status: 'failed', digest: null, added: [], removed: [], reasons: [failure.cause] },
      observation: { ...last, status: 'failed', lastAttempt: now, failure },
    };
  }

  const { feed, movedTo, origin, manifest } = download;
  const { digest } = feed;
  const history = sourceHistory(state.entries, source);
  const before = currentFeed(state, source);
  const same = before?.digest === digest;
  const byHub = hubDecision(download, before?.digest);
  const pinned = history.pinned ? [`After "${history.pinned}", every change is held until the next approval.`] : [];
  const reasons = same
    ? []
    : [...pinned, ...(byHub ? [] : (objections.get(source) ?? guard(state, history, download, now)))];
  const status = reasons.length > 0 ? 'held' : same ? 'unchanged' : before ? 'changed' : 'new';
  const result = { status, digest, ...diffPrefixes(before, feed), reasons } satisfies SourceResult;
  const readAtHub = manifest?.sources[source]?.lastRead;
  const lastRead = readAtHub && readAtHub < now ? readAtHub : now;
  const freshAt = freshness(
    last.freshAt,
    feed.created ?? (status === 'changed' || !last.freshAt ? now : undefined),
    now,
  );
  const observation: Observation = { ...last, status, lastAttempt: now, lastRead, freshAt, movedTo };
  if (status === 'held') {
    const { held } = history;
    const known = held?.digest === digest && (before !== undefined || held.reasons.join() === reasons.join());
    return {
      result,
      observation,
      event: known ? undefined : changeEvent('hold', source, before, feed, { origin, reasons }),
    };
  }
  return {
    result,
    observation: {
      ...observation,
      lastSuccess: now,
      latest: latestOf(same ? newer(before, feed, now) : feed, last.latest),
    },
    event: same
      ? history.held && { action: 'release', source, digest: history.held.digest, reasons: [] }
      : changeEvent(before ? 'accept' : 'first', source, before, feed, { origin, ...byHub }),
  };
}

function guard(state: State, history: SourceHistory, { source, feed: after }: GoodDownload, now: Time): string[] {
  const current = currentFeed(state, source.name);
  if (!current) {
    const unproven = history.lost && history.lost.digest !== after.digest;
    return unproven
      ? ['The last snapshot was lost with the damaged state, so there is nothing to compare it with.']
      : [];
  }
  const before = { ...current, created: current.created ?? state.stateFile.sources[source.name]?.latest?.created };
  const old = baselineOf(history, now);
  return checkChange(
    { before, after, baseline: old && { ranges: feedOf(state, old.file), time: old.time } },
    source.guard,
  );
}

/** The later of two times, unless the known one lies in the future, as after the clock was corrected. */
function freshness(known: Time | undefined, seen: Time | undefined, now: Time): Time | undefined {
  return known && !isAhead(known, now) && (!seen || seen < known) ? known : seen;
}

/** Of two files with the same prefixes, the one to keep. Caches serve older and undated copies now and then. */
function newer(kept: Feed, served: Feed, now: Time): Feed {
  return freshness(kept.created, served.created, now) === served.created ? served : kept;
}

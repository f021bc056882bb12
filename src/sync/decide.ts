import type { Time } from '../base/time.js';
import { checkChange } from '../guard/guard.js';
import type { Download, FailedDownload, GoodDownload } from '../sources/download.js';
import { type Feed, isAhead } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import type { JournalEvent } from '../state/journal.js';
import { filledLists, listOf } from '../state/lists.js';
import { baselineOf, type SourceHistory, sourceHistory } from '../state/source-history.js';
import { advance, currentFeed, feedOf, type State } from '../state/state.js';
import type { Observation } from '../state/state-file.js';
import { changeEvent, diffPrefixes, latestOf } from './changes.js';
import { gatherEvidence } from './evidence.js';
import { type HubVerdict, judgeManifest, refuseReplay } from './follow.js';
import type { PassDecision, SourceResult, Survey } from './survey.js';

interface SourceDecision {
  result: SourceResult;
  observation: Observation;
  event?: JournalEvent | undefined;
  /** Set if a signed hub's snapshot is in force now. */
  hub?: HubVerdict | undefined;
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
    const objection = objectionTo(sources, evidence.get(name), state, proposed);
    if (objection.length === 0) continue;
    const reasons = [
      `A target already holds ${name}, and the state has no record of it, so its sources are judged together.`,
      ...objection,
    ];
    for (const source of sources.filter(isNew)) objections.set(source, [...(objections.get(source) ?? []), ...reasons]);
  }
  return objections;
}

/** Why a list with these sources must wait, if it must. `differences` is undefined if no target holds it. */
function objectionTo(
  sources: readonly string[],
  differences: string[] | undefined,
  state: State,
  proposed: State,
): string[] {
  // A hold stands even if the target that it was judged against has been emptied since.
  if (!differences && !sources.some((source) => wasHeldAsNew(state, source))) return [];
  const absent = sources.filter((source) => !currentFeed(proposed, source));
  if (absent.length > 0) return [`That waits for ${absent.join(', ')}.`];
  return differences ?? ['The target is empty now, so there is nothing to compare them with.'];
}

function wasHeldAsNew({ entries }: State, source: string): boolean {
  const { held, stack, lost } = sourceHistory(entries, source);
  return held !== undefined && stack.length === 0 && !lost;
}

function decideAll(state: State, downloads: readonly Download[], objections: Objections, now: Time): PassDecision {
  const good = downloads.filter((download) => 'feed' in download);
  const decided = downloads.map((download) => ({
    name: download.source.name,
    ...('feed' in download ? decideSource(state, download, objections, now) : noteFailure(state, download, now)),
  }));
  const manifestRead = good.find(({ manifest }) => manifest)?.manifest?.issued;
  const taken = decided.flatMap(({ name, hub }) => (hub ? [[name, hub.lastDecision] as const] : []));
  const hubDecisions = { ...state.stateFile.hubDecisions, ...Object.fromEntries(taken) };
  return {
    events: decided.flatMap(({ event }) => event ?? []),
    feeds: good.map(({ feed }) => feed),
    sources: Object.fromEntries(decided.map(({ name, observation }) => [name, observation])),
    results: Object.fromEntries(decided.map(({ name, result }) => [name, result])),
    update: { lastPass: now, ...(manifestRead && { manifestRead, hubDecisions }) },
  };
}

function noteFailure({ stateFile }: State, { source, failure }: FailedDownload, now: Time): SourceDecision {
  return {
    result: { status: 'failed', digest: null, added: [], removed: [], reasons: [failure.cause] },
    observation: { ...stateFile.sources[source.name], status: 'failed', lastAttempt: now, failure },
  };
}

function decideSource(state: State, download: GoodDownload, objections: Objections, now: Time): SourceDecision {
  const { source, feed, origin, manifest } = download;
  const { name } = source;
  const { held } = sourceHistory(state.entries, name);
  const before = currentFeed(state, name);
  const hub = manifest && judgeManifest(state, name, manifest);
  const seenAs = (status: Observation['status'], reasons: string[] = []): SourceDecision => ({
    result: { status, digest: feed.digest, ...diffPrefixes(before, feed), reasons },
    observation: observe(state, download, status, now),
  });

  if (before?.digest === feed.digest) {
    const event: JournalEvent | undefined = held && {
      action: 'release',
      source: name,
      digest: held.digest,
      reasons: [],
    };
    return { ...seenAs('unchanged'), event, hub };
  }
  const reasons = reasonsToHold(state, download, hub, objections, now);
  if (reasons.length > 0) {
    // A source with no snapshot is judged with others, so the same file may be held for a new reason.
    const isKnown = held?.digest === feed.digest && (before !== undefined || held.reasons.join() === reasons.join());
    const event = isKnown ? undefined : changeEvent('hold', name, before, feed, { origin, reasons });
    return { ...seenAs('held', reasons), event };
  }
  const event = changeEvent(before ? 'accept' : 'first', name, before, feed, { origin, ...hub?.word });
  return { ...(before ? seenAs('changed', whoseWord(source, hub)) : seenAs('new')), event, hub };
}

function reasonsToHold(
  state: State,
  download: GoodDownload,
  hub: HubVerdict | undefined,
  objections: Objections,
  now: Time,
): string[] {
  const { name, addresses } = download.source;
  if (addresses) return [];
  const history = sourceHistory(state.entries, name);
  return [
    ...(history.pinned ? [`After "${history.pinned}", every change is held until the next approval.`] : []),
    ...(hub?.objection ? [hub.objection] : []),
    ...(objections.get(name) ?? []),
    ...(hub?.word ? [] : guard(state, history, download, now)),
  ];
}

/** Why a change needs no guard, if it needs none. */
function whoseWord({ addresses }: Source, hub: HubVerdict | undefined): string[] {
  if (addresses) return ['The configuration gives these addresses.'];
  if (!hub?.word) return [];
  return hub.word.reasons.length > 0 ? hub.word.reasons : ['The signed hub has accepted it.'];
}

function observe(state: State, download: GoodDownload, status: Observation['status'], now: Time): Observation {
  const { source, feed, movedTo, manifest } = download;
  const { failure: _, ...last }: Partial<Observation> = state.stateFile.sources[source.name] ?? {};
  const readAtHub = manifest?.sources[source.name]?.lastRead;
  const lastRead = readAtHub && readAtHub < now ? readAtHub : now;
  // A file with no date is as fresh as its last change.
  const dated = feed.created ?? (status === 'changed' || !last.freshAt ? now : undefined);
  const read = { ...last, status, lastAttempt: now, lastRead, freshAt: freshness(last.freshAt, dated, now), movedTo };
  if (status === 'held') return read;
  const kept = status === 'unchanged' ? currentFeed(state, source.name) : undefined;
  return { ...read, lastSuccess: now, latest: latestOf(kept ? newer(kept, feed, now) : feed, last.latest) };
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
  if (!known || isAhead(known, now)) return seen;
  return seen && seen > known ? seen : known;
}

/** Of two files with the same prefixes, the one to keep. Caches serve older and undated copies now and then. */
function newer(kept: Feed, served: Feed, now: Time): Feed {
  return freshness(kept.created, served.created, now) === served.created ? served : kept;
}

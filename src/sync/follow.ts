// How a gateway follows a signed mirror. A signature only ever moves it forward.
import { oneLine, shortDigest } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import { describeDecider } from '../history/notices.js';
import type { Download } from '../sources/download.js';
import { isAhead } from '../sources/feed.js';
import type { HubStep, Manifest, StepId } from '../sources/manifest.js';
import { isDecision, sourceHistory } from '../state/source-history.js';
import type { State } from '../state/state.js';

/** What a signed manifest means for one source. */
export interface HubVerdict {
  /** Why every change must be held, if it must. */
  objection?: string;
  /** Set if the hub's word stands in for the guard: the decisions that led to its snapshot, and the same in words. */
  word?: { hub: HubStep[]; reasons: string[] };
  /** What to remember once its snapshot is in force here. */
  lastDecision: StepId | null;
}

/** A download whose manifest is older than one already read becomes a failure. */
export function refuseReplay(download: Download, { stateFile: { manifestRead } }: State, now: Time): Download {
  const issued = 'feed' in download && download.manifest?.issued;
  if (!issued || !manifestRead || issued >= manifestRead) return download;
  // What was read under a wrong clock must not shut out every later manifest.
  if (isAhead(manifestRead, now)) return download;
  const cause = `its manifest, issued ${minuteOf(issued)}, is older than one already read, of ${minuteOf(manifestRead)}: the mirror is replayed, or an old copy`;
  return { source: download.source, failure: { stage: 'mirror', cause } };
}

export function judgeManifest(state: State, source: string, manifest: Manifest): HubVerdict {
  const { history = [], vouched = false } = manifest.sources[source] ?? {};
  const hubName = oneLine(manifest.hub);
  const taken = decisionTaken(state, source);
  if (taken && lacksDecision(history, taken)) {
    const objection =
      `The hub ${hubName} has no record of its own decision of ${minuteOf(taken.time)} for ${shortDigest(taken.digest)}, ` +
      'as after a restore from a backup. Every change is held until someone approves a snapshot at the hub anew.';
    return { objection, lastDecision: taken };
  }

  const last = history.findLast(isDecision);
  const lastDecision = last ? { digest: last.digest, time: last.time } : null;
  const lostAt = taken === undefined ? timeOfLoss(state, source) : undefined;
  const news = decisionsAfter(history, taken ?? (lostAt ? { time: lostAt } : undefined));
  const own = sourceHistory(state.entries, source).stack.at(-1)?.digest;
  // With no memory of the hub, an old copy that once passed through this snapshot would look like a step forward.
  const shared = lostAt ? -1 : history.findLastIndex(({ digest }) => digest === own);
  const approval = history.findLastIndex((step) => step.action === 'approve' && news.includes(step));
  const isApprovedAnew = vouched && approval >= 0;
  if (shared < 0 && !isApprovedAnew) return { lastDecision };

  const hub = history.slice(shared >= 0 ? shared + 1 : approval).filter((step) => news.includes(step));
  const reasons = hub.map((step) => {
    const verb = step.action === 'approve' ? 'approved' : 'rolled back to';
    return `The hub ${hubName} ${verb} ${shortDigest(step.digest)} at ${minuteOf(step.time)}, by ${describeDecider(step)}.`;
  });
  return { word: { hub, reasons }, lastDecision };
}

/** The last approval or rollback that it took from the hub. Null if there was none, and undefined if it does not know. */
function decisionTaken(
  { entries, stateFile: { hubDecisions = {} } }: State,
  source: string,
): StepId | null | undefined {
  if (Object.hasOwn(hubDecisions, source)) return hubDecisions[source];
  const fromHub = sourceHistory(entries, source).timeline.flatMap(({ hub }) => (hub ? [hub] : []));
  return fromHub.length > 0 ? (fromHub.flat().at(-1) ?? null) : undefined;
}

/** When the state was found lost or damaged, if the source has had no download in force since. */
function timeOfLoss({ entries }: State, source: string): Time | undefined {
  const { stack, lost } = sourceHistory(entries, source);
  const current = stack.at(-1);
  if (lost) return entries[0]?.time;
  return current?.action === 'adopt' || current?.action === 'recover' ? current.time : undefined;
}

export function isSameStep(a: StepId, b: Partial<StepId>): boolean {
  return a.time === b.time && a.digest === b.digest;
}

/** By position where the history has the known step, since a clock may be set back, and otherwise by time. */
function decisionsAfter(history: readonly HubStep[], known: (Partial<StepId> & { time: Time }) | undefined): HubStep[] {
  const decisions = history.filter(isDecision);
  if (!known) return decisions;
  const index = decisions.findLastIndex((step) => isSameStep(step, known));
  return index >= 0 ? decisions.slice(index + 1) : decisions.filter(({ time }) => time > known.time);
}

/** Whether a history has lost a decision, and nobody has since approved a snapshot, or made that decision again. */
export function lacksDecision(history: readonly HubStep[], decision: StepId): boolean {
  if (history.some((step) => isDecision(step) && isSameStep(step, decision))) return false;
  const later = decisionsAfter(history, decision);
  return !later.some(({ action, digest }) => action === 'approve' || digest === decision.digest);
}

/** The digest of the source's last download. Undefined if that failed. */
export function digestLastRead({ entries, stateFile }: State, source: string): string | undefined {
  const { held, stack } = sourceHistory(entries, source);
  return stateFile.sources[source]?.failure ? undefined : (held ?? stack.at(-1))?.digest;
}

/** Whether a pass would find anything in this manifest beyond a later time of issue. */
export function hasNews(state: State, sources: readonly string[], manifest: Manifest): boolean {
  const { manifestRead = '' } = state.stateFile;
  return Object.entries(manifest.sources)
    .filter(([name]) => sources.includes(name))
    .some(
      ([name, { digest, history }]) =>
        digest !== digestLastRead(state, name) || history.some(({ time }) => time > manifestRead),
    );
}

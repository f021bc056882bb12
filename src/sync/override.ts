import { UsageError } from '../base/errors.js';
import { quote, shortDigest } from '../base/text.js';
import type { Clock, Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Feed } from '../sources/feed.js';
import type { ChangeEvent } from '../state/journal.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, type State } from '../state/state.js';
import type { Observation } from '../state/state-file.js';
import { changeEvent, diffPrefixes, latestOf } from './changes.js';
import { isSignedMirror } from './hub.js';
import { type RunResult, reconcile } from './pass.js';
import type { PassDecision, SourceResult, Survey } from './survey.js';

/** Who stands behind a decision, and why. */
export type Note = Pick<ChangeEvent, 'by' | 'reason'>;

/**
 * Puts the held copy in force, provided that it is the one which the person reviewed. With nothing held, approving the
 * snapshot in force ends the pin of a rollback, and vouches for it to a hub's fleet.
 */
export function approve(
  config: Config,
  clock: Clock,
  source: string,
  start: string,
  note: Note = {},
): Promise<RunResult> {
  checkSource(config, source);
  const given = parseDigest(start);
  return reconcile(config, clock, 'command', (survey) => decideApproval(survey, source, given, note));
}

function parseDigest(start: string): string {
  if (/^[0-9a-f]{4,64}$/i.test(start)) return start.toLowerCase();
  throw new UsageError(`${quote(start)} is not a digest; give at least its first 4 hexadecimal digits`);
}

function decideApproval({ config, state }: Survey, source: string, start: string, note: Note): PassDecision {
  const { held, holds, stack } = sourceHistory(state.entries, source);
  const [feed, current] = [currentFeed(state, source), stack.at(-1)];
  // A hub must be able to vouch for its snapshot while the publisher serves one that it will not approve.
  const mayVouch = !held || (config.targets.some(isSignedMirror) && !held.digest.startsWith(start));
  if (mayVouch && feed && current?.digest.startsWith(start)) {
    return putInForce(state, source, feed, current.time, { action: 'approve', origin: current.origin, ...note });
  }
  if (!held) throw new Error(`${source} has no held change to approve.`);

  const matches = [...new Set(holds.map(({ digest }) => digest))].filter((digest) => digest.startsWith(start));
  const refuse = (fault: string): Error =>
    new Error(
      `${source}: ${start} ${fault}. The change now held is ${shortDigest(held.digest)}.\nReview: ${config.command} review ${source}`,
    );
  if (matches.length === 0) throw refuse('is not the held change');
  if (matches.length > 1) throw refuse('is ambiguous');
  if (matches[0] !== held.digest) throw refuse('has been replaced');
  const decision = putInForce(state, source, feedOf(state, held.file), held.time, {
    action: 'approve',
    origin: held.origin,
    ...note,
  });
  // What was approved is what the last good download said.
  const observation = decision.sources?.[source] as Observation;
  return { ...decision, sources: { [source]: { ...observation, lastSuccess: observation.lastRead ?? held.time } } };
}

/** Steps one snapshot back. Given the start of the digest to withdraw, it is safe to repeat. */
export function rollBack(
  config: Config,
  clock: Clock,
  source: string,
  note: Note = {},
  start?: string,
): Promise<RunResult> {
  checkSource(config, source);
  if (config.sources.some(({ name, addresses }) => name === source && addresses)) {
    throw new Error(
      `${source} has addresses of your own, which are never rolled back: change them in the configuration.`,
    );
  }
  const given = start === undefined ? undefined : parseDigest(start);
  return reconcile(config, clock, 'command', (survey) => decideRollback(survey, source, given, note));
}

function decideRollback({ state }: Survey, source: string, start: string | undefined, note: Note): PassDecision {
  const { stack, rolledBack } = sourceHistory(state.entries, source);
  const [current, previous] = [stack.at(-1), stack.at(-2)];
  if (current && start !== undefined) {
    const matches = [current.digest, ...rolledBack].filter((digest) => digest.startsWith(start));
    if (matches.length !== 1) {
      const fault = matches.length === 0 ? 'is not in force' : 'is ambiguous';
      throw new Error(`${source}: ${start} ${fault}. The snapshot in force is ${shortDigest(current.digest)}.`);
    }
    if (matches[0] !== current.digest) {
      const reasons = [`${start} has been rolled back already.`];
      const result: SourceResult = { status: 'unchanged', digest: current.digest, added: [], removed: [], reasons };
      return { events: [], results: { [source]: result } };
    }
  }
  if (!previous) throw new Error(`${source} has no earlier snapshot to roll back to.`);
  return putInForce(state, source, feedOf(state, previous.file), previous.time, {
    action: 'rollback',
    origin: previous.origin,
    ...note,
  });
}

export function checkSource({ sources }: Config, name: string): void {
  const names = sources.map((source) => source.name);
  if (!names.includes(name)) throw new UsageError(`there is no source ${quote(name)}; expected ${names.join(', ')}`);
}

function putInForce(
  state: State,
  source: string,
  feed: Feed,
  seen: Time,
  { action, ...details }: Pick<ChangeEvent, 'action' | 'origin'> & Note,
): PassDecision {
  const before = currentFeed(state, source);
  const last = state.stateFile.sources[source];
  const status = before?.digest === feed.digest ? 'unchanged' : 'changed';
  const observation: Observation = {
    ...last,
    status: last?.failure ? 'failed' : status,
    lastAttempt: last?.lastAttempt ?? seen,
    latest: latestOf(feed, last?.latest),
  };
  return {
    events: [changeEvent(action, source, before, feed, details)],
    sources: { [source]: observation },
    results: { [source]: { status, digest: feed.digest, ...diffPrefixes(before, feed), reasons: [] } },
  };
}

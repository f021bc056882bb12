import type { Config } from '../config/load.js';
import { UsageError } from '../errors.js';
import type { Feed } from '../sources/feed.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, type State } from '../state/state.js';
import type { Observation } from '../state/state-file.js';
import { quote, shortDigest } from '../text.js';
import type { Clock, Time } from '../time.js';
import { changeEvent, diffPrefixes, latestOf, type PassDecision } from './decide.js';
import type { Outcome } from './outcome.js';
import { reconcile } from './reconcile.js';

/** Puts the held copy in force, provided that it is the one which the person reviewed. */
export function approve(config: Config, clock: Clock, source: string, start: string): Promise<Outcome> {
  checkSource(config, source);
  if (!/^[0-9a-f]{4,64}$/i.test(start)) {
    throw new UsageError(`${quote(start)} is not a digest; give at least its first 4 hexadecimal digits`);
  }
  return reconcile(config, clock, (state) => decideApproval(config, state, source, start));
}

function decideApproval(config: Config, state: State, source: string, start: string): PassDecision {
  const { held } = sourceHistory(state.entries, source);
  if (!held) throw new Error(`${source} has no held change to approve.`);
  const everHeld = state.entries.flatMap((entry) =>
    entry.action === 'hold' && entry.source === source ? entry.digest : [],
  );
  const matches = [...new Set(everHeld)].filter((digest) => digest.startsWith(start.toLowerCase()));
  if (matches.length !== 1 || matches[0] !== held.digest) {
    const fault = ['is not the held change', 'has been replaced', 'is ambiguous'][Math.min(matches.length, 2)];
    throw new Error(
      `${source}: ${start} ${fault}. The change now held is ${shortDigest(held.digest)}.\nReview: ${config.command} --dry-run`,
    );
  }
  return putInForce(state, 'approve', source, feedOf(state, held.file), held.time);
}

/** Steps one snapshot back. */
export function rollBack(config: Config, clock: Clock, source: string): Promise<Outcome> {
  checkSource(config, source);
  return reconcile(config, clock, (state) => {
    const previous = sourceHistory(state.entries, source).stack.at(-2);
    if (!previous) throw new Error(`${source} has no earlier snapshot to roll back to.`);
    return putInForce(state, 'rollback', source, feedOf(state, previous.file), previous.time);
  });
}

export function checkSource({ sources }: Config, name: string): void {
  const names = sources.map((source) => source.name);
  if (!names.includes(name)) throw new UsageError(`there is no source ${quote(name)}; expected ${names.join(', ')}`);
}

function putInForce(
  state: State,
  action: 'approve' | 'rollback',
  source: string,
  feed: Feed,
  seen: Time,
): PassDecision {
  const before = currentFeed(state, source);
  const last = state.stateFile.sources[source];
  const lastAttempt = last?.lastAttempt ?? seen;
  const observation: Observation = {
    ...last,
    status: last?.failure ? 'failed' : 'changed',
    lastAttempt,
    // What was approved is what the last good download said.
    ...(action === 'approve' && { lastSuccess: last?.failure ? seen : lastAttempt }),
    latest: latestOf(feed),
  };
  return {
    events: [changeEvent(action, source, before, feed)],
    sources: { [source]: observation },
    results: { [source]: { status: 'changed', digest: feed.digest, ...diffPrefixes(before, feed), reasons: [] } },
  };
}

import { cidrsOf, toPrefixes } from '../base/ip/prefix.js';
import { merge, type RangeSet, subtract } from '../base/ip/ranges.js';
import { plural, shortDigest } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { inNewNetworks } from '../guard/guard.js';
import { approvalsNeeded } from '../health/source-conditions.js';
import { sourceHistory } from '../state/source-history.js';
import { currentFeed, feedOf, type State } from '../state/state.js';

/** A held change, in the terms that a person decides on. */
export interface Review {
  source: string;
  digest: string;
  since: Time;
  origin: string | null;
  reasons: readonly string[];
  /** The snapshot that it would replace. */
  inForce: { digest: string; since: Time } | null;
  /** The addresses that come and go, merged into the fewest prefixes. */
  added: string[];
  removed: string[];
  /** Those of `added` that lie in a /16 or /32 where the source had nothing. */
  newNetworks: string[];
  /** It is a snapshot that a person rolled back. */
  rolledBack: boolean;
  commands: string[];
}

export function reviewHolds(config: Config, state: State, sources: readonly string[]): Review[] {
  return sources.flatMap((source): Review[] => {
    const { held, stack, rolledBack } = sourceHistory(state.entries, source);
    if (!held) return [];
    const current = stack.at(-1);
    const before = currentFeed(state, source)?.addresses;
    const after = feedOf(state, held.file).addresses;
    const text = (set: RangeSet): string[] => cidrsOf(toPrefixes(set));
    const added = subtract(after, before ?? merge([]));
    return [
      {
        source,
        digest: held.digest,
        since: held.time,
        origin: held.origin ?? null,
        reasons: held.reasons,
        inForce: current ? { digest: current.digest, since: current.time } : null,
        added: text(added),
        removed: before ? text(subtract(before, after)) : [],
        newNetworks: before ? cidrsOf(inNewNetworks(toPrefixes(added), before)) : [],
        rolledBack: rolledBack.has(held.digest),
        commands: approvalsNeeded(config, state, source),
      },
    ];
  });
}

export function describeReviews(reviews: readonly Review[]): string[] {
  if (reviews.length === 0) return ['No change is held.'];
  return reviews.flatMap((review, index) => [...(index > 0 ? [''] : []), ...describeReview(review)]);
}

function describeReview(review: Review): string[] {
  const { source, digest, since, origin, reasons, inForce, added, removed, commands } = review;
  const strange = new Set(review.newNetworks);
  return [
    `${source}: ${shortDigest(digest)} is held, since ${minuteOf(since)}.`,
    ...(origin ? [`Read from ${origin}.`] : []),
    ...reasons,
    inForce
      ? `Against ${shortDigest(inForce.digest)}, in force since ${minuteOf(inForce.since)}, it adds ${plural(added.length, 'range')} and removes ${removed.length}:`
      : `There is no snapshot to compare it with. It holds ${plural(added.length, 'range')}:`,
    ...removed.map((cidr) => `  - ${cidr}`),
    ...added.map((cidr) => `  + ${cidr}${strange.has(cidr) ? '  (new network: check its owner with whois)' : ''}`),
    ...(review.rolledBack ? ['It is the list that was rolled back, so approve it only if that was a mistake.'] : []),
    ...commands.map((command) => `Accept:  ${command}`),
  ];
}

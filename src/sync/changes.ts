import { cidrsOf } from '../base/ip/prefix.js';
import type { Feed } from '../sources/feed.js';
import type { ChangeEvent } from '../state/journal.js';
import type { Observation } from '../state/state-file.js';
import type { PrefixDiff } from './survey.js';

/** An undated file keeps the date of the one before it, so that an older file is still known for a replay. */
export function latestOf({ digest, file, created }: Feed, last?: Observation['latest']): Observation['latest'] {
  return { digest, file, created: created ?? last?.created };
}

export function diffPrefixes(before: Feed | undefined, after: Feed): PrefixDiff {
  const [old, next] = [new Set(cidrsOf(before?.prefixes ?? [])), new Set(cidrsOf(after.prefixes))];
  return { added: [...next].filter((cidr) => !old.has(cidr)), removed: [...old].filter((cidr) => !next.has(cidr)) };
}

export function changeEvent(
  action: ChangeEvent['action'],
  source: string,
  before: Feed | undefined,
  after: Feed,
  details: Partial<ChangeEvent>,
): ChangeEvent {
  const { added, removed } = diffPrefixes(before, after);
  return {
    action,
    source,
    digest: after.digest,
    file: after.file,
    added: added.length,
    removed: removed.length,
    reasons: [],
    ...details,
  };
}

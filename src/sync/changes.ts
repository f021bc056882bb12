import { cidrsOf, type Prefix } from '../base/ip/prefix.js';
import { byAddress } from '../base/ip/ranges.js';
import type { Feed } from '../sources/feed.js';
import type { ChangeEvent } from '../state/journal.js';
import type { Observation } from '../state/state-file.js';
import type { PrefixDiff } from './survey.js';

/** An undated file keeps the date of the one before it, so that an older file is still known for a replay. */
export function latestOf({ digest, file, created }: Feed, last?: Observation['latest']): Observation['latest'] {
  return { digest, file, created: created ?? last?.created };
}

export function diffPrefixes(before: Feed | undefined, after: Feed): PrefixDiff {
  const old = before?.prefixes ?? [];
  return { added: notIn(old, after.prefixes), removed: notIn(after.prefixes, old) };
}

/** Both lists are in numeric order, so one walk through each finds them. */
function notIn(others: readonly Prefix[], prefixes: readonly Prefix[]): string[] {
  let at = 0;
  return cidrsOf(
    prefixes.filter((prefix) => {
      while (at < others.length && byAddress(others[at] as Prefix, prefix) < 0) at++;
      return others[at]?.cidr !== prefix.cidr;
    }),
  );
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

import type { Configuration } from './configuration.js';
import type { ChangeEntry, JournalEntry } from './journal.js';
import type { SourceHistory } from './source-history.js';

/** What the journal says, up to some line. */
export interface Standing {
  sources: Map<string, SourceHistory>;
  configuration?: Configuration;
  /** The targets that have not caught up, each with the lists that it holds though they have no snapshot. */
  lagging: Map<string, string[]>;
}

/** The one place where entries get their meaning. `visit` sees the standing after each, and must copy what it keeps. */
export function replay(
  entries: readonly JournalEntry[],
  visit?: (standing: Standing, entry: JournalEntry, index: number) => void,
): Standing {
  const standing: Standing = { sources: new Map(), lagging: new Map() };
  for (const [index, entry] of entries.entries()) {
    follow(standing, entry);
    visit?.(standing, entry, index);
  }
  return standing;
}

const replayed = new WeakMap<readonly JournalEntry[], Standing>();

/** The standing after the last entry. An operation asks for it many times. */
export function standingOf(entries: readonly JournalEntry[]): Standing {
  const standing = replayed.get(entries) ?? replay(entries);
  replayed.set(entries, standing);
  return standing;
}

export function emptyHistory(): SourceHistory {
  return { stack: [], timeline: [], holds: [], rolledBack: new Set() };
}

function follow(standing: Standing, entry: JournalEntry): void {
  const { sources, lagging, configuration } = standing;
  if ('source' in entry) {
    const history = sources.get(entry.source) ?? emptyHistory();
    sources.set(entry.source, history);
    followSource(history, entry);
  } else if (entry.action === 'configure') {
    const { lists, targets, abandoned, settings } = entry;
    standing.configuration = { lists, targets, abandoned, settings };
    for (const label of lagging.keys()) if (!targets.some((target) => target.label === label)) lagging.delete(label);
  } else if (entry.action === 'forget' && configuration) {
    const abandoned = configuration.abandoned.filter(({ label }) => label !== entry.target);
    standing.configuration = { ...configuration, abandoned };
  } else if (entry.action === 'lag') {
    lagging.set(entry.target, entry.unexplained ?? []);
  } else if (entry.action === 'resume') {
    lagging.delete(entry.target);
  }
}

function followSource(history: SourceHistory, entry: Extract<JournalEntry, { source: string }>): void {
  // Any entry about a source ends its hold.
  const { held } = history;
  if (held) held.ending = entry;
  history.held = undefined;

  if (entry.action === 'lose') history.lost = { digest: entry.digest };
  if (!('file' in entry)) return;
  if (entry.action === 'hold') {
    history.held = { ...entry, since: held?.since ?? entry.time };
    history.holds.push(history.held);
  } else {
    putInForce(history, entry);
  }
}

function putInForce(history: SourceHistory, entry: ChangeEntry): void {
  const { stack, timeline, rolledBack } = history;
  const { action, digest } = entry;
  if (action === 'rollback') rolledBack.add(stack.pop()?.digest ?? '');
  const snapshot = { ...entry, vouched: action === 'approve' || stack.at(-1)?.vouched === true };
  // A rollback, or an approval of what is in force, puts a snapshot in force again and adds no step.
  if (stack.at(-1)?.digest === digest) stack.pop();
  stack.push(snapshot);
  timeline.push(snapshot);
  rolledBack.delete(digest);
  history.pinned = pinOf(entry);
  history.lost = undefined;
}

function pinOf({ action, pinned }: ChangeEntry): SourceHistory['pinned'] {
  if (action === 'recover' || action === 'rollback') return action;
  return pinned ? 'rollback' : undefined;
}

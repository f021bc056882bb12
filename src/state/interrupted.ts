import type { JournalEntry, JournalEvent } from './journal.js';
import { standingOf } from './replay.js';
import type { State } from './state.js';

/** The entries that change what targets should hold, and whose exports are not on record yet. */
export function unsettledChanges({ entries, stateFile }: State): JournalEntry[] {
  return entries
    .slice(stateFile.settled)
    .filter((entry) => entry.action === 'configure' || ('file' in entry && entry.action !== 'hold'));
}

/** An operation that ended between its record and its exports has left every target behind, for all that is known. */
export function interruptedLags(state: State): Extract<JournalEvent, { target: string }>[] {
  const [first] = unsettledChanges(state);
  if (!first) return [];
  const { configuration, lagging } = standingOf(state.entries);
  return (configuration?.targets ?? [])
    .filter(({ label }) => !lagging.has(label))
    .map(({ label }) => ({
      action: 'lag',
      target: label,
      sinceLine: first.seq,
      reasons: [`The operation that wrote line ${first.seq} was cut short before its exports were recorded.`],
    }));
}

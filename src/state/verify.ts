import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DamagedState, type Home } from './damage.js';
import type { JournalEntry } from './journal.js';
import { FILES, feedOf, namedFiles, readState, readStored, type State, storedName } from './state.js';

export interface Verification {
  ok: boolean;
  head: { seq: number; hash: string } | null;
  /** How many stored files were checked. */
  files: number;
  faults: string[];
}

/** Checks the journal's chain, and every stored file. */
export function verifyState(home: Home): Verification {
  try {
    const state = readState(home);
    const last = state.entries.at(-1);
    const { checked, faults } = faultsInFiles(state);
    return { ok: faults.length === 0, head: last ? { seq: last.seq, hash: last.hash } : null, files: checked, faults };
  } catch (error) {
    if (!(error instanceof DamagedState)) throw error;
    return { ok: false, head: null, files: 0, faults: [error.detail] };
  }
}

/** What is wrong with the stored files of a state whose journal has been read, and so checked, already. */
export function faultsInFiles(state: State): { checked: number; faults: string[] } {
  const folder = join(state.home.stateDir, FILES);
  const present = (existsSync(folder) ? readdirSync(folder) : []).flatMap(
    (name) => /^(\w{64})\.json$/.exec(name)?.[1] ?? [],
  );
  const files = new Set([...namedFiles(state), ...present]);
  const naming = new Map<string, Extract<JournalEntry, { file: string }>[]>();
  for (const entry of state.entries) {
    if ('file' in entry) naming.set(entry.file, [...(naming.get(entry.file) ?? []), entry]);
  }
  const faults = [...files].flatMap((file) => {
    const entries = naming.get(file) ?? [];
    const where = entries[0] ? ` (${entries[0].source}, journal line ${entries[0].seq})` : '';
    try {
      if (entries.length === 0) readStored(state.home, file);
      const wrong = entries.some(({ digest }) => feedOf(state, file).digest !== digest);
      state.feeds.delete(file);
      return wrong ? `${storedName(file)} does not hold the prefixes that the journal says${where}` : [];
    } catch (error) {
      if (error instanceof DamagedState) return error.detail + where;
      throw error;
    }
  });
  return { checked: files.size, faults };
}

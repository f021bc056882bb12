import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DamagedState, type Home } from './damage.js';
import type { ChangeEntry } from './journal.js';
import { type SnapshotReader, snapshotReader } from './snapshots.js';
import { FILES, namedFiles, readState, readStored, type State, storedName } from './state.js';

export interface Verification {
  ok: boolean;
  head: { seq: number; hash: string } | null;
  /** How many stored files were checked. */
  files: number;
  faults: string[];
}

/** Checks the journal's chain, and every stored file. */
export function verifyState(home: Home): Verification {
  return readVerified(home).verification;
}

/** The same, with the state that was checked, if it is whole. */
export function readVerified(home: Home, read?: SnapshotReader): { verification: Verification; state?: State } {
  try {
    const state = readState(home);
    const last = state.entries.at(-1);
    const { checked: files, faults } = faultsInFiles(state, read);
    const ok = faults.length === 0;
    const head = last ? { seq: last.seq, hash: last.hash } : null;
    return { verification: { ok, head, files, faults }, ...(ok && { state }) };
  } catch (error) {
    if (!(error instanceof DamagedState)) throw error;
    return { verification: { ok: false, head: null, files: 0, faults: [error.detail] } };
  }
}

/** What is wrong with the stored files of a state whose journal has been read, and so checked, already. */
export function faultsInFiles(
  state: State,
  read: SnapshotReader = snapshotReader(state.home),
): { checked: number; faults: string[] } {
  const folder = join(state.home.stateDir, FILES);
  const present = (existsSync(folder) ? readdirSync(folder) : []).flatMap(
    (name) => /^(\w{64})\.json$/.exec(name)?.[1] ?? [],
  );
  const files = new Set([...namedFiles(state), ...present]);
  const naming = new Map<string, ChangeEntry[]>();
  for (const entry of state.entries) {
    if ('file' in entry) naming.set(entry.file, [...(naming.get(entry.file) ?? []), entry]);
  }
  const faults = [...files].flatMap((file) => {
    const entries = naming.get(file) ?? [];
    const where = entries[0] ? ` (${entries[0].source}, journal line ${entries[0].seq})` : '';
    try {
      if (entries.length === 0) readStored(state.home, file);
      const actual = entries[0] && read(entries[0]).digest;
      const wrong = entries.some(({ digest }) => digest !== actual);
      return wrong ? `${storedName(file)} does not hold the prefixes that the journal says${where}` : [];
    } catch (error) {
      if (error instanceof DamagedState) return error.detail + where;
      throw error;
    }
  });
  return { checked: files.size, faults };
}

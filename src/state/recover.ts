import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readFile, removeFile, writeAtomic } from '../base/system/files.js';
import type { Time } from '../base/time.js';
import { DamagedState, type Home } from './damage.js';
import { appendToJournal, JOURNAL, type JournalEntry, type JournalEvent, readJournal } from './journal.js';
import { migrate } from './migrate.js';
import { sourceHistory } from './source-history.js';
import { advance, checkHead, emptyState, FILES, feedOf, type State } from './state.js';
import { EMPTY_STATE_FILE, readStateFile, STATE_FILE, type StateFile, writeStateFile } from './state-file.js';
import { faultsInFiles, verifyState } from './verify.js';

function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof DamagedState) return undefined;
    throw error;
  }
}

/**
 * Rebuilds damaged state from what can still be trusted, and says what it did. The damaged files are kept as
 * evidence. It never makes a source new again, which would let the next download past the guard.
 */
export function recoverState(config: Home & { sources: readonly { name: string }[] }, now: Time): string[] {
  if (verifyState(config).ok) return ['The state is not damaged.'];
  const stateFile = unlessDamaged(() => readStateFile(config));
  const entries = unlessDamaged(() => {
    const read = readJournal(config);
    if (stateFile) checkHead(config, read, stateFile);
    return read.length > 0 ? read : undefined;
  });
  const evidence = setAside(config.stateDir, now);
  if (stateFile) migrate(config);
  const kept = `The damaged state is kept in ${evidence}.`;
  const fresh = { ...emptyState(config), stateFile: { ...(stateFile ?? EMPTY_STATE_FILE), sources: {} } };

  if (entries && faultsInFiles({ ...fresh, entries }).faults.length === 0) {
    const update = { settled: stateFile?.settled ?? entries.length };
    writeStateFile(config, advance({ ...fresh, entries }, { events: [], update }, now).stateFile);
    return [kept, 'The journal and every snapshot are whole, and stay in force.'];
  }
  const events = config.sources.map(({ name }) => salvage(fresh, name, entries, stateFile, kept));
  const after = advance(fresh, { events, update: { settled: events.length } }, now);
  appendToJournal(config, after.entries);
  writeStateFile(config, after.stateFile);
  const needed = events.flatMap((event) => ('file' in event ? `${event.file}.json` : []));
  for (const name of storedFiles(config.stateDir)) {
    if (!needed.some((file) => name.endsWith(file))) removeFile(join(config.stateDir, name));
  }
  const fate = (event: JournalEvent): string =>
    event.action === 'recover'
      ? 'its snapshot is recovered; its next change will be held'
      : 'its snapshot is lost; its next download is held unless it is known to be the same';
  return [kept, 'A new journal begins.', ...events.map((event) => `${event.source}: ${fate(event)}.`)];
}

/** The snapshot in force, from the journal if that is sound and else from the state file, out of whichever copy is whole. */
function salvage(
  state: State,
  source: string,
  entries: readonly JournalEntry[] | undefined,
  stateFile: StateFile | undefined,
  reason: string,
): JournalEvent & { source: string } {
  const copies = [entries && sourceHistory(entries, source).stack.at(-1), stateFile?.sources[source]?.latest].filter(
    (copy) => copy !== undefined,
  );
  const digest = copies[0]?.digest ?? null;
  const feed = copies
    .map(({ file }) => unlessDamaged(() => feedOf(state, file)))
    .find((found) => found?.digest === digest);
  return feed
    ? {
        action: 'recover',
        source,
        digest: feed.digest,
        file: feed.file,
        added: feed.prefixes.length,
        removed: 0,
        reasons: [reason],
      }
    : { action: 'lose', source, digest, reasons: [reason] };
}

function storedFiles(stateDir: string): string[] {
  return existsSync(join(stateDir, FILES)) ? readdirSync(join(stateDir, FILES)).map((name) => join(FILES, name)) : [];
}

function setAside(stateDir: string, now: Time): string {
  const folder = join(stateDir, `damaged-${now.replace(/[-:.]/g, '')}`);
  for (const name of [STATE_FILE, JOURNAL, ...storedFiles(stateDir)].filter((path) =>
    existsSync(join(stateDir, path)),
  )) {
    writeAtomic(join(folder, name), readFile(join(stateDir, name)));
  }
  return folder;
}

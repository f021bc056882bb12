import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/load.js';
import { readFile, removeFile, writeAtomic } from '../system/files.js';
import type { Time } from '../time.js';
import { DamagedState } from './damage.js';
import { appendToJournal, type Entry, type Event, JOURNAL, readJournal } from './journal.js';
import { ledgerOf } from './ledger.js';
import { EMPTY_MEMO, MEMO, type Memo, readMemo, writeMemo } from './memo.js';
import { advance, checkHead, emptyState, FILES, feedOf, type State } from './state.js';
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
export function recoverState(config: Config, now: Time): string[] {
  if (verifyState(config).ok) return ['The state is not damaged.'];
  const memo = unlessDamaged(() => readMemo(config));
  const entries = unlessDamaged(() => {
    const read = readJournal(config);
    if (memo) checkHead(config, read, memo);
    return read.length > 0 ? read : undefined;
  });
  const evidence = setAside(config.stateDir, now);
  const kept = `The damaged state is kept in ${evidence}.`;
  const fresh = { ...emptyState(config), memo: { ...(memo ?? EMPTY_MEMO), sources: {} } };

  if (entries && faultsInFiles({ ...fresh, entries }).faults.length === 0) {
    writeMemo(config, advance({ ...fresh, entries }, { events: [] }, now).memo);
    return [kept, 'The journal and every snapshot are whole, and stay in force.'];
  }
  const events = config.sources.map(({ name }) => salvage(fresh, name, entries, memo, kept));
  const after = advance(fresh, { events }, now);
  appendToJournal(config, after.entries);
  writeMemo(config, after.memo);
  const needed = events.flatMap((event) => ('file' in event ? `${event.file}.json` : []));
  for (const name of storedFiles(config.stateDir)) {
    if (!needed.some((file) => name.endsWith(file))) removeFile(join(config.stateDir, name));
  }
  const fate = (event: Event): string =>
    event.action === 'recover'
      ? 'its snapshot is recovered; its next change will be held'
      : 'its snapshot is lost; its next download is held unless it is known to be the same';
  return [kept, 'A new journal begins.', ...events.map((event) => `${event.source}: ${fate(event)}.`)];
}

/** The snapshot in force, from the journal if that is sound and else from the memo, out of whichever copy is whole. */
function salvage(
  state: State,
  source: string,
  entries: Entry[] | undefined,
  memo: Memo | undefined,
  reason: string,
): Event & { source: string } {
  const copies = [entries && ledgerOf(entries, source).stack.at(-1), memo?.sources[source]?.latest].filter(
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
  for (const name of [MEMO, JOURNAL, ...storedFiles(stateDir)].filter((path) => existsSync(join(stateDir, path)))) {
    writeAtomic(join(folder, name), readFile(join(stateDir, name)));
  }
  return folder;
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../base/digest.js';
import { readIfPresent } from '../base/system/files.js';
import type { Time } from '../base/time.js';
import { type Feed, parseFeed } from '../sources/feed.js';
import { DamagedState, type Home } from './damage.js';
import { chain, JOURNAL, type JournalEntry, type JournalEvent, readJournal } from './journal.js';
import { sourceHistory } from './source-history.js';
import { EMPTY_STATE_FILE, type Observation, readStateFile, STATE_FILE, type StateFile } from './state-file.js';

export const FILES = 'files';

/** The state as read at one moment, or as it will be once a plan is recorded. */
export interface State {
  readonly home: Home;
  readonly entries: readonly JournalEntry[];
  readonly stateFile: StateFile;
  /** Stored files parsed so far, and downloads about to be stored. */
  readonly feeds: Map<string, Feed>;
}

/** What a pass or a person has decided. */
export interface Decision {
  events: readonly JournalEvent[];
  feeds?: readonly Feed[];
  sources?: Record<string, Observation>;
  /** Other keys of the state file that it sets. */
  update?: Partial<StateFile>;
}

export function emptyState(home: Home): State {
  return { home, entries: [], stateFile: EMPTY_STATE_FILE, feeds: new Map() };
}

/** Reads and checks the state. It writes nothing and needs no lock: the state file is read first and written last. */
export function readState(home: Home): State {
  const traces = [JOURNAL, FILES].some((name) => existsSync(join(home.stateDir, name)));
  const stateFile = readStateFile(home);
  if (!stateFile && traces) throw new DamagedState(home, `${STATE_FILE} is missing`);
  if (!stateFile) return emptyState(home);
  const entries = readJournal(home);
  checkHead(home, entries, stateFile);
  return { home, entries, stateFile, feeds: new Map() };
}

export function checkHead(home: Home, entries: readonly JournalEntry[], { head }: StateFile): void {
  if (!head || entries[head.seq - 1]?.hash === head.hash) return;
  const fault =
    entries.length < head.seq
      ? `${JOURNAL} is missing or shortened: it has ${entries.length} of its ${head.seq} lines`
      : `${JOURNAL}, line ${head.seq}, is not the one that ${STATE_FILE} names`;
  throw new DamagedState(home, fault);
}

/** The state after a decision, in memory alone. */
export function advance(state: State, decision: Decision, now: Time): State {
  const { stateFile } = state;
  const entries = chain(state.entries, decision.events, now);
  const last = entries.at(-1);
  return {
    home: state.home,
    entries,
    stateFile: {
      ...stateFile,
      head: last ? { seq: last.seq, hash: last.hash } : null,
      ...decision.update,
      sources: { ...stateFile.sources, ...decision.sources },
    },
    feeds: new Map([...state.feeds, ...(decision.feeds ?? []).map((feed) => [feed.file, feed] as const)]),
  };
}

export function storedName(file: string): string {
  return `${FILES}/${file}.json`;
}

/** A stored download's bytes, checked against the hash that names them. */
export function readStored(home: Home, file: string): Buffer {
  const bytes = readIfPresent(join(home.stateDir, storedName(file)));
  if (bytes && sha256(bytes) === file) return bytes;
  throw new DamagedState(home, `${storedName(file)} ${bytes ? 'does not match its hash' : 'is missing'}`);
}

export function feedOf(state: State, file: string): Feed {
  const feed = state.feeds.get(file) ?? parseFeed(readStored(state.home, file));
  state.feeds.set(file, feed);
  return feed;
}

/** The prefixes in force for a source, from the newest download that held them. */
export function currentFeed(state: State, source: string): Feed | undefined {
  const snapshot = sourceHistory(state.entries, source).stack.at(-1);
  const latest = state.stateFile.sources[source]?.latest;
  return snapshot && feedOf(state, latest?.digest === snapshot.digest ? latest.file : snapshot.file);
}

/** Every stored file that the state names. */
export function namedFiles({ entries, stateFile }: State): Set<string> {
  return new Set([
    ...entries.filter((entry) => 'file' in entry).map(({ file }) => file),
    ...Object.values(stateFile.sources).flatMap(({ latest }) => latest?.file ?? []),
  ]);
}

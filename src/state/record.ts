import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readIfPresent, removeFile, writeAllAtomic } from '../base/system/files.js';
import { log } from '../base/system/log.js';
import { appendToJournal } from './journal.js';
import { migrate } from './migrate.js';
import { FILES, namedFiles, type State, storedName } from './state.js';
import { EMPTY_STATE_FILE, FORMAT, STATE_FILE, type StateFile, writeStateFile } from './state-file.js';

/** Stores the step from one state to the next, in an order that leaves valid state wherever it is cut short. */
export function record(before: State, after: State): void {
  const { home } = after;
  const kept = namedFiles(before);
  const needed = namedFiles(after);
  if (isDeepStrictEqual(before.stateFile, after.stateFile) && before.entries.length === after.entries.length) return;
  // It comes first, because a journal or stored files without it are taken for damage.
  if (!existsSync(join(home.stateDir, STATE_FILE))) writeStateFile(home, EMPTY_STATE_FILE);

  if (before.stateFile.format !== FORMAT) migrate(home);

  const arrivals = [...after.feeds.values()].filter(({ file }) => needed.has(file) && !kept.has(file));
  const copies = arrivals.map(({ file, bytes }) => ({ path: join(home.stateDir, storedName(file)), content: bytes }));
  writeAllAtomic(copies.filter(({ path, content }) => !readIfPresent(path)?.equals(content)));
  const fresh = after.entries.slice(before.entries.length);
  if (fresh.length > 0) appendToJournal(home, fresh);
  if (!isDeepStrictEqual(before.stateFile, after.stateFile)) writeStateFile(home, after.stateFile);
  if (fresh.length > 0) logHead(after.stateFile.head);
  // A file just superseded stays until the next one comes, for readers who hold no lock.
  if (arrivals.length > 0) prune(home.stateDir, new Set([...kept, ...needed]));
}

let loggedHead: string | undefined;

/** Logs a head once. The system log can then expose a journal that is rewritten from end to end. */
export function logHead(head: StateFile['head']): void {
  if (head && head.hash !== loggedHead)
    log('info', `Journal head: line ${head.seq}, hash ${head.hash}`, { digest: head.hash });
  loggedHead = head?.hash;
}

function prune(stateDir: string, keep: ReadonlySet<string>): void {
  for (const name of readdirSync(join(stateDir, FILES))) {
    const [, file, temporary] = /^\.?([0-9a-f]{64})\.json(\..+)?$/.exec(name) ?? [];
    if (file && (temporary || !keep.has(file))) removeFile(join(stateDir, FILES, name));
  }
}

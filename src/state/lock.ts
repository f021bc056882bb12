import { closeSync, fstatSync, ftruncateSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { UnreadableError } from '../base/errors.js';
import { openOrCreate, removeFile } from '../base/system/files.js';
import { launcher } from '../base/system/run.js';
import { oneLine } from '../base/text.js';
import { minuteOf, systemClock } from '../base/time.js';

export interface LockOptions {
  waitSeconds: number;
  /** Ends the wait early, as on shutdown. */
  signal?: AbortSignal | undefined;
}

/**
 * One writer at a time. The kernel keeps the lock for as long as its holder lives, even stopped, and no longer.
 * Whoever can open a file can lock it, so only the folder's owner may open this one.
 */
export async function withLock<T>(
  stateDir: string,
  name: string,
  options: LockOptions,
  work: () => T | Promise<T>,
): Promise<T> {
  const path = join(stateDir, 'locks', `${name}.lock`);
  const file = openLockFile(path);
  try {
    await acquire(file, path, options);
    // The last holder removes the file, so that a state at rest has none that an auditor cannot copy.
    if (fstatSync(file).ino === statSync(path, { throwIfNoEntry: false })?.ino) return await hold(file, path, work);
  } finally {
    closeSync(file);
  }
  return withLock(stateDir, name, options, work);
}

function openLockFile(path: string): number {
  try {
    return openOrCreate(path, 0o600);
  } catch (error) {
    throw error instanceof UnreadableError
      ? new Error(`${error.message}; run this with sudo, or as the folder's owner`)
      : error;
  }
}

async function hold<T>(file: number, path: string, work: () => T | Promise<T>): Promise<T> {
  const holder = `process ${process.pid} (crawlgate ${process.argv.slice(2).join(' ')})`;
  ignoringFailure(() => {
    ftruncateSync(file);
    writeSync(file, `${holder}, since ${minuteOf(systemClock())}\n`, 0);
  });
  try {
    return await work();
  } finally {
    ignoringFailure(() => removeFile(path));
  }
}

/** On a full or failing disk the lock still holds, and is still freed. */
function ignoringFailure(action: () => void): void {
  try {
    action();
  } catch {}
}

/** Node has no flock(2). flock(1) locks the open file that it is handed, and the lock stays with us when it exits. */
async function acquire(file: number, path: string, { waitSeconds, signal }: LockOptions): Promise<void> {
  const { failed, code, timedOut } = await (await launcher())('flock', ['0'], {
    // execa takes any descriptor, though its types know only the first ten.
    stdio: [file as 0, 'ignore', 'ignore'],
    timeout: waitSeconds * 1000,
    ...(signal && { cancelSignal: signal }),
  });
  if (!failed) return;
  signal?.throwIfAborted();
  if (code === 'ENOENT') throw new Error('flock is not installed, or not in PATH; it comes with util-linux');
  if (!timedOut) throw new Error(`cannot lock ${path}: flock failed`);
  const holder = oneLine(readFileSync(file, 'utf8')) || 'another process';
  throw new Error(
    `${path} is held by ${holder}.\nIt was not freed within ${waitSeconds} s. If that process hangs or is stopped, end it.`,
  );
}

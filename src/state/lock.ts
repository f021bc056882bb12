import { statSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { codeOf, fileError } from '../errors.js';
import { makeFolder } from '../system/files.js';
import { log } from '../system/log.js';

const WAIT_SECONDS = 60;

/** One writer at a time. The holder renews the lock every second, so that of a killed process lapses in five. */
export async function withLock<T>(stateDir: string, name: string, work: () => T | Promise<T>): Promise<T> {
  const path = join(stateDir, name);
  makeFolder(stateDir);
  const release = await acquire(path, performance.now() + WAIT_SECONDS * 1000);
  try {
    return await work();
  } finally {
    // If it cannot be removed, it lapses.
    await release().catch(() => {});
  }
}

async function acquire(path: string, deadline: number): Promise<() => Promise<void>> {
  for (;;) {
    try {
      return await lockfile.lock(path, {
        realpath: false,
        stale: 5000,
        update: 1000,
        onCompromised: () => log('warning', `${path}.lock was taken over while this process held it.`),
      });
    } catch (error) {
      if (codeOf(error) !== 'ELOCKED') throw fileError('write', `${path}.lock`, error);
      if (performance.now() > deadline)
        throw new Error(`another crawlgate has held ${path}.lock for ${WAIT_SECONDS} s`);
      await clearIfDatedAhead(`${path}.lock`);
      await sleep(50 + Math.random() * 100);
    }
  }
}

/** After the clock is set back, a dead process's lock would look fresh until the clock caught up. */
async function clearIfDatedAhead(lock: string): Promise<void> {
  const stats = statSync(lock, { throwIfNoEntry: false });
  if (stats && stats.mtimeMs > Date.now() + 10_000) await rmdir(lock).catch(() => {});
}

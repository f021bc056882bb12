import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Log } from './logs.js';

/** A thread pays for its start once it has this much to read. */
const BYTES_PER_WORKER = 24 * 1024 * 1024;
/** Each costs memory, and more would mostly wait for the disk. */
const MOST_WORKERS = 3;
/** Logs shrink to about a tenth. */
const GZIP_RATIO = 10;

/** About how long the logs are, decompressed. A pipe counts for nothing. */
export function expectedBytes(logs: readonly Log[]): number {
  return logs.reduce((sum, { size = 0, isPlain }) => sum + size * (isPlain ? 1 : GZIP_RATIO), 0);
}

/** Starts the threads that these logs are worth. They keep no process alive until they are given work. */
export function startWorkers(logs: readonly Log[]): Worker[] {
  const shareable = logs.some(({ isPlain }) => isPlain) ? MOST_WORKERS : Math.min(MOST_WORKERS, logs.length - 1);
  const length = Math.min(availableParallelism() - 1, shareable, Math.floor(expectedBytes(logs) / BYTES_PER_WORKER));
  return Array.from({ length }, () => {
    // Nearly all that a scan makes dies young, so a small heap costs no time.
    const worker = new Worker(new URL('scan.worker.cjs', import.meta.url), {
      trackUnmanagedFds: false,
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    worker.unref();
    return worker;
  });
}

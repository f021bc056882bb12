import type { TallyData } from '../tally/tally.js';
import type { ScanRules } from './claims.js';
import type { Reading } from './reading.js';
import type { Task } from './tasks.js';

/** The slots of a job's shared memory. */
export const [NEXT_TASK, KIB_READ] = [0, 1];

/** The work that all threads share. */
export interface Job {
  rules: ScanRules;
  tasks: readonly Task[];
  /** About how long the logs are, decompressed. */
  expectedBytes: number;
  counters: Int32Array;
}

/** What a worker tells the main thread. */
export type WorkerMessage =
  /** It waits for the period at this time: a message, after which the main thread sets `ready`. */
  | { time: number; ready: Int32Array }
  /** What it has counted since its last message, and the tasks that it has finished, by their index. */
  | { tally: TallyData; readings: [index: number, reading: Reading][] };

/** The indexes of the tasks that this thread takes. No two threads take the same one. */
export function* takeTasks({ tasks, counters }: Job): Generator<number> {
  for (
    let index = Atomics.add(counters, NEXT_TASK, 1);
    index < tasks.length;
    index = Atomics.add(counters, NEXT_TASK, 1)
  ) {
    yield index;
  }
}

export function countBytes({ counters }: Job, bytes: number): void {
  Atomics.add(counters, KIB_READ, Math.round(bytes / 1024));
}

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
  /** What it has counted since its last message, and in its last message its readings. */
  | { tally: TallyData; readings?: Readings };

/** The readings of the tasks that a thread has run, by their index. */
export type Readings = Map<number, Reading>;

/** The indexes of the tasks that this thread takes. No two threads take the same one. */
export function* takeTasks({ tasks, counters }: Job): Generator<number> {
  const next = (): number => Atomics.add(counters, NEXT_TASK, 1);
  for (let index = next(); index < tasks.length; index = next()) yield index;
}

export function countBytes({ counters }: Job, bytes: number): void {
  Atomics.add(counters, KIB_READ, Math.round(bytes / 1024));
}

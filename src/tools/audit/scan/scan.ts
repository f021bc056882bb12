import { setImmediate } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import type { Tally } from '../tally/tally.js';
import type { NumberedPeriod, ScanRules } from './claims.js';
import { countBytes, type Job, KIB_READ, takeTasks, type WorkerMessage } from './job.js';
import type { Log } from './logs.js';
import { joinReadings, type Reading } from './reading.js';
import { Scanner } from './scanner.js';
import { runTask, type Task, tasksOf } from './tasks.js';
import { expectedBytes } from './workers.js';

export interface ScanOptions {
  rules: ScanRules;
  workers: readonly Worker[];
  findPeriod: (time: number) => NumberedPeriod;
  /** Told how many bytes all threads have read so far. */
  onProgress: (bytes: number) => void;
}

export interface Scan {
  tally: Tally;
  /** One for each log. */
  readings: Reading[];
}

/** From this many rows on, memory matters more than the garbage collector's time. */
const MANY_ROWS = 100_000;

/** By default V8 lets the heap grow to four times what is in use before it collects. */
function collectGarbageSooner(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=25');
}

/** Reads the logs on this thread and the workers. Each tallies what it reads, and the tallies are merged. */
export async function scanLogs(
  logs: readonly Log[],
  { rules, workers, findPeriod, onProgress }: ScanOptions,
): Promise<Scan> {
  // Only this thread can read standard input, so that is the first task, and is taken before any worker starts.
  const tasks = logs.toSorted((a, b) => a.fd - b.fd).flatMap(tasksOf);
  const job: Job = {
    rules,
    tasks,
    expectedBytes: expectedBytes(logs),
    counters: new Int32Array(new SharedArrayBuffer(8)),
  };
  const ownTasks = takeTasks(job);
  let next = ownTasks.next();
  for (const worker of workers) worker.postMessage(job);

  const scanner = new Scanner(rules, job.expectedBytes, findPeriod);
  const { tally } = scanner.counter;
  const readings: Reading[] = [];
  let [unfinished, failure, wake] = [tasks.length, undefined as unknown, (): void => {}];
  for (const worker of workers) {
    worker.ref();
    worker.on('error', (error) => {
      failure = error;
      wake();
    });
    worker.on('message', (message: WorkerMessage) => {
      try {
        if ('time' in message) return reply(worker, findPeriod(message.time), message.ready);
        tally.merge(message.tally);
        for (const [index, reading] of message.readings) readings[index] = reading;
        unfinished -= message.readings.length;
      } catch (error) {
        failure = error;
      }
      wake();
    });
  }

  try {
    let isLarge = false;
    const onBytes = (bytes: number): void => {
      if (!isLarge && tally.table.size > MANY_ROWS) {
        isLarge = true;
        collectGarbageSooner();
      }
      countBytes(job, bytes);
      onProgress(1024 * Atomics.load(job.counters, KIB_READ));
    };
    for (; !next.done && !failure; next = ownTasks.next()) {
      // The workers' messages, and the progress line, need a turn of the event loop.
      await setImmediate();
      readings[next.value] = await runTask(tasks[next.value] as Task, scanner, onBytes);
      unfinished--;
    }
    while (unfinished > 0 && !failure) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
    if (failure) throw failure;
  } finally {
    for (const worker of workers) worker.removeAllListeners('message').terminate();
  }
  const byLog = new Map(logs.map((log): [Log, Reading[]] => [log, []]));
  for (const [index, { log }] of tasks.entries()) byLog.get(log)?.push(readings[index] as Reading);
  return { tally, readings: [...byLog.values()].map(joinReadings) };
}

function reply(worker: Worker, period: NumberedPeriod, ready: Int32Array): void {
  worker.postMessage(period);
  Atomics.store(ready, 0, 1);
  Atomics.notify(ready, 0);
}

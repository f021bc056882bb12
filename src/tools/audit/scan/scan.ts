import { on } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { Worker } from 'node:worker_threads';
import type { Tally } from '../tally/tally.js';
import type { NumberedPeriod, ScanRules } from './claims.js';
import { countBytes, type Job, KIB_READ, type Readings, takeTasks, type WorkerMessage } from './job.js';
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
  const scanner = new Scanner(rules, job.expectedBytes, findPeriod);
  const { tally } = scanner.counter;
  const onBytes = (bytes: number): void => {
    countBytes(job, bytes);
    onProgress(1024 * Atomics.load(job.counters, KIB_READ));
  };

  async function scanHere(): Promise<Readings> {
    const readings: Readings = new Map();
    for (const index of takeTasks(job)) {
      // The workers' messages, and the progress line, need a turn of the event loop.
      await setImmediate();
      readings.set(index, await runTask(tasks[index] as Task, scanner, onBytes));
    }
    return readings;
  }

  async function scanIn(worker: Worker): Promise<Readings> {
    worker.ref();
    worker.postMessage(job);
    for await (const [message] of on(worker, 'message') as AsyncIterable<[WorkerMessage]>) {
      if ('time' in message) {
        reply(worker, findPeriod(message.time), message.ready);
        continue;
      }
      tally.merge(message.tally);
      if (message.readings) return message.readings;
    }
    throw new Error('a thread has ended early');
  }

  const parts = await Promise.all([scanHere(), ...workers.map(scanIn)]).finally(() => {
    for (const worker of workers) worker.terminate();
  });
  const readings = new Map(parts.flatMap((part) => [...part]));
  const byLog = new Map(logs.map((log): [Log, Reading[]] => [log, []]));
  for (const [index, { log }] of tasks.entries()) byLog.get(log)?.push(readings.get(index) as Reading);
  return { tally, readings: [...byLog.values()].map(joinReadings) };
}

function reply(worker: Worker, period: NumberedPeriod, ready: Int32Array): void {
  worker.postMessage(period);
  Atomics.store(ready, 0, 1);
  Atomics.notify(ready, 0);
}

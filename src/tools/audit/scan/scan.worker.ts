import { type MessagePort, parentPort, receiveMessageOnPort } from 'node:worker_threads';
import { Tally } from '../tally/tally.js';
import type { NumberedPeriod } from './claims.js';
import { countBytes, type Job, type Readings, takeTasks, type WorkerMessage } from './job.js';
import { Scanner } from './scanner.js';
import { runTask, type Task } from './tasks.js';

/** A larger tally is handed over, so that only the main thread holds every client. */
const MOST_ROWS = 20_000;

function send(message: WorkerMessage): void {
  parentPort?.postMessage(message);
}

/** Only the main thread has the history, and it reads no more of it than the logs' times need. */
function askForPeriod(time: number): NumberedPeriod {
  const ready = new Int32Array(new SharedArrayBuffer(4));
  send({ time, ready });
  Atomics.wait(ready, 0, 0);
  return receiveMessageOnPort(parentPort as MessagePort)?.message;
}

parentPort?.once('message', async (job: Job) => {
  const scanner = new Scanner(job.rules, job.expectedBytes, askForPeriod);
  const { counter } = scanner;
  const onBytes = (bytes: number): void => {
    countBytes(job, bytes);
    if (counter.tally.table.size < MOST_ROWS) return;
    send({ tally: counter.tally.data() });
    counter.tally = new Tally();
  };
  const readings: Readings = new Map();
  for (const index of takeTasks(job)) readings.set(index, await runTask(job.tasks[index] as Task, scanner, onBytes));
  send({ tally: counter.tally.data(), readings });
});

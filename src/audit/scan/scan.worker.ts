import { type MessagePort, parentPort } from 'node:worker_threads';
import { type Job, NEXT, scanNext, TALLIED } from './pieces.js';
import { Scanner } from './scanner.js';

parentPort?.once('message', ({ job, port }: { job: Job; port: MessagePort }) => {
  const scanner = new Scanner(job.operators);
  while (Atomics.load(job.cursors, NEXT) < job.pieces.length) {
    const tallied = Atomics.load(job.cursors, TALLIED);
    const scanned = scanNext(job, scanner);
    if (scanned) port.postMessage(scanned, [scanned.batch.numbers.buffer as ArrayBuffer]);
    else Atomics.wait(job.cursors, TALLIED, tallied);
  }
});

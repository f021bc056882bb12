import { createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { fileError, messageOf } from '../../errors.js';
import type { Batch } from './batch.js';
import { type Job, PIECE, type Piece, type Scanned, scanNext, TALLIED } from './pieces.js';
import { Scanner } from './scanner.js';

/** A thread pays for its start once it has this much to read. */
const BYTES_PER_WORKER = 24 * 1024 * 1024;
/** More would outrun the one thread that tallies, and each costs memory. */
const MOST_WORKERS = 3;

export interface Log {
  name: string;
  fd: number;
  /** Its size, if it is a file. */
  size: number | undefined;
  /** A plain file is cut into pieces that threads share. Anything else is a stream, and has none. */
  pieces: Piece[] | undefined;
}

export interface Step {
  log: Log;
  batch: Batch;
  /** How many bytes of the log this was. */
  bytes: number;
  /** Why the log could not be read any further. */
  error?: string | undefined;
}

export interface Logs {
  logs: readonly Log[];
  /** Sets the threads to work at once, and gives what they find in the order of the lines. */
  scan(operators: readonly string[]): AsyncGenerator<Step>;
}

/** Opens every log, so that a wrong name is told at once, and starts the threads, which boot while the rest loads. */
export function openLogs(paths: readonly string[]): Logs {
  const logs = [...new Set(paths)].map(openLog);
  const pieces = logs.flatMap((log) => log.pieces ?? []);
  const bytes = pieces.reduce((sum, { start, end }) => sum + end - start, 0);
  const length = Math.min(availableParallelism() - 1, MOST_WORKERS, Math.floor(bytes / BYTES_PER_WORKER));
  const workers = Array.from({ length }, () => new Worker(new URL('scan.worker.cjs', import.meta.url), WORKER));
  for (const worker of workers) worker.unref();
  return {
    logs,
    scan(operators: readonly string[]): AsyncGenerator<Step> {
      const job = { operators, pieces, cursors: new Int32Array(new SharedArrayBuffer(8)) };
      return steps(logs, operators, share(job, workers));
    },
  };
}

/** Nearly all that a scan makes dies young, so a small heap costs no time. */
const WORKER = { resourceLimits: { maxYoungGenerationSizeMb: 8 } };

function openLog(path: string): Log {
  if (path === '-') return { name: 'standard input', fd: 0, size: undefined, pieces: undefined };
  try {
    const fd = openSync(path, 'r');
    const stats = fstatSync(fd);
    if (stats.isDirectory()) throw new Error('it is a folder; name the logs in it');
    const size = stats.isFile() ? stats.size : undefined;
    const head = Buffer.alloc(2);
    if (size) readSync(fd, head, 0, head.length, 0);
    if (!size || isGzip(head)) return { name: path, fd, size, pieces: undefined };
    const pieces = Array.from({ length: Math.ceil(size / PIECE) }, (_, index) => {
      return { fd, size, start: index * PIECE, end: Math.min(size, (index + 1) * PIECE) };
    });
    return { name: path, fd, size, pieces };
  } catch (error) {
    throw fileError('read', path, error);
  }
}

function isGzip(head: Buffer): boolean {
  // No text starts with this byte, and a pipe may bring it alone.
  return head[0] === 0x1f;
}

async function* steps(
  logs: readonly Log[],
  operators: readonly string[],
  next: () => Promise<Scanned>,
): AsyncGenerator<Step> {
  for (const log of logs) {
    if (!log.pieces) yield* streamed(log, new Scanner(operators));
    for (const { start, end } of log.pieces ?? []) yield { log, bytes: end - start, ...(await next()) };
  }
}

/** Hands the job to the threads. The function gives each piece in turn, and scans too while it waits for one. */
function share(job: Job, workers: readonly Worker[]): () => Promise<Scanned> {
  const done = new Map<number, Scanned>();
  let crash: unknown;
  const ports = workers.map((worker) => {
    const { port1, port2 } = new MessageChannel();
    worker.on('error', (error) => {
      crash = error;
    });
    worker.postMessage({ job, port: port2 }, [port2]);
    return port1;
  });
  let scanner: Scanner | undefined;
  let index = 0;
  return async () => {
    scanner ??= new Scanner(job.operators);
    // DNS answers, and the progress line, need a turn of the event loop.
    await new Promise(setImmediate);
    while (!done.has(index)) {
      if (crash) throw crash;
      const scanned =
        ports.reduce<Scanned | undefined>((found, port) => found ?? receiveMessageOnPort(port)?.message, undefined) ??
        scanNext(job, scanner);
      if (scanned) done.set(scanned.index, scanned);
      else await new Promise((resolve) => setTimeout(resolve, 1));
    }
    const scanned = done.get(index) as Scanned;
    done.delete(index);
    Atomics.store(job.cursors, TALLIED, ++index);
    Atomics.notify(job.cursors, TALLIED);
    return scanned;
  };
}

async function* streamed(log: Log, scanner: Scanner): AsyncGenerator<Step> {
  let [bytes, unsent] = [0, 0];
  const step = (error?: string): Step => {
    const taken = { log, batch: scanner.take(), bytes, error };
    bytes = unsent = 0;
    return taken;
  };
  let error: string | undefined;
  scanner.begin(true);
  try {
    const input = log.fd === 0 ? process.stdin : createReadStream('', { fd: log.fd, highWaterMark: 256 * 1024 });
    for await (const chunk of inflated(input, (count) => (bytes += count))) {
      scanner.blocks.write(chunk);
      unsent += chunk.length;
      if (unsent >= PIECE) yield step();
    }
  } catch (thrown) {
    error = messageOf(thrown);
  }
  scanner.blocks.end();
  yield step(error);
}

/** The stream's bytes, decompressed if they are gzip, which zlib does on a thread of its own. */
async function* inflated(input: AsyncIterable<Buffer>, count: (bytes: number) => void): AsyncGenerator<Buffer> {
  const chunks = input[Symbol.asyncIterator]();
  const first = await chunks.next();
  async function* all(): AsyncGenerator<Buffer> {
    for (let next = first; !next.done; next = await chunks.next()) {
      count(next.value.length);
      yield next.value;
    }
  }
  if (first.done || !isGzip(first.value)) return yield* all();
  const [{ createGunzip }, { pipeline }] = [await import('node:zlib'), await import('node:stream')];
  yield* pipeline(all(), createGunzip({ chunkSize: 1024 * 1024 }), () => {});
}

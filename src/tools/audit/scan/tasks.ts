import { createReadStream, readSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf } from '../../../base/errors.js';
import { shellWord } from '../../../base/text.js';
import { fieldsIn } from '../layout/reader.js';
import { FIELDS_DIRECTIVE } from '../layout/w3c.js';
import { LINE_FEED } from './blocks.js';
import { decompressorOf, type Log } from './logs.js';
import type { Reading } from './reading.js';
import type { Scanner } from './scanner.js';

const CHUNK = 4 * 1024 * 1024;
/** The main thread answers the workers only between chunks, and at the start each waits for its first period. */
const FIRST_CHUNK = 512 * 1024;

/** What one thread reads at a time: a whole stream, or the lines of a plain file that start within a chunk. */
export interface Task {
  log: Log;
  start: number;
  end: number;
  /** The W3C fields that hold at its start. */
  fields?: string | undefined;
  /** Whether later chunks are read in the belief that the log has no `#Fields` line. */
  assumesNoFields?: boolean;
}

export function tasksOf(log: Log): Task[] {
  const size = log.size ?? 0;
  if (!log.isPlain || size <= CHUNK) return [{ log, start: 0, end: size }];
  const directives = findDirectives(log.fd, size);
  const starts = [0];
  for (let start = FIRST_CHUNK; start < size; start += CHUNK) starts.push(start);
  return starts.map((start, index) => ({
    log,
    start,
    end: starts[index + 1] ?? size,
    fields: directives.findLast(({ at }) => at < start)?.fields,
    assumesNoFields: directives.length === 0 && index + 1 < starts.length,
  }));
}

/** The `#Fields` lines of a file that starts as a W3C log. IIS writes a new one whenever its settings change. */
function findDirectives(fd: number, size: number): { at: number; fields: string }[] {
  const [step, overlap] = [256 * 1024, 8192];
  const buffer = Buffer.allocUnsafe(step + 2 * overlap);
  const found: { at: number; fields: string }[] = [];
  for (let from = 0; from < size && (from === 0 || found.length > 0); from += step) {
    const offset = Math.max(0, from - overlap);
    const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, offset));
    let at = bytes.indexOf(FIELDS_DIRECTIVE, from - offset);
    for (; at >= 0 && offset + at < from + step; at = bytes.indexOf(FIELDS_DIRECTIVE, at + 1)) {
      const start = bytes.lastIndexOf(LINE_FEED, at) + 1;
      const fields = fieldsIn(`${bytes.toString('latin1', start, at + overlap).split('\n', 1)[0]}\n`);
      if (fields !== undefined) found.push({ at: offset + start, fields });
    }
  }
  return found;
}

/** `onBytes` is told how much of the log was read, now and then. A failure to read is noted, and not thrown. */
export async function runTask(task: Task, scanner: Scanner, onBytes: (count: number) => void): Promise<Reading> {
  const reading = scanner.begin(task.start, task.fields);
  try {
    if (task.log.isPlain) {
      scanChunk(task, scanner);
      onBytes(task.end - task.start);
    } else {
      for await (const bytes of decompressed(task.log, onBytes)) scanner.blocks.write(bytes);
    }
  } catch (error) {
    reading.error =
      error instanceof UnreadFormat ? error.message : `it could not be read to its end: ${messageOf(error)}`;
  }
  scanner.blocks.end();
  if (reading.hasFields && task.assumesNoFields) {
    const pipe = `cat ${shellWord(task.log.name)} | crawlgate audit`;
    reading.error ??= `its first #Fields line is too far from its start; read it with: ${pipe}`;
  }
  return reading;
}

function scanChunk({ log: { fd, size = 0 }, start, end }: Task, scanner: Scanner): void {
  let at = start === 0 ? 0 : lineStart(fd, start, end);
  const stop = at < end ? lineStart(fd, end, size) : at;
  while (at < stop) {
    const count = scanner.blocks.fill((buffer, offset, most) =>
      readSync(fd, buffer, offset, Math.min(most, stop - at), at),
    );
    if (count === 0) throw new Error('it shrank while it was read');
    at += count;
  }
}

const probe = Buffer.alloc(4096);

/** The first start of a line at or after `from`, or `limit` if there is none before it. */
function lineStart(fd: number, from: number, limit: number): number {
  for (let at = from - 1; at < limit - 1; at += probe.length) {
    const found = probe.subarray(0, readSync(fd, probe, 0, probe.length, at)).indexOf(LINE_FEED);
    if (found >= 0) return Math.min(at + found + 1, limit);
  }
  return limit;
}

class UnreadFormat extends Error {}

/** The stream's bytes, decompressed if they are gzip, which zlib does on a thread of its own. */
async function* decompressed({ fd, name }: Log, onBytes: (count: number) => void): AsyncGenerator<Buffer> {
  // The main thread opened the file, and it stays open until the process ends.
  const input = fd === 0 ? process.stdin : createReadStream('', { fd, autoClose: false, highWaterMark: 256 * 1024 });
  const chunks: AsyncIterator<Buffer> = input[Symbol.asyncIterator]();
  const first = await chunks.next();
  async function* all(): AsyncGenerator<Buffer> {
    for (let next = first; !next.done; next = await chunks.next()) {
      onBytes(next.value.length);
      yield next.value;
    }
  }
  const command = first.done ? undefined : decompressorOf(first.value);
  if (command === undefined) return yield* all();
  if (command.startsWith('gzip')) return yield* pipeline(all(), createGunzip({ chunkSize: 1024 * 1024 }), () => {});
  if (fd === 0) input.destroy();
  const file = fd === 0 ? 'FILE' : shellWord(name);
  throw new UnreadFormat(`it is not UTF-8 text, nor gzip; read it with: ${command} ${file} | crawlgate audit`);
}

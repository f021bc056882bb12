import { readSync } from 'node:fs';
import { messageOf } from '../../errors.js';
import type { Batch } from './batch.js';
import { LINE_FEED } from './blocks.js';
import type { Scanner } from './scanner.js';

export const PIECE = 2 * 1024 * 1024;
/** How many pieces may be scanned ahead of the one being tallied, which bounds the memory. */
const WINDOW = 64;
export const [NEXT, TALLIED] = [0, 1];

/** A stretch of a plain file. It owns the lines that start inside it. */
export interface Piece {
  fd: number;
  start: number;
  end: number;
  /** The file's size when it was opened; what a server appends later is left out. */
  size: number;
}

/** The work that all threads share. */
export interface Job {
  operators: readonly string[];
  pieces: readonly Piece[];
  /** In shared memory: the next piece that nobody has taken, and how many have been tallied. */
  cursors: Int32Array;
}

export interface Scanned {
  index: number;
  batch: Batch;
  /** Why the piece could not be read to its end. */
  error?: string;
}

/** Takes the next free piece and scans it. Gives nothing if none is left, or if the tally has yet to catch up. */
export function scanNext({ pieces, cursors }: Job, scanner: Scanner): Scanned | undefined {
  let index: number;
  do {
    index = Atomics.load(cursors, NEXT);
    if (index >= Math.min(pieces.length, Atomics.load(cursors, TALLIED) + WINDOW)) return undefined;
  } while (Atomics.compareExchange(cursors, NEXT, index, index + 1) !== index);

  let error: string | undefined;
  try {
    scanPiece(pieces[index] as Piece, scanner);
  } catch (thrown) {
    error = messageOf(thrown);
  }
  scanner.blocks.end();
  return { index, batch: scanner.take(), error };
}

function scanPiece({ fd, start, end, size }: Piece, scanner: Scanner): void {
  let at = start === 0 ? 0 : lineStart(fd, start, end);
  const stop = at < end ? lineStart(fd, end, size) : at;
  scanner.begin(start === 0);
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

import { OVERREAD } from './prefilter.js';

/** Small enough to stay in the processor's cache while it is searched. */
const BLOCK = 256 * 1024;
/** Of a longer line only the two ends are kept, which is where the client and the agent stand. */
const LONGEST_LINE = 512 * 1024;
const SHORT_STRING = 16 * 1024;
export const LINE_FEED = 10;

/** Cuts bytes into blocks of whole lines, in one buffer of fixed size. */
export class Blocks {
  /** Each block starts at its first byte. */
  readonly memory = new ArrayBuffer(LONGEST_LINE + BLOCK + OVERREAD);
  readonly #buffer = Buffer.from(this.memory);
  readonly #onBlock: (block: Buffer) => void;
  /** The length of the unfinished line at the buffer's start. */
  #kept = 0;

  constructor(onBlock: (block: Buffer) => void) {
    this.#onBlock = onBlock;
  }

  /** Takes what `read` puts in the buffer, and gives how many bytes that was. */
  fill(read: (buffer: Buffer, offset: number, most: number) => number): number {
    const buffer = this.#buffer;
    const count = read(buffer, this.#kept, BLOCK);
    const end = this.#kept + count;
    const whole = count > 0 ? buffer.lastIndexOf(LINE_FEED, end - 1) + 1 : 0;
    if (whole > 0) {
      this.#onBlock(buffer.subarray(0, whole));
      buffer.copyWithin(0, whole, end);
    }
    this.#kept = end - whole;
    if (this.#kept > LONGEST_LINE) {
      buffer.copyWithin(LONGEST_LINE / 4, this.#kept - LONGEST_LINE / 4, this.#kept);
      this.#kept = LONGEST_LINE / 2;
    }
    return count;
  }

  write(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      at += this.fill((buffer, offset, most) => chunk.copy(buffer, offset, at, at + most));
    }
  }

  /** Ends a last line that has no line feed. */
  end(): void {
    if (this.#kept > 0) this.write(Buffer.of(LINE_FEED));
  }
}

/** The line feeds before `end`. A string is searched faster than a buffer, and a short one is cheap to make. */
export function countLines(block: Buffer, end: number): number {
  let count = 0;
  for (let start = 0; start < end; start += SHORT_STRING) {
    const text = block.toString('latin1', start, Math.min(end, start + SHORT_STRING));
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  }
  return count;
}

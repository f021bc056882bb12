import { OVERREAD } from './prefilter.js';

/** Small enough to stay in the processor's cache, and for its text to be an ordinary, short-lived string. */
const BLOCK = 96 * 1024;
/** Of a longer line only the two ends are kept, which is where the client and the agent stand. */
const LONGEST_LINE = 512 * 1024;
export const LINE_FEED = 10;

/** Cuts bytes into blocks of whole lines, in one buffer of fixed size. A block's text has one character a byte. */
export class Blocks {
  /** Each block starts at its first byte. */
  readonly memory = new ArrayBuffer(LONGEST_LINE + BLOCK + OVERREAD);
  readonly #buffer = Buffer.from(this.memory);
  readonly #onBlock: (block: string) => void;
  /** The length of the unfinished line at the buffer's start. */
  #kept = 0;

  constructor(onBlock: (block: string) => void) {
    this.#onBlock = onBlock;
  }

  /** Takes what `read` puts in the buffer, and gives how many bytes that was. */
  fill(read: (buffer: Buffer, offset: number, most: number) => number): number {
    const buffer = this.#buffer;
    const count = read(buffer, this.#kept, BLOCK);
    const end = this.#kept + count;
    const whole = count > 0 ? buffer.lastIndexOf(LINE_FEED, end - 1) + 1 : 0;
    if (whole > 0) {
      this.#onBlock(buffer.toString('latin1', 0, whole));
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

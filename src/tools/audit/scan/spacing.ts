/** Of this many bytes of logs, every line is sampled. Of more, a share that comes to about as much. */
const SAMPLED_BYTES = 2_500_000;
const USUAL_LINE = 250;
/** The fractional parts of its multiples spread evenly between 0 and 1, and never repeat. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** How many bytes lie between sampled lines. The gaps vary, so that no rhythm in a log can hide a peer. */
export class Spacing {
  readonly #expectedBytes: number;
  #turn = 0;

  constructor(expectedBytes: number) {
    this.#expectedBytes = expectedBytes;
  }

  /** The mean gap at this byte of a log. It grows once the log proves longer than was expected. */
  meanAt(at: number): number {
    const linesPerSample = Math.max(this.#expectedBytes, at, SAMPLED_BYTES) / SAMPLED_BYTES;
    return USUAL_LINE * (linesPerSample - 1);
  }

  /** The gap before the first sample of a chunk. It and the next ones depend only on where the chunk starts. */
  first(start: number): number {
    this.#turn = start;
    return start === 0 ? 0 : this.next(this.meanAt(start) / 2);
  }

  /** Anything from nothing to twice the mean. */
  next(mean: number): number {
    const fraction = (++this.#turn * GOLDEN_RATIO) % 1;
    return Math.floor(2 * mean * fraction);
  }
}

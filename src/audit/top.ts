import { detached } from './scan/batch.js';

const SIZE = 5;

/**
 * The five most frequent of an endless run of texts, in fixed space (Misra and Gries). Any text that makes up more
 * than a sixth of the run is among them.
 */
export class Top {
  // Exact sizes: there is one of these for each fake, and an array that is pushed to reserves seventeen places.
  #texts: string[] = [];
  #weights: number[] = [];

  add(text: string): void {
    const weights = this.#weights;
    const known = this.#texts.indexOf(text);
    if (known >= 0) {
      weights[known] = (weights[known] as number) + 1;
    } else if (weights.length < SIZE) {
      this.#texts = this.#texts.concat(detached(text));
      this.#weights = weights.concat(1);
    } else if (weights.includes(0)) {
      const free = weights.indexOf(0);
      this.#texts[free] = detached(text);
      weights[free] = 1;
    } else {
      for (let index = 0; index < SIZE; index++) weights[index] = (weights[index] as number) - 1;
    }
  }

  list(): string[] {
    const weightOf = (text: string): number => this.#weights[this.#texts.indexOf(text)] as number;
    return this.#texts.toSorted((a, b) => weightOf(b) - weightOf(a));
  }
}

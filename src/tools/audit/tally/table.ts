import { addText, addTop, type Top } from './top.js';

/** The numbers of a row. */
export const [CLIENT, KIND, REQUESTS, FIRST, LAST] = [0, 1, 2, 3, 4];
const WIDTH = 5;

/** What of a table passes between threads. */
export interface Rows {
  size: number;
  numbers: Float64Array;
  agents: Top[];
  paths: Top[];
}

export function cell({ numbers }: Rows, row: number, column: number): number {
  return numbers[row * WIDTH + column] as number;
}

/**
 * Requests summed by two numbers, a client and a kind. It is a hash table in typed arrays, since a million rows as
 * objects in a Map take several times the memory, and the collector's time.
 */
export class Table implements Rows {
  size = 0;
  numbers: Float64Array;
  agents: Top[] = [];
  paths: Top[] = [];
  /** Each row's number plus one, at its hash or in the next free slot. At most half are in use. */
  #slots: Int32Array;

  /** Room for the expected rows saves the copies that growth leaves behind. */
  constructor(expectedRows = 1000) {
    const capacity = 2 ** Math.ceil(Math.log2(expectedRows + 1));
    this.numbers = new Float64Array(capacity * WIDTH);
    this.#slots = new Int32Array(capacity * 2);
  }

  /** The number of the row with this key, which is added if it is new. */
  rowOf(client: number, kind: number): number {
    const slot = this.#slotOf(client, kind);
    const found = this.#slots[slot] as number;
    if (found > 0) return found - 1;
    const at = this.size * WIDTH;
    this.numbers[at + CLIENT] = client;
    this.numbers[at + KIND] = kind;
    this.numbers[at + FIRST] = Infinity;
    this.numbers[at + LAST] = -Infinity;
    this.agents.push(undefined);
    this.paths.push(undefined);
    this.#slots[slot] = ++this.size;
    if (this.size * WIDTH === this.numbers.length) this.#grow();
    return this.size - 1;
  }

  /** Call it before `count`, once for each request. */
  describe(row: number, agent: string, path: string): void {
    const before = cell(this, row, REQUESTS);
    this.agents[row] = addText(this.agents[row], before, agent, 1);
    this.paths[row] = addText(this.paths[row], before, path, 1);
  }

  /** A time that is NaN changes nothing. */
  count(row: number, requests: number, first: number, last: number): void {
    const [numbers, at] = [this.numbers, row * WIDTH];
    numbers[at + REQUESTS] = (numbers[at + REQUESTS] as number) + requests;
    if (first < (numbers[at + FIRST] as number)) numbers[at + FIRST] = first;
    if (last > (numbers[at + LAST] as number)) numbers[at + LAST] = last;
  }

  /** Adds a row of another table to the row with this key, and gives that row's number. */
  add(client: number, kind: number, other: Rows, otherRow: number): number {
    const row = this.rowOf(client, kind);
    const [before, requests] = [cell(this, row, REQUESTS), cell(other, otherRow, REQUESTS)];
    this.agents[row] = addTop(this.agents[row], before, other.agents[otherRow], requests);
    this.paths[row] = addTop(this.paths[row], before, other.paths[otherRow], requests);
    this.count(row, requests, cell(other, otherRow, FIRST), cell(other, otherRow, LAST));
    return row;
  }

  #slotOf(client: number, kind: number): number {
    const [slots, numbers] = [this.#slots, this.numbers];
    const mixed = Math.imul(client ^ Math.imul(kind ^ (kind / 2 ** 32), 0x85ebca6b), 0x9e3779b1);
    for (let slot = mixed >>> (Math.clz32(slots.length) + 1); ; slot = (slot + 1) & (slots.length - 1)) {
      const at = ((slots[slot] as number) - 1) * WIDTH;
      if (at < 0 || (numbers[at + CLIENT] === client && numbers[at + KIND] === kind)) return slot;
    }
  }

  #grow(): void {
    const numbers = new Float64Array(this.numbers.length * 2);
    numbers.set(this.numbers);
    this.numbers = numbers;
    this.#slots = new Int32Array(this.#slots.length * 2);
    for (let row = 0; row < this.size; row++) {
      this.#slots[this.#slotOf(cell(this, row, CLIENT), cell(this, row, KIND))] = row + 1;
    }
  }
}

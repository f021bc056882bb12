import type { Address } from '../../../base/ip/address.js';
import { keyOf } from '../../../verdict/client.js';
import type { Sample } from './peers.js';
import { type Client, detached } from './sender.js';
import { CLIENT, cell, KIND, type Rows, Table } from './table.js';

/** The ids below this are IPv4 addresses. The rest number the other clients. */
const IPV4_IDS = 2 ** 32;
/** Enough for most logs, so that a scan seldom stops to grow its table. */
const EXPECTED_ROWS = 30_000;

/** What of a tally passes between threads. */
export interface TallyData {
  rows: Rows;
  others: (Address | string)[];
  hours: number[];
  sample: Sample[];
}

/** The claims that one thread has read, by client and kind. Nothing in it is judged yet. */
export class Tally {
  readonly table = new Table(EXPECTED_ROWS);
  readonly sample: Sample[] = [];
  readonly #others: (Address | string)[] = [];
  readonly #ids = new Map<Address | string, number>();
  /** Triples of a row, an hour since 1970, and the row's requests in that hour. */
  readonly hours: number[] = [];
  /** For each row, where its latest triple starts. */
  readonly #latestHour: number[] = [];

  idOf(client: Client): number {
    if (typeof client === 'number') return client;
    const known = this.#ids.get(typeof client === 'string' ? client : keyOf(client));
    if (known !== undefined) return known;
    const kept = typeof client === 'string' ? detached(client) : client;
    const id = IPV4_IDS + this.#others.push(kept) - 1;
    this.#ids.set(typeof kept === 'string' ? kept : keyOf(kept), id);
    return id;
  }

  clientOf(id: number): Address | string {
    return id < IPV4_IDS ? BigInt(id) : (this.#others[id - IPV4_IDS] as Address | string);
  }

  /** IPv4, then IPv6, then names, each in its own order. */
  compareIds(a: number, b: number): number {
    if (a < IPV4_IDS || b < IPV4_IDS) return a - b;
    const [x, y] = [this.clientOf(a), this.clientOf(b)];
    if (typeof x !== typeof y) return typeof x === 'string' ? 1 : -1;
    return Number(x > y) - Number(x < y);
  }

  countHour(row: number, hour: number, requests: number): void {
    while (this.#latestHour.length <= row) this.#latestHour.push(-1);
    const at = this.#latestHour[row] as number;
    if (at >= 0 && this.hours[at + 1] === hour) this.hours[at + 2] = (this.hours[at + 2] as number) + requests;
    else this.#latestHour[row] = this.hours.push(row, hour, requests) - 3;
  }

  data(): TallyData {
    const { size, numbers, agents, paths } = this.table;
    return { rows: { size, numbers, agents, paths }, others: this.#others, hours: this.hours, sample: this.sample };
  }

  /** Adds another thread's tally. */
  merge({ rows, others, hours, sample }: TallyData): void {
    // Each row's agent has arrived as a copy of its own.
    const headers = new Map<string, string>();
    const merged = rows.agents.map((agent, row) => {
      if (typeof agent === 'string') rows.agents[row] = entry(headers, agent, () => agent);
      const id = cell(rows, row, CLIENT);
      const ownId = id < IPV4_IDS ? id : this.idOf(others[id - IPV4_IDS] as Address | string);
      return this.table.add(ownId, cell(rows, row, KIND), rows, row);
    });
    eachTriple(hours, (row, hour, requests) => this.countHour(merged[row] as number, hour, requests));
    for (const each of sample) this.sample.push(each);
  }
}

export function eachTriple(numbers: readonly number[], visit: (a: number, b: number, c: number) => void): void {
  for (let at = 0; at < numbers.length; at += 3) {
    visit(numbers[at] as number, numbers[at + 1] as number, numbers[at + 2] as number);
  }
}

export function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make();
  map.set(key, made);
  return made;
}

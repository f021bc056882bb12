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
  hours: Tally['hours'];
  sample: Sample[];
}

/** The claims that one thread has read, by client and kind. Nothing in it is judged yet. */
export class Tally {
  readonly table = new Table(EXPECTED_ROWS);
  readonly sample: Sample[] = [];
  /** By the hour since 1970, each row's requests. */
  readonly hours = new Map<number, Map<number, number>>();
  readonly #others: (Address | string)[] = [];
  readonly #ids = new Map<Address | string, number>();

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
    const rows = entry(this.hours, hour, () => new Map());
    rows.set(row, (rows.get(row) ?? 0) + requests);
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
    for (const [hour, counts] of hours) {
      for (const [row, requests] of counts) this.countHour(merged[row] as number, hour, requests);
    }
    for (const each of sample) this.sample.push(each);
  }
}

export function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const known = map.get(key);
  if (known !== undefined) return known;
  const made = make();
  map.set(key, made);
  return made;
}

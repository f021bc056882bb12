import { type Agent, findAgent } from '../../sources/agents.js';
import type { Request } from './formats.js';

export const SHOWN_UNPARSED = 5;
const LONGEST = { agent: 400, path: 200, forwarded: 2000, line: 300 };
/** The numbers kept for each claim: time, status, agent, and the lengths of its three texts. */
const WIDTH = 6;

/** What the first lines of a log, or of a piece of one, look like. */
export interface Sample {
  readable: boolean;
  hasAgent: boolean;
  /** The first line in no known format. */
  misfit?: string;
  /** Of requests that claim no crawler. */
  hops: { peer: string; forwarded: string }[];
}

/** What a scan found in a run of lines, packed so that it passes cheaply between threads. */
export interface Batch {
  lines: number;
  unparsed: number;
  /** The first unparsed lines, numbered within the batch. */
  examples: { line: number; text: string }[];
  sample: Sample;
  /** Each distinct header, with the token that it claims. */
  agents: [header: string, token: string][];
  numbers: Float64Array;
  /** Each claim's client, path and forwarded addresses, end to end. */
  text: string;
}

/** A request that claims a crawler. */
export interface Hit extends Request {
  claim: Agent;
}

/** A copy that does not keep alive the long string from which it was sliced. */
export function detached(text: string): string {
  return ` ${text}`.slice(1);
}

function emptyBatch(): Batch {
  const sample = { readable: false, hasAgent: false, hops: [] };
  return { lines: 0, unparsed: 0, examples: [], sample, agents: [], numbers: new Float64Array(), text: '' };
}

export class BatchWriter {
  batch = emptyBatch();
  readonly claims: (header: string) => Agent | undefined;
  /** Each header's index in the batch, or -1 if it claims nothing. */
  #indexes = new Map<string, number>();
  #numbers: number[] = [];
  #texts: string[] = [];
  #blocks: string[] = [];

  constructor(claims: (header: string) => Agent | undefined) {
    this.claims = claims;
  }

  add({ client, agent, time, status, path, forwarded }: Request): void {
    const index = this.#indexes.get(agent) ?? this.#learn(detached(agent));
    if (index < 0) return;
    // The hops that count are on the right. The cut one is spoilt, lest it be read as another address.
    const hops = forwarded.length > LONGEST.forwarded ? `?${forwarded.slice(-LONGEST.forwarded)}` : forwarded;
    const target = path.slice(0, LONGEST.path);
    this.#numbers.push(time, status, index, client.length, target.length, hops.length);
    this.#texts.push(client, target, hops);
  }

  addUnparsed(text: string): void {
    const { batch } = this;
    if (batch.unparsed++ < SHOWN_UNPARSED)
      batch.examples.push({ line: batch.lines, text: text.slice(0, LONGEST.line) });
  }

  /** Joining copies the slices, so that the block they came from can be freed. */
  endBlock(): void {
    this.#blocks.push(this.#texts.join(''));
    this.#texts = [];
  }

  take(): Batch {
    const batch = { ...this.batch, numbers: new Float64Array(this.#numbers), text: this.#blocks.join('') };
    this.batch = emptyBatch();
    this.#indexes = new Map();
    this.#numbers = [];
    this.#blocks = [];
    return batch;
  }

  #learn(header: string): number {
    const claim = this.claims(header);
    const index = claim ? this.batch.agents.push([detached(header.slice(0, LONGEST.agent)), claim.token]) - 1 : -1;
    this.#indexes.set(header, index);
    return index;
  }
}

export function eachHit({ agents, numbers, text }: Batch, visit: (hit: Hit) => void): void {
  const claims = agents.map(([, token]) => findAgent(token) as Agent);
  for (let at = 0, start = 0; at < numbers.length; at += WIDTH) {
    const index = numbers[at + 2] as number;
    const path = start + (numbers[at + 3] as number);
    const forwarded = path + (numbers[at + 4] as number);
    const end = forwarded + (numbers[at + 5] as number);
    visit({
      client: text.slice(start, path),
      agent: agents[index]?.[0] as string,
      time: numbers[at] as number,
      status: numbers[at + 1] as number,
      path: text.slice(path, forwarded),
      forwarded: text.slice(forwarded, end),
      claim: claims[index] as Agent,
    });
    start = end;
  }
}

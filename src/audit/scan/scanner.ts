import { isIP } from 'node:net';
import { AGENTS } from '../../sources/agents.js';
import { claimOf } from '../../verdict/claim.js';
import { parseClient } from '../../verdict/client.js';
import { type Batch, BatchWriter } from './batch.js';
import { Blocks } from './blocks.js';
import { parseLine, type Request } from './formats.js';
import { type Sieve, tokenSieve } from './prefilter.js';

/** How many lines at the start of a log are read whether or not they claim anything, to learn what kind it is. */
const SAMPLE = 200;

/** Finds the requests that claim a crawler. It parses only the lines that hold a token, and a sample of the rest. */
export class Scanner {
  readonly blocks = new Blocks((text, bytes) => this.#scan(text, bytes));
  readonly #sieve: Sieve;
  #out: BatchWriter;
  #toSample = 0;
  #sawAgent = false;

  constructor(operators: readonly string[]) {
    const agents = AGENTS.filter(({ operator }) => operators.includes(operator));
    this.#sieve = tokenSieve(agents);
    this.#out = new BatchWriter(claimOf);
  }

  /** Starts on a log, or on a later piece of one. */
  begin(atStart: boolean): void {
    this.#toSample = atStart ? SAMPLE : 0;
    this.#sawAgent = false;
  }

  /** What was found since the last call. */
  take(): Batch {
    return this.#out.take();
  }

  #scan(text: string, bytes: DataView): void {
    const out = this.#out;
    let token = this.#sieve(text, bytes, 0);
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf('\n', start);
      out.batch.lines++;
      if (this.#toSample > 0 || !this.#sawAgent) this.#sample(text, start, end);
      if (token < 0 || token > end) continue;
      const request = read(text, start, end);
      if (request) out.add(request);
      else out.addUnparsed(text.slice(start, end));
      token = this.#sieve(text, bytes, end + 1);
    }
    out.endBlock();
  }

  #sample(text: string, start: number, end: number): void {
    const { sample } = this.#out.batch;
    const request = read(text, start, end);
    // A URL or an address in the agent's place shows a format with other fields.
    if (!request || /^https?:\S*$/.test(request.agent) || isIP(request.agent.split(',')[0] ?? '')) {
      if (text.slice(start, end).trim()) sample.misfit ??= text.slice(start, Math.min(end, start + 400));
      return;
    }
    sample.readable = true;
    if (request.agent.length > 1) this.#sawAgent = sample.hasAgent = true;
    if (this.#toSample-- > 0 && !this.#out.claims(request.agent)) {
      sample.hops.push({ peer: request.client, forwarded: request.forwarded });
    }
  }
}

function read(text: string, start: number, end: number): Request | undefined {
  const request = parseLine(text, start, end);
  return request && (isIP(request.client) || parseClient(request.client) !== undefined) ? request : undefined;
}

import { hidesClaim, looksCutOff } from '../layout/doubt.js';
import type { Layout, Request } from '../layout/layout.js';
import { fieldsIn, LineReader } from '../layout/reader.js';
import { detached, senderOf, visitorsOf } from '../tally/sender.js';
import { Blocks } from './blocks.js';
import { ClaimCounter, type NumberedPeriod, type ScanRules } from './claims.js';
import { type TokenFinder, tokenFinder, tokenPattern } from './prefilter.js';
import { Reading, SHOWN_UNPARSED } from './reading.js';
import { Spacing } from './spacing.js';

/** How many lines at the start of a log are searched for one with an agent. */
const PROBED_LINES = 2000;
const LONGEST_EXAMPLE = 400;
/** A URL, a host name, a number or an address in the agent's place shows a format with other fields. */
const NO_AGENT = /^(?:[\w-]+:\/\/\S*|[\w.-]+\.[a-z]{2,}(?::\d+)?|[\d.]{2,15}(?:,.*)?|[\da-f]*:[\da-f]*:[\da-f:]*)$/;
/** A blank line, a comment, or a bracket of a JSON array. */
const NO_REQUEST = /^(?:\xef\xbb\xbf)?\s*(?:#|[[\]]?\s*$)/;

/** Reads the lines that hold a crawler's token, and a sample of all lines. */
export class Scanner {
  readonly blocks = new Blocks((block) => this.#scanBlock(block));
  readonly counter: ClaimCounter;
  readonly #reader: LineReader;
  readonly #rules: ScanRules;
  readonly #spacing: Spacing;
  readonly #anyToken: RegExp;
  #findToken: TokenFinder | undefined;
  #reading = new Reading();
  /** Where in the log the block starts. */
  #blockAt = 0;
  #toProbe = 0;
  /** Where in the block the next sample is due. */
  #sampleAt = 0;
  #layout: Layout | undefined;

  constructor(rules: ScanRules, expectedBytes: number, findPeriod: (time: number) => NumberedPeriod) {
    this.#rules = rules;
    this.#anyToken = tokenPattern(rules.agents);
    this.#spacing = new Spacing(expectedBytes);
    this.counter = new ClaimCounter(rules, findPeriod);
    this.#reader = new LineReader(rules.format, this.counter.claimOf);
  }

  /**
   * Starts at this byte of a log, where these W3C fields hold. Gives the reading that it fills. The sample depends on
   * nothing that came before, so it is the same whichever thread takes the chunk.
   */
  begin(start: number, fields?: string): Reading {
    this.#blockAt = start;
    this.#toProbe = start === 0 ? PROBED_LINES : 0;
    this.#sampleAt = this.#spacing.first(start);
    this.#layout = undefined;
    this.#reader.setFields(fields);
    this.#reading = new Reading();
    return this.#reading;
  }

  #scanBlock(block: string): void {
    this.#findToken ??= tokenFinder(this.blocks.memory, block, this.#rules.agents);
    for (let token = this.#findToken(0, block.length); token >= 0; ) {
      const start = block.lastIndexOf('\n', token) + 1;
      const end = block.indexOf('\n', token) + 1;
      const line = block.slice(start, end);
      if (!this.#readClaim(line)) this.#readOther(line, block, end);
      token = this.#findToken(end, block.length);
    }
    this.#sampleUntil(block, block.length);
    this.#sampleAt -= block.length;
    this.#blockAt += block.length;
    this.#reading.lines += countLines(block, block.length);
  }

  /** Counts the line's claim, if it has one. Tells whether the line could be read. */
  #readClaim(line: string): boolean {
    const request = this.#reader.read(line);
    if (!request) return false;
    if (request.layout.repeats?.test(request.line)) return true;
    const claim = this.counter.claimIn(request);
    if (!claim) return !hidesClaim(request, this.counter.claimOf);
    const sender = senderOf(request, this.#rules.proxies);
    if (!sender) return false;
    if (request.layout !== this.#layout) this.#noteLayout(request.layout);
    this.counter.count(request, claim, sender, this.#reading);
    return true;
  }

  /** A line that no layout reads, which ends at `end` of the block, may be a W3C `#Fields` line. */
  #readOther(line: string, block: string, end: number): void {
    const [reading, fields] = [this.#reading, fieldsIn(line)];
    if (fields !== undefined) {
      this.#sampleUntil(block, end);
      this.#reader.setFields(fields);
      reading.hasFields = true;
    } else if (this.#anyToken.test(line)) {
      reading.unparsed++;
      if (reading.unparsed > SHOWN_UNPARSED) return;
      reading.examples.push({ line: reading.lines + countLines(block, end), text: excerpt(line) });
    }
  }

  /** Samples the lines that are due before `limit`. */
  #sampleUntil(block: string, limit: number): void {
    while (this.#sampleAt < limit) {
      const start = this.#sampleAt === 0 ? 0 : block.indexOf('\n', this.#sampleAt - 1) + 1;
      const end = start < limit ? block.indexOf('\n', start) + 1 : start;
      const meanGap = start < end ? this.#sample(block.slice(start, end), this.#blockAt + end) : 0;
      this.#sampleAt = meanGap > 0 ? end + this.#spacing.next(meanGap) : end;
    }
  }

  /** Learns which peers bring ordinary requests, from the line that ends at this byte. Gives the mean gap to the next. */
  #sample(line: string, at: number): number {
    const request = this.#reader.read(line);
    const sender = request && senderOf(request, this.#rules.proxies);
    if (request?.layout.repeats?.test(request.line)) {
      this.#reading.misfit ??= excerpt(line);
    } else if (request && sender) {
      this.#noteReadable(request, line);
    } else if (!NO_REQUEST.test(excerpt(line))) {
      this.#reading.unreadable++;
      this.#reading.misfit ??= excerpt(line);
    }

    const gap = this.#spacing.meanAt(at);
    // A line that is read only in the search for an agent stays out of the sample, which keeps that bounded.
    if (this.#toProbe > 0 && gap > 0) {
      this.#toProbe--;
      return 0;
    }
    if (request && sender && !sender.doubt && !this.counter.claimOf(request.layout.decodeAgent(request.agent))) {
      const { client } = sender;
      const [agent, visitor] = [detached(request.agent.slice(0, LONGEST_EXAMPLE)), visitorsOf(request, client)[0]];
      this.counter.tally.sample.push({ peer: BigInt(client), agent, weight: 1 + gap / line.length, visitor });
    }
    return gap;
  }

  /** Learns what kind of log this is. */
  #noteReadable({ agent, client, layout }: Request, line: string): void {
    const reading = this.#reading;
    const isMisplaced = NO_AGENT.test(agent);
    reading.readable++;
    if (layout !== this.#layout) this.#noteLayout(layout);
    if (isMisplaced) reading.misplaced++;
    if (isMisplaced || agent.length < 2) {
      reading.agentless ??= excerpt(line);
      return;
    }
    reading.withAgent++;
    this.#toProbe = 0;
    if (layout.name === 'envoy' && client === '-') reading.withoutHeader++;
    if (layout.name === 'haproxy') this.#noteCapture(layout.decodeAgent(agent));
  }

  #noteCapture(agent: string): void {
    const reading = this.#reading;
    reading.longestCapture = Math.max(reading.longestCapture, agent.length);
    if (agent.length > reading.longestCutOff && looksCutOff(agent)) reading.longestCutOff = agent.length;
  }

  #noteLayout(layout: Layout): void {
    const { wrapper } = this.#reader;
    const name = wrapper ? `${layout.name} in ${wrapper}` : layout.name;
    if (!this.#reading.layouts.includes(name)) this.#reading.layouts.push(name);
    this.#layout = layout;
  }
}

/** The line feeds before `end`. */
function countLines(block: string, end: number): number {
  let count = 0;
  for (let at = block.indexOf('\n'); at >= 0 && at < end; at = block.indexOf('\n', at + 1)) count++;
  return count;
}

function excerpt(line: string): string {
  return detached(line.slice(0, Math.min(line.length - 1, LONGEST_EXAMPLE)));
}

import { claimOf } from '../../../verdict/claim.js';
import { hidesClaim, looksCutOff } from '../layout/doubt.js';
import type { Layout } from '../layout/layout.js';
import { fieldsIn, LineReader } from '../layout/reader.js';
import { detached, senderOf } from '../tally/sender.js';
import { Blocks, countLines, LINE_FEED } from './blocks.js';
import { ClaimCounter, type NumberedPeriod, type ScanRules } from './claims.js';
import { holdsToken, type TokenFinder, tokenFinder } from './prefilter.js';
import { Reading, SHOWN_UNPARSED } from './reading.js';

/** Of this many bytes of logs, every line is sampled. Of more, a share that comes to about as much. */
const SAMPLED_BYTES = 2_500_000;
/** How many lines at the start of a log are searched for one with an agent. */
const PROBED_LINES = 2000;
const USUAL_LINE = 250;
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
  readonly #expectedBytes: number;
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
    this.#expectedBytes = expectedBytes;
    this.#reader = new LineReader(rules.format);
    this.counter = new ClaimCounter(rules, findPeriod);
  }

  /**
   * Starts at this byte of a log, where these W3C fields hold. Gives the reading that it fills. The sample depends on
   * nothing that came before, so it is the same whichever thread takes the chunk.
   */
  begin(start: number, fields?: string): Reading {
    this.#blockAt = start;
    this.#toProbe = start === 0 ? PROBED_LINES : 0;
    this.#sampleAt = Math.floor(this.#gapAt(start) * ((start * 0.414214) % 1));
    this.#layout = undefined;
    this.#reader.setFields(fields);
    this.#reading = new Reading();
    return this.#reading;
  }

  #scanBlock(block: Buffer): void {
    this.#findToken ??= tokenFinder(this.blocks.memory);
    for (let token = this.#findToken(0, block.length); token >= 0; ) {
      const start = block.lastIndexOf(LINE_FEED, token) + 1;
      const end = block.indexOf(LINE_FEED, token) + 1;
      const line = block.toString('latin1', start, end);
      if (!this.#readClaim(line)) this.#readOther(line, block, end);
      token = this.#findToken(end, block.length);
    }
    this.#sampleUntil(block, block.length);
    this.#sampleAt -= block.length;
    this.#blockAt += block.length;
    // Counting takes a fifth of a scan, and a list of fakes needs to know only whether there were any lines.
    this.#reading.lines += this.#rules.details ? countLines(block, block.length) : 1;
  }

  /** Counts the line's claim, if it has one. Tells whether the line could be read. */
  #readClaim(line: string): boolean {
    const request = this.#reader.read(line);
    if (!request) return false;
    const claim = this.counter.claimIn(request);
    if (!claim) return !hidesClaim(request);
    const sender = senderOf(request, this.#rules.proxies);
    if (!sender) return false;
    if (request.layout !== this.#layout) this.#noteLayout(request.layout);
    this.counter.count(request, claim, sender, this.#reading);
    return true;
  }

  /** A line that no layout reads, which ends at `end` of the block, may be a W3C `#Fields` line. */
  #readOther(line: string, block: Buffer, end: number): void {
    const [reading, fields] = [this.#reading, fieldsIn(line)];
    if (fields !== undefined) {
      this.#sampleUntil(block, end);
      this.#reader.setFields(fields);
      reading.hasFields = true;
    } else if (holdsToken(line) && reading.unparsed++ < SHOWN_UNPARSED) {
      reading.examples.push({ line: reading.lines + countLines(block, end), text: excerpt(line) });
    }
  }

  /** Samples the lines that are due before `limit`. */
  #sampleUntil(block: Buffer, limit: number): void {
    while (this.#sampleAt < limit) {
      const start = this.#sampleAt === 0 ? 0 : block.indexOf(LINE_FEED, this.#sampleAt - 1) + 1;
      const end = start < limit ? block.indexOf(LINE_FEED, start) + 1 : start;
      const at = this.#blockAt + end;
      const gap = start < end ? this.#sample(block.toString('latin1', start, end), at) : 0;
      // The gaps vary, so that no rhythm in the log can hide a peer.
      this.#sampleAt = end + Math.floor(2 * gap * ((this.#reading.readable * 0.618034 + at * 0.414214) % 1));
    }
  }

  /** The mean gap between samples at this byte of a log. It grows once the log proves longer than was expected. */
  #gapAt(at: number): number {
    return USUAL_LINE * (Math.max(this.#expectedBytes, at, SAMPLED_BYTES) / SAMPLED_BYTES - 1);
  }

  /** Learns what kind of log this is, and which peers bring ordinary requests. Gives the mean gap to the next sample. */
  #sample(line: string, at: number): number {
    const reading = this.#reading;
    const request = this.#reader.read(line);
    const sender = request && senderOf(request, this.#rules.proxies);
    const isMisplaced = NO_AGENT.test(request?.agent ?? '');
    if (request && sender) {
      reading.readable++;
      if (request.layout !== this.#layout) this.#noteLayout(request.layout);
      if (isMisplaced) reading.misplaced++;
      if (isMisplaced || request.agent.length < 2) {
        reading.agentless ??= excerpt(line);
      } else {
        reading.withAgent++;
        this.#toProbe = 0;
        if (request.layout.name === 'haproxy') this.#noteCapture(request.layout.decodeAgent(request.agent));
      }
    } else if (!NO_REQUEST.test(excerpt(line))) {
      reading.unreadable++;
      reading.misfit ??= excerpt(line);
    }

    const gap = this.#gapAt(at);
    // A line that is read only in the search for an agent stays out of the sample, which keeps that bounded.
    if (this.#toProbe-- > 0 && gap > 0) return 0;
    if (request && sender && !sender.doubt && !claimOf(request.layout.decodeAgent(request.agent))) {
      this.counter.tally.sample.add(BigInt(sender.client), request.agent, 1 + gap / line.length);
    }
    return gap;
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

function excerpt(line: string): string {
  return detached(line.slice(0, Math.min(line.length - 1, LONGEST_EXAMPLE)));
}

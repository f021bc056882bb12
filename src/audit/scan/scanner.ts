import { claimOf } from '../../verdict/claim.js';
import type { Layout, Request } from '../layout/layout.js';
import { fieldsIn, LineReader } from '../layout/reader.js';
import { FIELDS_DIRECTIVE } from '../layout/w3c.js';
import { detached, senderOf } from '../tally/sender.js';
import { Blocks } from './blocks.js';
import { ClaimCounter, type NumberedPeriod, type ScanRules } from './claims.js';
import { tokenFinder } from './prefilter.js';
import { emptyReading, type Reading, SHOWN_UNPARSED } from './reading.js';

/** Of this many bytes of logs, every line is sampled. Of more, a share that comes to about as much. */
const SAMPLED_BYTES = 2_500_000;
/** How many lines at the start of a log are searched for one with an agent. */
const PROBED_LINES = 2000;
const LONGEST_EXAMPLE = 400;
/** A URL or an address in the agent's place shows a format with other fields. */
const NO_AGENT = /^(?:[\w-]+:\/\/\S*|[\d.]{7,15}(?:,.*)?|[\da-f]*:[\da-f]*:[\da-f:]*)$/;

/** Reads the lines that hold a crawler's token, and a sample of all lines. */
export class Scanner {
  readonly blocks = new Blocks((text, bytes) => this.#scan(text, bytes));
  readonly counter: ClaimCounter;
  reading = emptyReading();
  readonly #findToken = tokenFinder();
  readonly #reader: LineReader;
  readonly #rules: ScanRules;
  readonly #expectedBytes: number;
  #scannedBytes = 0;
  #toProbe = 0;
  /** Counts down the lines to the next that is sampled. */
  #toSample = 1;
  #layout: Layout | undefined;

  constructor(rules: ScanRules, expectedBytes: number, findPeriod: (time: number) => NumberedPeriod) {
    this.#rules = rules;
    this.#expectedBytes = expectedBytes;
    this.#reader = new LineReader(rules.format);
    this.counter = new ClaimCounter(rules, findPeriod);
  }

  /** Starts on a log, or on a later chunk of one, where these W3C fields hold. */
  begin(atStart: boolean, fields?: string): Reading {
    this.#toProbe = atStart ? PROBED_LINES : 0;
    this.#layout = undefined;
    this.#reader.setFields(fields);
    this.reading = emptyReading();
    return this.reading;
  }

  #scan(text: string, bytes: DataView): void {
    const { reading } = this;
    this.#scannedBytes += text.length;
    let token = this.#findToken(text, bytes, 0);
    let directive = text.indexOf(FIELDS_DIRECTIVE);
    for (let start = 0, end = 0; start < text.length; start = end + 1) {
      end = text.indexOf('\n', start);
      reading.lines++;
      if (directive >= 0 && directive < end) {
        const fields = fieldsIn(text, start, end);
        if (fields !== undefined) this.#reader.setFields(fields);
        directive = text.indexOf(FIELDS_DIRECTIVE, end);
      }
      if (--this.#toSample === 0 || this.#toProbe > 0) this.#sample(text, start, end);
      if (token < 0 || token > end) continue;
      this.#readClaim(text, start, end);
      token = this.#findToken(text, bytes, end + 1);
    }
  }

  #readClaim(text: string, start: number, end: number): void {
    const { reading, counter } = this;
    const request = this.#reader.read(text, start, end);
    const claim = request && counter.claimIn(request);
    // The token stands in another field. But where the layout finds no agent, that field may be the agent.
    if (claim === null && (request?.agent !== '' || !claimOf(text.slice(start, end)))) return;
    const sender = claim && senderOf(request as Request, this.#rules.proxies);
    if (request && claim && sender) {
      if (request.layout !== this.#layout) this.#noteLayout(request.layout);
      counter.count(request, claim, sender, reading);
    } else if (reading.unparsed++ < SHOWN_UNPARSED) {
      reading.examples.push({ line: reading.lines, text: excerpt(text, start, end) });
    }
  }

  /** Learns what kind of log this is, and which peers bring ordinary requests. */
  #sample(text: string, start: number, end: number): void {
    const { reading } = this;
    let weight = 0;
    if (this.#toSample === 0) {
      weight = Math.ceil(Math.max(this.#expectedBytes, this.#scannedBytes) / SAMPLED_BYTES);
      // The gaps vary, so that no rhythm in the log can hide a peer.
      this.#toSample = 1 + Math.floor(((reading.lines * 0.618034 + end * 0.414214) % 1) * (2 * weight - 1));
    }
    this.#toProbe--;
    const request = this.#reader.read(text, start, end);
    const sender = request && senderOf(request, this.#rules.proxies);
    if (!request || !sender) {
      if (
        reading.misfit === undefined &&
        /^\s*[^\s#[\]]|^\[./.test(excerpt(text, start, end).replace(/^\xef\xbb\xbf/, ''))
      ) {
        reading.misfit = excerpt(text, start, end);
      }
      return;
    }
    reading.readable++;
    if (request.layout !== this.#layout) this.#noteLayout(request.layout);
    const isMisplaced = NO_AGENT.test(request.agent);
    if (isMisplaced) reading.misplaced++;
    if (isMisplaced || request.agent.length < 2) {
      reading.agentless ??= excerpt(text, start, end);
    } else {
      reading.withAgent++;
      this.#toProbe = 0;
    }
    if (weight > 0 && !sender.doubt && !claimOf(request.layout.decodeAgent(request.agent))) {
      this.counter.tally.sample.add(BigInt(sender.client), request.agent, weight);
    }
  }

  #noteLayout(layout: Layout): void {
    const { wrapper } = this.#reader;
    const name = wrapper ? `${layout.name} in ${wrapper}` : layout.name;
    if (!this.reading.layouts.includes(name)) this.reading.layouts.push(name);
    this.#layout = layout;
  }
}

function excerpt(text: string, start: number, end: number): string {
  return detached(text.slice(start, Math.min(end, start + LONGEST_EXAMPLE)));
}

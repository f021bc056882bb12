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
const USUAL_LINE = 250;
const LONGEST_EXAMPLE = 400;
/** A URL, a host name, a number or an address in the agent's place shows a format with other fields. */
const NO_AGENT = /^(?:[\w-]+:\/\/\S*|[\w.-]+\.[a-z]{2,}(?::\d+)?|[\d.]{2,15}(?:,.*)?|[\da-f]*:[\da-f]*:[\da-f:]*)$/;
/** A blank line, a comment, or a bracket of a JSON array. */
const NO_REQUEST = /^(?:\xef\xbb\xbf)?\s*(?:#|[[\]]?\s*$)/;

/** Reads the lines that hold a crawler's token, and a sample of all lines. */
export class Scanner {
  readonly blocks = new Blocks((text) => this.#scanBlock(text));
  readonly counter: ClaimCounter;
  readonly #findToken = tokenFinder(this.blocks.memory);
  readonly #reader: LineReader;
  readonly #rules: ScanRules;
  readonly #expectedBytes: number;
  #reading = emptyReading();
  #scannedBytes = 0;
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

  /** Starts on a log, or on a later chunk of one, where these W3C fields hold. Gives the reading that it fills. */
  begin(atStart: boolean, fields?: string): Reading {
    this.#toProbe = atStart ? PROBED_LINES : 0;
    if (atStart) this.#sampleAt = 0;
    this.#layout = undefined;
    this.#reader.setFields(fields);
    this.#reading = emptyReading();
    return this.#reading;
  }

  /** A W3C `#Fields` line cuts the block into parts with different layouts. */
  #scanBlock(text: string): void {
    this.#scannedBytes += text.length;
    let [from, token] = [0, this.#findToken(text, 0)];
    for (let at = text.indexOf(FIELDS_DIRECTIVE); at >= 0; at = text.indexOf(FIELDS_DIRECTIVE, from)) {
      from = text.indexOf('\n', at) + 1;
      token = this.#scanUntil(text, token, from);
      const fields = fieldsIn(text, text.lastIndexOf('\n', at) + 1, from - 1);
      if (fields !== undefined) this.#reader.setFields(fields);
    }
    this.#scanUntil(text, token, text.length);
    this.#sampleAt -= text.length;
    // Counting takes a fifth of a scan, and a list of fakes needs to know only whether there were any lines.
    this.#reading.lines += this.#rules.details ? countLines(text, text.length) : 1;
  }

  /** Reads what is due before `limit`, from this token on. Gives the next token. */
  #scanUntil(text: string, firstToken: number, limit: number): number {
    while (this.#sampleAt < limit) {
      const start = this.#sampleAt === 0 ? 0 : text.indexOf('\n', this.#sampleAt - 1) + 1;
      this.#sampleAt = start < limit ? this.#sample(text, start, text.indexOf('\n', start)) : start;
    }
    let token = firstToken;
    while (token >= 0 && token < limit) {
      const end = text.indexOf('\n', token);
      this.#readClaim(text, this.blocks.lineStart(token), end);
      token = this.#findToken(text, end + 1);
    }
    return token;
  }

  #readClaim(text: string, start: number, end: number): void {
    const reading = this.#reading;
    const request = this.#reader.read(text, start, end);
    const claim = request && this.counter.claimIn(request);
    // The token stands in another field. But where the layout finds no agent, that field may be the agent.
    if (claim === null && (request?.agent !== '' || !claimOf(text.slice(start, end)))) return;
    const sender = claim && senderOf(request as Request, this.#rules.proxies);
    if (request && claim && sender) {
      if (request.layout !== this.#layout) this.#noteLayout(request.layout);
      this.counter.count(request, claim, sender, reading);
    } else if (reading.unparsed++ < SHOWN_UNPARSED) {
      reading.examples.push({ line: reading.lines + countLines(text, start) + 1, text: excerpt(text, start, end) });
    }
  }

  /** Learns what kind of log this is, and which peers bring ordinary requests. Gives where the next sample is due. */
  #sample(text: string, start: number, end: number): number {
    const reading = this.#reading;
    const request = this.#reader.read(text, start, end);
    const sender = request && senderOf(request, this.#rules.proxies);
    const isMisplaced = NO_AGENT.test(request?.agent ?? '');
    if (request && sender) {
      reading.readable++;
      if (request.layout !== this.#layout) this.#noteLayout(request.layout);
      if (isMisplaced) reading.misplaced++;
      if (isMisplaced || request.agent.length < 2) {
        reading.agentless ??= excerpt(text, start, end);
      } else {
        reading.withAgent++;
        this.#toProbe = 0;
      }
    } else if (!NO_REQUEST.test(excerpt(text, start, end))) {
      reading.unreadable++;
      reading.misfit ??= excerpt(text, start, end);
    }

    const share =
      this.#toProbe-- > 0 ? 1 : SAMPLED_BYTES / Math.max(this.#expectedBytes, this.#scannedBytes, SAMPLED_BYTES);
    const gap = USUAL_LINE * (1 / share - 1);
    if (request && sender && !sender.doubt && !claimOf(request.layout.decodeAgent(request.agent))) {
      this.counter.tally.sample.add(BigInt(sender.client), request.agent, 1 + gap / (end - start));
    }
    // The gaps vary, so that no rhythm in the log can hide a peer.
    return end + 1 + Math.floor(2 * gap * ((reading.readable * 0.618034 + end * 0.414214) % 1));
  }

  #noteLayout(layout: Layout): void {
    const { wrapper } = this.#reader;
    const name = wrapper ? `${layout.name} in ${wrapper}` : layout.name;
    if (!this.#reading.layouts.includes(name)) this.#reading.layouts.push(name);
    this.#layout = layout;
  }
}

function excerpt(text: string, start: number, end: number): string {
  return detached(text.slice(start, Math.min(end, start + LONGEST_EXAMPLE)));
}

/** The line feeds before `end`. */
function countLines(text: string, end: number): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0 && at < end; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

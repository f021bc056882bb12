import type { Agent } from '../../../catalogue/agents.js';
import { anyOf } from '../../../verdict/claim.js';
import { FIELDS_DIRECTIVE } from '../layout/w3c.js';

/** Gives a position in the first likely token between two positions of the block, or -1. */
export type TokenFinder = (from: number, end: number) => number;

/** How far past a block's end the search reads. */
export const OVERREAD = 32;

/** Six characters always hold a trigram that starts at a multiple of four. */
const WINDOW = 6;
/** How much of a log's start shows which trigrams are common in it. */
const SAMPLE = 65_536;
/** Keeps the first three bytes of a little-endian word, and folds their letters to one case. */
const TRIGRAM = 0xdfdfdf;

/** A token that starts with another, such as Googlebot-Image, is found by the shorter one. */
function tokensOf(agents: readonly Agent[]): string[] {
  const all = new Set(agents.map(({ token }) => token.toLowerCase()));
  return [...all].filter((token) => ![...token.matchAll(/-/g)].some(({ index }) => all.has(token.slice(0, index))));
}

/** A log may escape a space or a slash, so a token is found by the longest part between them. */
function longestPart(token: string): string {
  return token.split(/[ /]/).reduce((longest, part) => (part.length > longest.length ? part : longest));
}

/** Matches a line that names a crawler, in any field. */
export function tokenPattern(agents: readonly Agent[]): RegExp {
  // A letter or digit may come before a token only as the end of an escape, such as %20 or \x22.
  return new RegExp(String.raw`(?:^|[^a-z\d]|%\w{2,4}|\\\w{1,5}|#\w\w)(?:${anyOf(tokensOf(agents))})(?![a-z\d])`, 'i');
}

/**
 * Finds every crawler token in any letter case, every W3C `#Fields` line, and a few other places. It is several times
 * as fast as a regular expression, since it looks up one trigram in four, and the others only where that one is part
 * of a token's window. It chooses the windows by the text that the block holds now.
 */
export function tokenFinder(block: ArrayBuffer, text: string, agents: readonly Agent[]): TokenFinder {
  // As constants of these closures, the arrays are read twice as fast as arguments would be.
  const table = trigramTable(text.slice(0, SAMPLE), agents);
  const bytes = new DataView(block);
  const bitsAt = (at: number): number => table[bytes.getInt32(at, true) & TRIGRAM] as number;

  /** Whether a window's second, third and fourth trigram start here. */
  const endsWindow = (at: number): boolean => Boolean(bitsAt(at) & 2 && bitsAt(at + 1) & 4 && bitsAt(at + 2) & 8);

  /** The hot loop: the first trigram, in steps of four, that is in the table. */
  const skip = (from: number, end: number): number => {
    for (let at = from; at < end; at += 16) {
      const a = bitsAt(at);
      const b = bitsAt(at + 4);
      const c = bitsAt(at + 8);
      if (a | b | c | bitsAt(at + 12)) return at + (a ? 0 : b ? 4 : c ? 8 : 12);
    }
    return -1;
  };

  return (from, end) => {
    for (let at = skip(from & ~3, end); at >= 0; at = skip(at + 4, end)) {
      const bits = bitsAt(at);
      for (let offset = 0; offset < 4; offset++) {
        if (!(bits & (1 << offset))) continue;
        // One character into a window is always within its token.
        const inside = at - offset + 1;
        if (inside >= from && inside < end && endsWindow(inside)) return inside;
      }
    }
    return -1;
  };
}

/** By trigram: bit n is set if it starts n characters into a window. Only the few pages that are written take memory. */
function trigramTable(sample: string, agents: readonly Agent[]): Uint8Array {
  // V8 does not count shared memory, so this size sets off no garbage collection.
  const table = new Uint8Array(new SharedArrayBuffer(TRIGRAM + 1));
  const boundaries = [...Array(256).keys()].filter((code) => !(code & 0x20) && (code < 65 || code > 90));
  for (const window of [...rarestWindows(sample, agents), FIELDS_DIRECTIVE]) {
    const bytes = Buffer.from(`${window} `);
    for (let bit = 0; bit < 4; bit++) {
      // The space folds to zero, so any other boundary can be put in its place.
      const [trigram, space] = [bytes.readInt32LE(bit) & TRIGRAM, window.slice(bit, bit + 3).indexOf(' ')];
      for (const boundary of space < 0 ? [0] : boundaries) {
        const index = trigram | (boundary << (8 * space));
        table[index] = (table[index] as number) | (1 << bit);
      }
    }
  }
  return table;
}

/** For each token, the window whose trigrams are rarest in the sample. A space stands for anything but a letter. */
function rarestWindows(sample: string, agents: readonly Agent[]): Set<string> {
  const text = sample.toLowerCase().replace(/[^a-z._-]/g, ' ');
  const seen = new Map<string, number>();
  for (const trigram of text.match(/.../g) ?? []) seen.set(trigram, (seen.get(trigram) ?? 0) + 1);
  return new Set(
    tokensOf(agents).map((token) => {
      const padded = `${longestPart(token)} `.padStart(WINDOW);
      const count = (at: number): number => seen.get(padded.slice(at, at + 3)) ?? 0;
      const scores = [...padded.slice(WINDOW - 1)].map(
        (_, at) => count(at) + count(at + 1) + count(at + 2) + count(at + 3),
      );
      // Tokens often start with a common word, so of equal windows the last is the best.
      const start = scores.lastIndexOf(Math.min(...scores));
      return padded.slice(start, start + WINDOW);
    }),
  );
}

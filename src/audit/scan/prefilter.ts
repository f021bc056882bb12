import { AGENTS } from '../../sources/agents.js';

/** Gives a position in the first token at or after `from`, or -1. `text` and `bytes` hold the same block. */
export type TokenFinder = (text: string, bytes: DataView, from: number) => number;

/** How far past a block's end the search reads. */
export const OVERREAD = 32;

/**
 * Finds crawler tokens in any letter case, at over twice the speed of a regular expression. Six characters always
 * hold three that start at a multiple of four, so it hashes only those, and tries the expression where they fit.
 */
export function tokenFinder(): TokenFinder {
  // A letter or digit may come before a token only as the end of an escape, such as %20 or \x22.
  const tokens = AGENTS.map(({ token }) => token).join('|');
  const pattern = new RegExp(String.raw`(?<=^|[^a-z\d]|%\w{2,4}|\\\w{1,5}|#\w\w)(?:${tokens})(?![a-z\d])`, 'iy');
  // Bit n is set for the trigram that starts n - 1 characters into a token.
  const table = new Uint8Array(1 << 16);
  const boundaries = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code)).filter((char) =>
    /[^a-z]/i.test(char),
  );
  for (const { token } of AGENTS) {
    // A token of four or five letters makes up its six with the boundaries on either side.
    const first = token.length < 6 ? -1 : 0;
    for (const boundary of token.length < 6 ? boundaries : [' ']) {
      const padded = Buffer.from(`${boundary}${token}${boundary} `, 'latin1');
      for (let bit = first + 1; bit < first + 5; bit++) {
        const slot = hash(padded.readInt32LE(bit));
        table[slot] = (table[slot] as number) | (1 << bit);
      }
    }
  }

  return (text, bytes, from) => {
    const bitsAt = (at: number): number => table[hash(bytes.getInt32(at, true))] as number;
    for (let at = skip(table, bytes, from & ~3, text.length); at >= 0; at = skip(table, bytes, at + 4, text.length)) {
      for (let bits = bitsAt(at); bits !== 0; bits &= bits - 1) {
        const start = at + Math.clz32(bits & -bits) - 30;
        // The token's first and third trigrams must fit too, which is far cheaper to ask than the expression.
        if (start < from || !(bitsAt(start) & 2 && bitsAt(start + 2) & 8)) continue;
        pattern.lastIndex = start;
        if (pattern.test(text)) return start;
      }
    }
    return -1;
  };
}

/** Of the low three bytes, folded to lower case. The multiplier's own low byte is zero, which drops the fourth. */
function hash(word: number): number {
  return Math.imul(word | 0x202020, 0x3779b100) >>> 16;
}

/** The hot loop: the first multiple of four, from `at` on, whose trigram is in the table. */
function skip(table: Uint8Array, bytes: DataView, at: number, end: number): number {
  for (; at < end; at += 16) {
    const a = table[hash(bytes.getInt32(at, true))] as number;
    const b = table[hash(bytes.getInt32(at + 4, true))] as number;
    const c = table[hash(bytes.getInt32(at + 8, true))] as number;
    const d = table[hash(bytes.getInt32(at + 12, true))] as number;
    if (a | b | c | d) return at + (a ? 0 : b ? 4 : c ? 8 : 12);
  }
  return -1;
}

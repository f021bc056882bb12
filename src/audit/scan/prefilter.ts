import { endianness } from 'node:os';
import { AGENTS } from '../../sources/agents.js';

/** Gives a position in the first token at or after `from`, or -1. `text` is what the block holds now. */
export type TokenFinder = (text: string, from: number) => number;

/** How far past a block's end the search reads. */
export const OVERREAD = 32;

/** Six characters always hold a trigram that starts at a multiple of four. */
const WINDOW = 6;
/** Words that stand in most lines. A window that shares trigrams with them would stop the search often. */
const COMMON_TEXT =
  'mozilla/5.0 (windows; macintosh; intel; linux; android; iphone) applewebkit (khtml, like gecko) chrome version ' +
  'mobile safari firefox samsungbrowser get https://www.google.com/search.naver.com/static/images/api/ ' +
  'user_agent status request remote_addr referer forwarded time client action';
/** A letter or digit may come before a token only as the end of an escape, such as %20 or \x22. */
const BEFORE_TOKEN = String.raw`(?:^|[^a-z\d]|%\w{2,4}|\\\w{1,5}|#\w\w)`;

/**
 * Finds crawler tokens in any letter case, several times as fast as a regular expression. It hashes one trigram in
 * four, and tries the expression only where the trigrams of a token's window fit.
 */
export function tokenFinder(block: ArrayBuffer): TokenFinder {
  // Bit n is set for the trigram that starts n characters into a window.
  const table = new Uint8Array(1 << 18);
  const boundaries = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code)).filter((char) =>
    /[^a-z]/i.test(char),
  );
  const tokens = AGENTS.map(({ token }) => token.toLowerCase());
  // A token that starts with another, such as Googlebot-Image, is found by the shorter one.
  const needed = tokens.filter((token) => !tokens.some((other) => token.startsWith(`${other}-`)));
  const patterns = needed.map((token) => {
    // A shorter token makes up its window with the boundaries on either side.
    const start = token.length < WINDOW ? -1 : rarestWindow(token);
    for (const boundary of start < 0 ? boundaries : [' ']) {
      const padded = Buffer.from(`${boundary}${token}${boundary} `, 'latin1');
      for (let bit = 0; bit < 4; bit++) {
        const slot = hash(padded.readInt32LE(start + 1 + bit));
        table[slot] = (table[slot] as number) | (1 << bit);
      }
    }
    return `${token.slice(start + 1)}(?<=${BEFORE_TOKEN}${token})`;
  });
  // It is tried one character into a window, which is always within the token.
  const pattern = new RegExp(String.raw`(?:${patterns.join('|')})(?![a-z\d])`, 'iy');

  const isLittleEndian = endianness() === 'LE';
  // As constants of these closures, the arrays are read twice as fast as arguments would be.
  const words = new Int32Array(block);
  const bytes = new DataView(block);
  const bitsOfWord = (index: number): number =>
    isLittleEndian ? (table[hash(words[index] as number)] as number) : bitsAt(4 * index);
  const bitsAt = (at: number): number => table[hash(bytes.getInt32(at, true))] as number;

  /** The hot loop: the first word, from `index` on, whose trigram is in the table. */
  const skip = (from: number, end: number): number => {
    for (let index = from; index < end; index += 4) {
      const a = bitsOfWord(index);
      const b = bitsOfWord(index + 1);
      const c = bitsOfWord(index + 2);
      if (a | b | c | bitsOfWord(index + 3)) return index + (a ? 0 : b ? 1 : c ? 2 : 3);
    }
    return -1;
  };

  return (text, from) => {
    const end = (text.length + 3) >> 2;
    for (let index = skip(from >> 2, end); index >= 0; index = skip(index + 1, end)) {
      for (let bits = bitsOfWord(index); bits !== 0; bits &= bits - 1) {
        const inside = 4 * index + Math.clz32(bits & -bits) - 30;
        // The window's two middle trigrams must fit too, which is far cheaper to ask than the expression.
        if (inside < from || !(bitsAt(inside) & 2 && bitsAt(inside + 1) & 4)) continue;
        pattern.lastIndex = inside;
        if (pattern.test(text)) return inside;
      }
    }
    return -1;
  };
}

/** Where in the token the window with the fewest common trigrams starts. */
function rarestWindow(token: string): number {
  const scores = Array.from(
    { length: token.length - WINDOW + 1 },
    (_, start) => [0, 1, 2, 3].filter((at) => COMMON_TEXT.includes(token.slice(start + at, start + at + 3))).length,
  );
  return scores.indexOf(Math.min(...scores));
}

/** Of the low three bytes, folded to lower case. The multiplier's own low byte is zero, which drops the fourth. */
function hash(word: number): number {
  return Math.imul(word | 0x202020, 0x3779b100) >>> 14;
}

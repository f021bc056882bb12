import { type Address, BITS, familyOf, parseAddress, unmapped } from '../ip/address.js';
import { prefixAround } from '../ip/prefix.js';
import type { Range } from '../ip/ranges.js';

/** Something in the text that looks like an address. One with both a range and a fault was read despite it. */
export interface Found {
  text: string;
  range?: Range;
  fault?: string;
}

// Loose on purpose: a mistyped address must be caught, not passed over as a word.
const DOTTED = String.raw`\d\w*(?:\.+[\w*]+){2,}|\d+\.\d+(?=\/\d)|\w+(?:\.\d+){3}`;
const COLONS = String.raw`(?:[\da-z]{0,5}:){2,}(?:[\da-z]+(?:\.\d+)*)?`;
const ADDRESS = `(?:${COLONS}|${DOTTED})`;
const MASK = String.raw`(?:255|0)(?:\.\d+){3}`;
const ENTRY = new RegExp(
  String.raw`(?<![\w.])(?<start>${ADDRESS})(?:` +
    String.raw`\s*\/\s*(?<length>[\w.]*\w|)` +
    String.raw`|[\s,;"]+(?:(?:net|subnet )?mask\s+)?(?<mask>${MASK})(?![\w./])` +
    String.raw`|\s*(?:[-~\u2010-\u2015\u2212\u223c]|\sto\s)\s*(?<end>${ADDRESS})` +
    String.raw`|(?:-|\s*~\s*)(?<lastPart>\d+)(?![\w.])` +
    ')?',
  'gi',
);
/** Dates, clock times, MAC addresses and host names have dots and colons too. */
const SOMETHING_ELSE =
  /^(?:(?:19|20)\d\d\.\d\d?\.\d\d?|[0-3]?\d\.[0-3]?\d\.(?:\d\d){1,2}|\d\.\d+\.\d+|v[\d.]+|(?:\d*t)?\d\d?:\d\d:\d\d(?:\.\d+)?z?|(?:\w\w:){5}\w\w|.*\.[a-z]{2,}|[^\d]*)$/i;

/** Every address, CIDR, address with a netmask, range and wildcard in a piece of text. */
export function findEntries(text: string): Found[] {
  return [...text.matchAll(ENTRY)].flatMap(({ 0: whole, groups = {} }): Found[] => {
    const { start = '', length } = groups;
    const isEntry = !SOMETHING_ELSE.test(start) || (length && /^[\d.]+$|::/.test(start));
    return isEntry ? [{ text: whole, ...readEntry(groups) }] : [];
  });
}

/** Whether the text holds entries and no words. */
export function isOnlyEntries(text: string): boolean {
  return !/\p{L}/u.test(text.replace(ENTRY, ''));
}

function readEntry({
  start = '',
  length,
  mask,
  end,
  lastPart,
}: Record<string, string | undefined>): Omit<Found, 'text'> {
  const stars = /(?:\.\*)+$/.exec(start)?.[0].length ?? 0;
  const written = parseAddress(start.replace(/\.\*(?=(?:\.\*)*$)/g, '.0'));
  if (written === undefined) {
    const zeros = /^[\d.]+$/.test(start) && /(?:^|\.)0\d/.test(start);
    return { fault: zeros ? 'has leading zeros, which some programs read as octal' : 'is not an address' };
  }
  const first = unmapped(written);
  if (end ?? lastPart) {
    const other = parseAddress(end ?? start.replace(/\d+$/, lastPart ?? ''));
    const last = other === undefined ? undefined : unmapped(other);
    if (last === undefined || familyOf(last) !== familyOf(first)) return { fault: 'does not end in an address' };
    return first <= last ? { range: { first, last } } : { fault: 'ends before it starts' };
  }
  const width = BITS[familyOf(written)];
  const size = length ?? mask;
  const bits = size === undefined ? width - stars * 4 : lengthOf(size, written);
  if (bits === undefined || bits > width) return { fault: 'has no valid prefix length or netmask' };
  const prefix = prefixAround(written, bits);
  const range = bits >= 96 ? { first: unmapped(prefix.first), last: unmapped(prefix.last) } : prefix;
  return prefix.first === written ? { range } : { range, fault: `has host bits set; it was read as ${prefix.cidr}` };
}

/** From a number, a netmask, or the inverted mask of a Cisco access list. */
function lengthOf(text: string, address: Address): number | undefined {
  if (/^\d{1,3}$/.test(text)) return Number(text);
  const bits = familyOf(address) === 'ipv4' ? parseAddress(text)?.toString(2).padStart(32, '0') : undefined;
  // A mask of zeros is everything beside 0.0.0.0, and Cisco's one host beside any other address.
  if (bits === undefined || (address === 0n && !bits.includes('1'))) return bits === undefined ? undefined : 0;
  return (/^(1+)0*$/.exec(bits) ?? /^(0+)1*$/.exec(bits))?.[1]?.length;
}

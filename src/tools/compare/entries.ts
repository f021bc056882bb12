import { type Address, BITS, familyOf, parseAddress, unmapped } from '../../base/ip/address.js';
import { prefixAround } from '../../base/ip/prefix.js';
import type { Range } from '../../base/ip/ranges.js';

/** Text that looks like an address. It has a range, a fault, or both if it could be read despite the fault. */
export interface Candidate {
  text: string;
  /** Where it starts in the text that was searched. */
  index: number;
  range?: Range | undefined;
  fault?: string | undefined;
  /** One address, with no length, mask or range end. */
  single?: boolean | undefined;
}

/** A candidate and where it is. */
export interface Located extends Candidate {
  line: number;
}

// Loose on purpose: a mistyped or partial address must be found, and not skipped as a word.
const DOTTED = String.raw`\d\w*(?:\.+[\w*]+){2,}|\w+(?:\.\d+){3}|\d{1,3}(?:(?:\\+\.|\[\.\])\d*)+|\d{1,3}(?:(?: ?\. ?|\u3002)\d{1,3}){3}(?!\.?\d)|\d{1,3}\.(?:\d{1,3}\b|\*)`;
const COLONS = String.raw`(?:\d[\da-z]{0,4}|[\da-f]{0,4}):(?:[\da-z]{0,5}:)+(?:[\da-z]+(?:\.\d+)*)?|[23][\da-f]{3}:[\da-f]{3,4}\b`;
const ADDRESS = `(?:${COLONS}|${DOTTED})`;
/** After the word "mask", it may also be a length. */
const MASK = String.raw`(?:255|0)(?:\.\d+){3}|(?<=mask[\s=":]{1,3})[1-9]\d{0,2}(?!:)`;
/** Groups: the address, then a length, a mask, a range's end, or the last part of a range's end. */
const ENTRY = new RegExp(
  String.raw`(?<![\w.])(${ADDRESS})(?:` +
    String.raw`"?\s*\/(?!>)\s*([\w.]*\w|)` +
    String.raw`|[\s,;"]+(?:(?:net|subnet ?)?mask[\s=":]+)?(${MASK})(?![\w./])` +
    String.raw`|\s*(?:[-~\u2010-\u2015\u2212\u223c]|\sto\s)\s*(${ADDRESS})` +
    String.raw`|(?:-|\s*~\s*)(\d+)(?![\w.])` +
    ')?',
  'gi',
);
/** Dates, clock times, versions, MAC addresses and host names have dots and colons too. */
const SOMETHING_ELSE =
  /^(?:(?:19|20)\d\d\.\d\d?\.\d\d?|\d\d?\.\d\d?\.(?:19|20)\d\d|v\d+(?:\.\d+){1,2}|(?:\d*t)?\d\d?:\d\d:\d\d(?:\.\d+)?z?|(?:\w\w:){5}\w\w|(?!(?:\d+\.){4}).*\.[a-z]{2,}|[^\d]*)$/i;
/** A decimal, a short date or a version, which could also be the start of an address. */
const SHORT_NUMBER = /^(?:\d+\.\d+|\d\.\d+\.\d+|(?:[012]?\d|3[01])\.(?:[012]?\d|3[01])\.\d\d?)$/;

/**
 * Every address, CIDR, address with a netmask, range and wildcard in a piece of text. Where an address is `expected`,
 * a short number such as 66.249 is taken for a faulty one.
 */
export function findCandidates(text: string, expected = false): Candidate[] {
  const candidates: Candidate[] = [];
  ENTRY.lastIndex = 0;
  for (let match = ENTRY.exec(text); match; match = ENTRY.exec(text)) {
    const [whole, start = '', length, mask, end, lastPart] = match;
    const { range, fault } = readEntry(start, length ?? mask, end ?? (lastPart && start.replace(/\d+$/, lastPart)));
    const single = whole === start && !start.includes('*');
    const isPartial = expected || length || (text[ENTRY.lastIndex] === '.' && /^\d\d+\.\d+$/.test(start));
    const isAddress = range ? whole !== '::' : SHORT_NUMBER.test(start) ? isPartial : !SOMETHING_ELSE.test(start);
    if (isAddress) candidates.push({ text: whole, index: match.index, range, fault, single });
    // What was taken for its length or its end may be an address itself.
    else ENTRY.lastIndex = match.index + start.length;
  }
  return candidates;
}

/** Whether the text has no word beside its addresses. */
export function hasNoWords(text: string): boolean {
  return !/\p{L}/u.test(text) || !/\p{L}/u.test(text.replace(ENTRY, ''));
}

function readEntry(start: string, size?: string, end?: string): Pick<Candidate, 'range' | 'fault'> {
  const [, head = start, stars] = (start.endsWith('*') && /^((?:\d+\.){0,2}\d+)((?:\.\*){1,3})$/.exec(start)) || [];
  const wildParts = (stars?.length ?? 0) / 2;
  const written = parseAddress(head + '.0'.repeat(wildParts));
  if (written === undefined) {
    const zeros = /^[\d.]+$/.test(start) && /(?:^|\.)0\d/.test(start);
    return { fault: zeros ? 'has leading zeros, which some programs read as octal' : 'is not an address' };
  }
  const first = unmapped(written);
  if (end) {
    const other = parseAddress(end);
    const last = other === undefined ? undefined : unmapped(other);
    if (last === undefined || familyOf(last) !== familyOf(first)) return { fault: 'does not end in an address' };
    return first <= last ? { range: { first, last } } : { fault: 'ends before it starts' };
  }
  const width = BITS[familyOf(written)];
  const bits = size === undefined ? width - wildParts * 8 : lengthOf(size, written);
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

import { type Address, BITS, type Family, familyOf, formatAddress, parseAddress } from './address.js';
import { inFamily, merge, type Range, type RangeSet } from './ranges.js';

/** A CIDR block with no host bits set. */
export interface Prefix extends Range {
  readonly family: Family;
  readonly length: number;
  /** The canonical text. */
  readonly cidr: string;
}

/** CIDR text by family, in numeric order. */
export interface Cidrs {
  readonly ipv4: readonly string[];
  readonly ipv6: readonly string[];
}

/** The block of this length in which the address lies. */
export function prefixAround(address: Address, length: number): Prefix {
  const family = familyOf(address);
  const hostMask = (1n << BigInt(BITS[family] - length)) - 1n;
  const first = address & ~hostMask;
  return { family, length, first, last: first | hostMask, cidr: `${formatAddress(first)}/${length}` };
}

/** The /16 or the IPv6 /32 in which the address lies: about what a registry gives one organisation. */
export function networkAround(address: Address): Range {
  const hostMask = familyOf(address) === 'ipv4' ? 0xffffn : (1n << 96n) - 1n;
  return { first: address & ~hostMask, last: address | hostMask };
}

/** One operation meets the same prefixes in a download, in snapshots and in a target. They are kept for a moment. */
const parsed = new Map<string, Prefix>();
const KEEP_MS = 10_000;

/** One strict CIDR, or the reason why the text is not one. */
export function parsePrefix(text: string): Prefix | string {
  const known = parsed.get(text);
  if (known) return known;
  const [, host = '', digits] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseAddress(host);
  if (address === undefined || Number(digits) > BITS[familyOf(address)]) return 'is not a CIDR prefix';
  const prefix = prefixAround(address, Number(digits));
  if (prefix.first !== address) return `has host bits set (its network is ${prefix.cidr})`;
  if (parsed.size === 0) setTimeout(() => parsed.clear(), KEEP_MS).unref();
  parsed.set(text, prefix);
  return prefix;
}

/** A prefix that the program itself wrote. */
export function prefixOf(cidr: string): Prefix {
  const prefix = parsePrefix(cidr);
  if (typeof prefix === 'string') throw new Error(`${cidr} ${prefix}`);
  return prefix;
}

/** An address, a CIDR or `first-last`: the forms in which a firewall hands entries back. */
export function parseRange(text: string): Range | undefined {
  if (text.includes('/')) {
    const prefix = parsePrefix(text);
    return typeof prefix === 'string' ? undefined : prefix;
  }
  const ends = text.split('-').map(parseAddress);
  const [first, last] = [ends[0], ends.at(-1)];
  if (ends.length > 2 || first === undefined || last === undefined) return undefined;
  return first <= last && familyOf(first) === familyOf(last) ? { first, last } : undefined;
}

/** The addresses that a set's entries cover. */
export function coverageOf(entries: readonly string[]): RangeSet {
  return merge(entries.flatMap((entry) => parseRange(entry) ?? []));
}

/** The fewest prefixes that cover exactly the set. */
export function toPrefixes(set: RangeSet): Prefix[] {
  const prefixes: Prefix[] = [];
  for (const { first, last } of set) {
    for (let start = first; start <= last; ) {
      const fits = (last - start + 1n).toString(2).length - 1;
      const aligned = start === 0n ? fits : (start & -start).toString(2).length - 1;
      const prefix = prefixAround(start, BITS[familyOf(start)] - Math.min(fits, aligned));
      prefixes.push(prefix);
      start = prefix.last + 1n;
    }
  }
  return prefixes;
}

export function cidrsOf(prefixes: readonly Prefix[]): string[] {
  return prefixes.map(({ cidr }) => cidr);
}

export function byFamily(prefixes: readonly Prefix[]): Cidrs {
  return { ipv4: cidrsOf(inFamily(prefixes, 'ipv4')), ipv6: cidrsOf(inFamily(prefixes, 'ipv6')) };
}

import { isIPv4 } from 'node:net';

export type Family = 'ipv4' | 'ipv6';
export const FAMILIES: readonly Family[] = ['ipv4', 'ipv6'];
export const FAMILY_NAME = { ipv4: 'IPv4', ipv6: 'IPv6' } as const;
export const BITS = { ipv4: 32, ipv6: 128 } as const;

/**
 * A point on one number line: IPv4 from 0, IPv6 from 2^128. The families never touch, so one set algebra serves
 * both, and numeric order puts IPv4 first.
 */
export type Address = bigint;

export const IPV6_START: Address = 1n << 128n;
const MAPPED_START: Address = IPV6_START + (0xffffn << 32n);
const MAPPED_END: Address = MAPPED_START + (1n << 32n);

/** Groups with at most one "::", and perhaps an IPv4 address last. Node's own test takes several milliseconds to compile. */
const GROUPS = '[\\da-f]{1,4}(?::[\\da-f]{1,4})*';
const IPV6 = new RegExp(`^(?:(?:${GROUPS})?::)?(?:${GROUPS}(?:\\.\\d+){0,3})?$`, 'i');

export function familyOf(address: Address): Family {
  return address < IPV6_START ? 'ipv4' : 'ipv6';
}

/** An address exactly as written: four decimal parts with no leading zero, or IPv6 with no zone. */
export function parseAddress(text: string): Address | undefined {
  if (isIPv4(text)) return BigInt(ipv4Number(text));
  return text.length <= 45 && IPV6.test(text) ? parseIpv6(text) : undefined;
}

/** Read digit by digit, which is several times as fast as splitting the text. A dot comes before "0" in ASCII. */
function ipv4Number(text: string): number {
  let value = 0;
  let octet = 0;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0) value = (value + octet) * 256;
    octet = digit < 0 ? 0 : octet * 10 + digit;
  }
  return value + octet;
}

function parseIpv6(text: string): Address | undefined {
  if (text.includes('.') && !isIPv4(text.slice(text.lastIndexOf(':') + 1))) return undefined;
  const gap = text.indexOf('::');
  const head = hexOf(gap < 0 ? text : text.slice(0, gap));
  const tail = gap < 0 ? '' : hexOf(text.slice(gap + 2));
  if (gap < 0 ? head.length !== 32 : head.length + tail.length >= 32) return undefined;
  return BigInt(`0x1${head}${tail.padStart(32 - head.length, '0')}`);
}

/** Groups with colons between them, of which the last may be an IPv4 address, as hexadecimal digits. */
function hexOf(groups: string): string {
  let hex = '';
  for (let start = 0, end = 0; start < groups.length; start = end + 1) {
    end = groups.indexOf(':', start);
    if (end < 0) end = groups.length;
    const group = groups.slice(start, end);
    hex += group.length > 4 ? ipv4Number(group).toString(16).padStart(8, '0') : group.padStart(4, '0');
  }
  return hex;
}

/** `::ffff:a.b.c.d`, as a dual-stack server sees an IPv4 client, becomes `a.b.c.d`. */
export function unmapped(address: Address): Address {
  return address >= MAPPED_START && address < MAPPED_END ? address - MAPPED_START : address;
}

/** The canonical text: RFC 5952 for IPv6. */
export function formatAddress(address: Address): string {
  if (address >= IPV6_START) return formatIpv6(address);
  const value = Number(address);
  return `${value >>> 24}.${(value >>> 16) & 255}.${(value >>> 8) & 255}.${value & 255}`;
}

function formatIpv6(address: Address): string {
  const hex = address.toString(16);
  const groups: string[] = [];
  // The longest run of zero groups, and the first of equal ones, becomes "::" if it has two or more.
  let [run, longest, longestEnd] = [0, 1, 0];
  for (let end = 5; end <= 33; end += 4) {
    let start = end - 4;
    while (start < end - 1 && hex[start] === '0') start++;
    const group = hex.slice(start, end);
    groups.push(group);
    run = group === '0' ? run + 1 : 0;
    if (run > longest) [longest, longestEnd] = [run, groups.length];
  }
  if (longestEnd === 0) return groups.join(':');
  return `${groups.slice(0, longestEnd - longest).join(':')}::${groups.slice(longestEnd).join(':')}`;
}

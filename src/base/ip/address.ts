import { isIPv4, isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';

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
const GROUP_SHIFTS = [112n, 96n, 80n, 64n, 48n, 32n, 16n, 0n];

export function familyOf(address: Address): Family {
  return address < IPV6_START ? 'ipv4' : 'ipv6';
}

/**
 * An address exactly as written: four decimal parts with no leading zero, or IPv6 with no zone. Node judges the text,
 * because ipaddr.js also reads octal, hexadecimal and short forms, on which programs disagree.
 */
export function parseAddress(text: string): Address | undefined {
  if (isIPv4(text)) return BigInt(ipaddr.IPv4.parse(text).octets.reduce((value, octet) => value * 256 + octet));
  if (!text.includes(':') || text.includes('%') || !isIPv6(text)) return undefined;
  // Without the 0, ipaddr.js would take ::1.2.3.4 for ::ffff:1.2.3.4.
  const { parts } = ipaddr.IPv6.parse(text.replace(/^::(?=\d+\.)/, '0::'));
  return IPV6_START + parts.reduce((value, part) => (value << 16n) | BigInt(part), 0n);
}

/** `::ffff:a.b.c.d`, as a dual-stack server sees an IPv4 client, becomes `a.b.c.d`. */
export function unmapped(address: Address): Address {
  return address >= MAPPED_START && address < MAPPED_END ? address - MAPPED_START : address;
}

/** The canonical text: RFC 5952 for IPv6. */
export function formatAddress(address: Address): string {
  if (address >= IPV6_START) {
    return new ipaddr.IPv6(GROUP_SHIFTS.map((shift) => Number((address >> shift) & 0xffffn))).toRFC5952String();
  }
  const value = Number(address);
  return new ipaddr.IPv4([value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255]).toString();
}

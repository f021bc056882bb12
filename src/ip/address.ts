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

const OCTET = '(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
// ipaddr.js would read 010.0.0.1 as octal and 66.249 as 66.0.0.249.
const IPV4 = new RegExp(`^${OCTET}\\.${OCTET}\\.${OCTET}\\.${OCTET}$`);

export function familyOf(address: Address): Family {
  return address < IPV6_START ? 'ipv4' : 'ipv6';
}

/** An address exactly as written: four decimal parts, or IPv6 with no zone. */
export function parseAddress(text: string): Address | undefined {
  if (!IPV4.test(text)) return text.includes(':') ? parseIpv6(text) : undefined;
  // A dot comes before "0" in ASCII. Capturing the parts instead costs a long list a tenth of its time.
  let [value, octet] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0) value = (value + octet) * 256;
    octet = digit < 0 ? 0 : octet * 10 + digit;
  }
  return BigInt(value + octet);
}

function parseIpv6(text: string): Address | undefined {
  if (text.length > 45 || text.includes('%')) return undefined;
  if (text.includes('.') && !IPV4.test(text.slice(text.lastIndexOf(':') + 1))) return undefined;
  try {
    // It would also read ::1.2.3.4 as ::ffff:1.2.3.4.
    return ipaddr.IPv6.parse(text.replace(/^::(?=\d+\.)/, '0::')).parts.reduce(
      (sum, part) => (sum << 16n) | BigInt(part),
      1n,
    );
  } catch {
    return undefined;
  }
}

/** `::ffff:a.b.c.d`, as a dual-stack server sees an IPv4 client, becomes `a.b.c.d`. */
export function unmapped(address: Address): Address {
  return address >= IPV6_START && (address - IPV6_START) >> 32n === 0xffffn ? address & 0xffff_ffffn : address;
}

/** The canonical text: RFC 5952 for IPv6. */
export function formatAddress(address: Address): string {
  if (address < IPV6_START) {
    const value = Number(address);
    return `${value >>> 24}.${(value >>> 16) & 255}.${(value >>> 8) & 255}.${value & 255}`;
  }
  const hex = address.toString(16);
  const parts = [1, 5, 9, 13, 17, 21, 25, 29].map((start) => Number.parseInt(hex.slice(start, start + 4), 16));
  return new ipaddr.IPv6(parts).toRFC5952String();
}

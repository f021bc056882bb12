import { type Address, parseAddress, unmapped } from '../base/ip/address.js';
import { prefixOf } from '../base/ip/prefix.js';
import { merge, overlaps, type RangeSet } from '../base/ip/ranges.js';

const DECORATED = /^(?:\[([^\]%]+)(?:%[^\]]*)?\](?::\d+)?|([\d.]+):\d+|([^%]*:[^%]*)%\w+)$/;

/** An address as servers log it: perhaps with brackets, a port or a zone, or IPv4 mapped into IPv6. */
export function parseClient(text: string): Address | undefined {
  const address = parseAddress(text) ?? parseAddress(DECORATED.exec(text)?.slice(1).find(Boolean) ?? '');
  return address === undefined ? undefined : unmapped(address);
}

/**
 * A key for a Map, different for each address. V8 hashes only a bigint's low 64 bits, which all addresses that end in
 * ::1 share, so the high bits are mixed into them.
 */
export function keyOf(address: Address): bigint {
  return address ^ BigInt.asUintN(64, (address >> 64n) * 0x9e3779b97f4a7c15n);
}

export function holds(set: RangeSet, address: Address): boolean {
  return overlaps(set, { first: address, last: address });
}

/** The documentation ranges are left out: examples use them for clients on the internet. */
export const PRIVATE = merge(
  ['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16']
    .concat('198.18.0.0/15', '224.0.0.0/3', '::/127', '64:ff9b::/32', 'fc00::/6')
    .map(prefixOf),
);

/** Whether the address is a proxy's, a NAT gateway's or a local host's, and so does not identify the client. */
export function isPrivate(address: Address): boolean {
  return holds(PRIVATE, address);
}

import { BITS, familyOf } from '../base/ip/address.js';
import { coverageOf } from '../base/ip/prefix.js';
import { isPublic } from '../base/ip/public.js';
import { covers, overlaps, type Range } from '../base/ip/ranges.js';
import { WIDEST_EVER } from './schema.js';
import type { Source } from './source.js';

/** No stranger is in these, so a range inside them may be of any width. */
const PRIVATE = coverageOf(
  '10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fe80::/10'.split(' '),
);

/** No packet comes from these, and a web server may match them with any IPv4 client. */
const MAPPED = coverageOf(['::ffff:0:0/96']);

const WIDEST_KEY = { ipv4: 'widestIpv4', ipv6: 'widestIpv6' } as const;

/** A range that a source's limits refuse. */
export interface Excess {
  index: number;
  fault: string;
  /** The setting that would admit it, if one can. */
  lift?: string | undefined;
}

/** Finds the worst range, so that the setting which admits it admits all of its kind. */
export function findExcess(ranges: readonly Range[], source: Source): Excess | undefined {
  const setting = (key: string, value: unknown): string => `set sources.${source.name}.${key} to ${value}`;
  let widest: { index: number; range: Range; length: number } | undefined;
  for (const [index, range] of ranges.entries()) {
    const family = familyOf(range.first);
    const hostBits = BITS[family] - source[WIDEST_KEY[family]];
    if ((range.last - range.first) >> BigInt(hostBits) === 0n || covers(PRIVATE, range)) continue;
    const length = BITS[family] - (range.last - range.first).toString(2).length;
    if (!widest || length < widest.length) widest = { index, range, length };
  }
  if (widest) {
    const family = familyOf(widest.range.first);
    const key = WIDEST_KEY[family];
    const lift = widest.length >= WIDEST_EVER[family] ? setting(key, widest.length) : undefined;
    const limit = lift ? `/${source[key]}` : `/${source[key]}, and ${key} cannot be below ${WIDEST_EVER[family]}`;
    return { index: widest.index, fault: `is wider than ${limit}`, lift };
  }
  const mapped = ranges.findIndex((range) => overlaps(MAPPED, range));
  if (mapped >= 0) return { index: mapped, fault: 'holds IPv4 addresses in IPv6 form; write them without ::ffff:' };
  const index = source.allowPrivate || source.addresses ? -1 : ranges.findIndex((range) => !isPublic(range));
  const fault = 'is not public unicast (it holds private or reserved addresses)';
  return index < 0 ? undefined : { index, fault, lift: setting('allowPrivate', true) };
}

export function describeExcess({ fault, lift }: Excess): string {
  return lift ? `${fault}; if that is right, ${lift}` : fault;
}

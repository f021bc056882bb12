// What a rule can ask of a packet. Each answer is yes, no, or not known.
import type { Family } from '../../base/ip/address.js';
import { parseRange } from '../../base/ip/prefix.js';
import { covers, merge, overlaps, type Range, type RangeSet } from '../../base/ip/ranges.js';

type NumberField = 'protocol' | 'sourcePort' | 'port' | 'originalPort' | 'segmentSize' | 'icmpType' | 'hopLimit';

/** An address or a number lies somewhere in its range. A field that is absent is not known. */
export type Packet = { [Field in 'source' | 'destination' | NumberField]?: Range | undefined } & {
  family: Family | 'arp';
  /** The interfaces. One that the packet does not have at this hook is empty. */
  in?: string | undefined;
  out?: string | undefined;
  /** `local`, `unicast` or `multicast`. */
  sourceType?: string | undefined;
  destinationType?: string | undefined;
  /** Conntrack's words for it, such as `new` and `dnat`. */
  state?: readonly string[] | undefined;
  flags?: readonly string[];
};

/** A condition that holds if the field has one of the values. */
export interface Match {
  field: keyof Packet | 'unknown';
  values: readonly string[];
  negated?: boolean;
  /** The name of the set that holds the values. */
  set?: string | undefined;
  /** For `flags`: of these flags, exactly `values` must be set. */
  mask?: readonly string[];
}

export const UNKNOWN: Match = { field: 'unknown', values: [] };
export const NEVER: Match = { field: 'family', values: [] };

/** The protocols and ICMPv6 types of the packets that are followed. Any other name is that of some other packet. */
export const NUMBERS = { tcp: 6, icmpv6: 58, 'ipv6-icmp': 58, 'nd-neighbor-solicit': 135, 'nd-neighbor-advert': 136 };

export function span(first: number | bigint, last = first): Range {
  return { first: BigInt(first), last: BigInt(last) };
}

function parseValue(field: Match['field'], value: string): Range | undefined {
  if (field === 'source' || field === 'destination') return parseRange(value);
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(value) ?? [];
  if (first) return span(Number(first), Number(last));
  const isName = (field === 'protocol' || field === 'icmpType') && /^[a-z][\w-]*$/.test(value);
  return isName ? span(NUMBERS[value as keyof typeof NUMBERS] ?? -1) : undefined;
}

const parsedRanges = new WeakMap<readonly string[], RangeSet | undefined>();

/** The addresses or numbers of a match. Undefined if some value is neither. */
export function rangesOf({ field, values }: Match): RangeSet | undefined {
  if (!parsedRanges.has(values)) {
    const ranges = values.flatMap((value) => parseValue(field, value) ?? []);
    parsedRanges.set(values, ranges.length === values.length ? merge(ranges) : undefined);
  }
  return parsedRanges.get(values);
}

function hasWord(words: readonly string[] | string | undefined, values: readonly string[]): boolean | undefined {
  if (words === undefined || values.some((value) => !/^[a-z]\w*$/.test(value))) return undefined;
  return [words].flat().some((word) => values.includes(word));
}

function hasValue(packet: Packet, match: Match): boolean | undefined {
  const { field, values, mask = [] } = match;
  switch (field) {
    case 'unknown':
      return undefined;
    case 'family':
    case 'sourceType':
    case 'destinationType':
    case 'state':
      return hasWord(packet[field], values);
    case 'flags': {
      const masked = packet.flags?.filter((flag) => mask.includes(flag));
      return masked && masked.length === values.length && masked.every((flag) => values.includes(flag));
    }
    case 'in':
    case 'out': {
      const name = packet[field];
      if (name === undefined) return values.every((value) => value === 'lo') ? false : undefined;
      return values.some((value) => (value.endsWith('*') ? name.startsWith(value.slice(0, -1)) : name === value));
    }
    default: {
      const [range, ranges] = [packet[field], rangesOf(match)];
      if (ranges?.length === 0) return false;
      if (!range || !ranges) return undefined;
      if (covers(ranges, range)) return true;
      return overlaps(ranges, range) ? undefined : false;
    }
  }
}

/** Whether the packet meets every condition. Undefined if that depends on something that is not known. */
export function meets(packet: Packet, matches: readonly Match[]): boolean | undefined {
  let known = true;
  for (const match of matches) {
    const has = hasValue(packet, match);
    if (has === Boolean(match.negated)) return false;
    if (has === undefined) known = false;
  }
  return known || undefined;
}

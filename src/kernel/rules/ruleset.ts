// One model of the kernel's rules, whichever tool wrote them.
import { type Address, type Family, parseAddress } from '../../base/ip/address.js';
import { parseRange } from '../../base/ip/prefix.js';
import { covers, merge, type RangeSet } from '../../base/ip/ranges.js';

/** A TCP packet. A field that is undefined is not known. */
export interface Packet {
  family: Family;
  source: Address | undefined;
  destination: Address | undefined;
  sourcePort: number;
  port: number;
  /** The port that the client asked for, before any DNAT. */
  originalPort: number;
  /** The interfaces. A packet for this host has an empty `out`, and one from it an empty `in`. */
  in: string | undefined;
  out: string | undefined;
  destinationType: 'local' | 'unicast';
  /** Conntrack's words for it: `new` or `established`, and `dnat`. */
  state: readonly string[] | undefined;
  flags: readonly string[];
}

/** A condition that holds if the field has one of the values. */
export interface Match {
  field: keyof Packet | 'protocol' | 'unknown';
  values: readonly string[];
  negated?: boolean;
  /** The name of the set that holds the values. */
  set?: string | undefined;
  /** For `flags`: of these flags, exactly `values` must be set. */
  mask?: readonly string[];
}

export const UNKNOWN: Match = { field: 'unknown', values: [] };
export const NEVER: Match = { field: 'protocol', values: [] };

export type Action =
  | { type: 'accept' | 'drop' | 'return' | 'unknown' }
  | { type: 'jump' | 'goto'; chain: string }
  /** With no address it is a redirect to this host. */
  | { type: 'dnat'; address: Address | undefined; port: number | undefined };

export interface Rule {
  /** As the tool prints it. */
  text: string;
  matches: readonly Match[];
  /** Undefined for a rule that only counts, logs or marks. */
  action: Action | undefined;
}

export interface Table {
  /** `nft`, or the command that edits the table, such as `ip6tables-legacy`. */
  tool: string;
  /** Such as `inet filter` for nft, and `filter` for iptables. */
  name: string;
  chains: Map<string, Rule[]>;
  hooks: BaseChain[];
}

/** A chain that the kernel calls. Any other chain sees a packet only through a jump. */
export interface BaseChain {
  table: Table;
  name: string;
  hook: string;
  priority: number;
  isNat: boolean;
  policy: 'accept' | 'drop';
  /** The packets that it sees. */
  matches: readonly Match[];
}

export type Ruleset = readonly Table[];

export function rulesOf(table: Table): Rule[] {
  return [...table.chains.values()].flat();
}

const parsedRanges = new WeakMap<readonly string[], RangeSet | undefined>();

/** The addresses of a `source` or `destination` match. Undefined if some value is not a range. */
export function rangesOf({ values }: Match): RangeSet | undefined {
  if (!parsedRanges.has(values)) {
    const ranges = values.flatMap((value) => parseRange(value) ?? []);
    parsedRanges.set(values, ranges.length === values.length ? merge(ranges) : undefined);
  }
  return parsedRanges.get(values);
}

function hasValue(packet: Packet, match: Match): boolean | undefined {
  const { field, values, mask = [] } = match;
  switch (field) {
    case 'unknown':
      return undefined;
    case 'protocol':
      return values.includes('tcp') || values.includes('6');
    case 'family':
    case 'destinationType':
      return values.includes(packet[field]);
    case 'state':
      return packet.state?.some((state) => values.includes(state));
    case 'flags':
      return mask.every((flag) => packet.flags.includes(flag) === values.includes(flag));
    case 'source':
    case 'destination': {
      const [address, ranges] = [packet[field], rangesOf(match)];
      return address === undefined ? undefined : ranges && covers(ranges, { first: address, last: address });
    }
    case 'in':
    case 'out': {
      const name = packet[field];
      if (name === undefined) return values.every((value) => value === 'lo') ? false : undefined;
      return values.some((value) => (value.endsWith('*') ? name.startsWith(value.slice(0, -1)) : name === value));
    }
    default: {
      const ranges = values.map((value) => value.split('-').map(Number));
      if (ranges.flat().some(Number.isNaN)) return undefined;
      return ranges.some(([first = 0, last = first]) => first <= packet[field] && packet[field] <= last);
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

/** A translation to `ADDRESS`, `ADDRESS:PORT`, `[ADDRESS]:PORT` or `:PORT`. A range or a map is unknown. */
export function dnatTo(target: string): Action {
  const [, host = target, port] = /^\[?([\d.]*|(?<=\[).*(?=\]))\]?:(\d+)$/.exec(target) ?? [];
  const address = parseAddress(host.replace(/^\[|\]$/g, ''));
  // Whether the kernel lets a packet through to 127.0.0.1 depends on a sysctl.
  if ((host && address === undefined) || host.startsWith('127.')) return { type: 'unknown' };
  return { type: 'dnat', address, port: port ? Number(port) : undefined };
}

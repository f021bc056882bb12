// One model of the kernel's rules, whichever tool wrote them.
import { type Address, parseAddress } from '../../base/ip/address.js';
import type { Match } from './packet.js';

export type Action =
  /** `unknown` may do anything with the packet. */
  | { type: 'accept' | 'drop' | 'return' | 'snat' | 'unknown' }
  | { type: 'jump' | 'goto'; chain: string }
  /** What is undefined stays as it was. `local` is this host's address on the interface of arrival. */
  | { type: 'dnat'; address: Address | 'local' | undefined; port: number | undefined };

export interface Rule {
  /** As the tool prints it. */
  text: string;
  /** The name of its chain. */
  chain: string;
  matches: readonly Match[];
  /** Undefined for a rule that only counts, logs or marks. */
  action: Action | undefined;
}

/** The elements of each named set or map. */
export type Sets = ReadonlyMap<string, readonly string[]>;

export interface Table {
  /** `nft`, or the command that edits the table, such as `ip6tables-legacy`. */
  tool: string;
  /** Such as `inet filter` for nft, and `filter` for iptables. */
  name: string;
  sets: Sets;
  chains: Map<string, Rule[]>;
  hooks: BaseChain[];
}

/** A chain that the kernel calls. Any other chain sees a packet only through a jump. */
export interface BaseChain {
  table: Table;
  name: string;
  /** Each chain of a bridge has the hook `bridge`. */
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

/** A translation to `ADDRESS`, `ADDRESS:PORT`, `[ADDRESS]:PORT` or `:PORT`. A range or a map is unknown. */
export function dnatTo(target: string, otherwise?: 'local'): Action {
  const [, host = target, port] = /^\[?([\d.]*|(?<=\[).*(?=\]))\]?:(\d+)$/.exec(target) ?? [];
  const address = parseAddress(host.replace(/^\[|\]$/g, ''));
  // Whether the kernel lets a packet through to loopback depends on a sysctl.
  if ((host && address === undefined) || /^(127\.|\[?::1\]?$)/.test(host)) return { type: 'unknown' };
  return { type: 'dnat', address: address ?? otherwise, port: port ? Number(port) : undefined };
}

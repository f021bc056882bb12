import { type Address, formatAddress } from '../../base/ip/address.js';
import type { RobotsHabit } from '../../catalogue/agents.js';
import type { DnsStep } from '../../verdict/dns.js';
import { classOf } from '../../verdict/operators.js';
import type { Judgement, Reason, Verdict } from '../../verdict/verdict.js';

/** One result of `verify --json` and of the library. A key that does not apply is undefined. */
export interface VerifyResult {
  /** In canonical form. */
  address: string;
  verdict: Verdict;
  /** The source that the address belongs to. */
  source: string | null;
  /** Only the library gives `no-address`, for an address that it cannot read, and `robots-txt`. */
  reason: Reason | 'no-address' | 'robots-txt';
  /** The published prefix, if the address is listed. */
  prefix?: string;
  operator?: string;
  class?: string;
  robots?: RobotsHabit | null;
  /** The operator whose general network holds the address, though no crawler's range does. */
  network?: string;
  /** The sources that would settle the verdict if they were on. */
  sourcesOff?: readonly string[];
  /** The queries, if DNS was asked. */
  dns?: readonly DnsStep[];
}

export function resultOf(address: Address, judgement: Judgement): VerifyResult {
  const { verdict, reason, source, prefix, network, sourcesOff, steps } = judgement;
  const kind = source && classOf(source);
  return {
    address: formatAddress(address),
    verdict,
    source: source?.name ?? null,
    reason,
    prefix: prefix?.cidr,
    operator: source?.operator,
    class: kind?.name,
    robots: kind?.robots,
    network,
    sourcesOff,
    dns: steps,
  };
}

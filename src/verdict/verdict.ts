import type { Address } from '../ip/address.js';
import type { Prefix } from '../ip/prefix.js';
import type { Agent } from '../sources/agents.js';
import type { Source } from '../sources/catalogue.js';
import type { Feed } from '../sources/feed.js';
import { holds, isPrivate } from './client.js';
import type { DnsEvidence } from './dns.js';
import type { Era, Standing } from './period.js';

export const VERDICTS = ['genuine', 'customer', 'fake', 'unknown'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Why a verdict cannot be told. */
export type Doubt = 'private' | 'proxy' | 'dns-failed' | 'held' | 'listed-later' | 'ranges-missing' | 'ranges-stale';
export type Reason = 'listed' | 'confirmed' | 'unlisted' | 'unconfirmed' | Doubt;

export interface Finding {
  verdict: Verdict;
  reason: Reason;
  /** The source that the address belongs to. */
  source?: Source;
  prefix?: Prefix;
  /** The operator whose general network holds the address, though no crawler's range does. */
  network?: string;
}

export interface Question {
  address: Address;
  /** Without a claim, the question is whether the address is any known crawler's. */
  claim: Agent | undefined;
  era: Era;
  /** The operators to consider when nothing is claimed, whose ranges must be complete for a `fake` with no DNS. */
  expected?: readonly string[];
}

/** The verdict from the ranges, and from DNS if it was asked. Whatever cannot be told is `unknown`. */
export function judge({ address, claim, era, expected }: Question, dns?: DnsEvidence): Finding {
  if (isPrivate(address)) return { verdict: 'unknown', reason: 'private' };
  const relevant = ({ operator }: Source): boolean => !claim || operator === claim.operator;
  const near = holds(era.mentioned, address) ? era.standings.filter(({ source }) => relevant(source)) : [];
  const within = ({ addresses }: Feed): boolean => holds(addresses, address);

  let network: string | undefined;
  for (const { source, feeds } of near) {
    const feed = feeds.find(within);
    if (!feed) continue;
    if (!source.listable) network = source.operator;
    else return { verdict: standing(source, claim), reason: 'listed', source, prefix: prefixIn(feed, address) };
  }
  const source = dns?.confirmed.find(relevant);
  if (source) return { verdict: standing(source, claim), reason: 'confirmed', source };

  let doubt: Doubt | undefined;
  if (near.some(({ source, later }) => source.listable && later.some(within))) doubt = 'listed-later';
  else if (near.some(({ source, held }) => source.listable && held.some(within))) doubt = 'held';
  else if (dns?.unanswered.some(relevant)) doubt = 'dns-failed';
  else doubt = gapIn(era, claim ? [claim.operator] : expected, dns !== undefined);
  if (doubt) return { verdict: 'unknown', reason: doubt, network };
  return { verdict: 'fake', reason: dns ? 'unconfirmed' : 'unlisted', network };
}

/** Whether DNS has anything to add to what the ranges said. */
export function wantsDns({ claim, era }: Question, { reason }: Finding): boolean {
  if (reason === 'listed' || reason === 'private') return false;
  return !claim || hasMasks(era, claim.operator);
}

function standing({ control }: Source, claim: Agent | undefined): Verdict {
  return control === 'customers' || (control === 'users' && claim?.kind === 'crawler') ? 'customer' : 'genuine';
}

/** What keeps the ranges from ruling an address out, for those operators that DNS has not answered for. */
function gapIn(era: Era, operators: readonly string[] | undefined, askedDns: boolean): Doubt | undefined {
  let gap: Doubt | undefined;
  for (const { source, feeds, stale } of era.standings) {
    if ((feeds.length > 0 && !stale) || !source.listable || !operators?.includes(source.operator)) continue;
    if (askedDns && hasMasks(era, source.operator)) continue;
    if (feeds.length === 0) return 'ranges-missing';
    gap = 'ranges-stale';
  }
  return gap;
}

function hasMasks({ standings }: Era, operator: string): boolean {
  return standings.some(({ source }: Standing) => source.operator === operator && source.dnsMasks.length > 0);
}

/** The narrowest published prefix around an address that the feed holds. */
function prefixIn({ prefixes }: Feed, address: Address): Prefix {
  let [low, high] = [0, prefixes.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((prefixes[middle] as Prefix).first <= address) low = middle + 1;
    else high = middle;
  }
  while ((prefixes[low - 1] as Prefix).last < address) low--;
  return prefixes[low - 1] as Prefix;
}

import type { Address } from '../base/ip/address.js';
import { networkAround, type Prefix } from '../base/ip/prefix.js';
import { overlaps } from '../base/ip/ranges.js';
import type { Agent } from '../catalogue/agents.js';
import { DEFAULT_SOURCES } from '../catalogue/catalogue.js';
import type { Feed } from '../sources/feed.js';
import type { Source } from '../sources/source.js';
import { holds, isPrivate } from './client.js';
import type { DnsEvidence, DnsStep } from './dns.js';
import type { Period, SourceRanges } from './period.js';

export const VERDICTS = ['genuine', 'customer', 'fake', 'unknown'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** Why a verdict is `unknown`. */
export type Doubt =
  | 'private'
  | 'proxy'
  | 'dns-failed'
  | 'held'
  | 'listed-later'
  | 'before-snapshots'
  | 'source-off'
  | 'ranges-missing'
  | 'ranges-stale';
export type Reason = 'listed' | 'confirmed' | 'unlisted' | 'unconfirmed' | Doubt;

export interface Question {
  address: Address;
  /** Without a claim, the question is whether the address is any known crawler's. */
  claim: Agent | undefined;
  period: Period;
}

/** A verdict with its evidence. Many addresses may share one, so it is never changed. */
export interface Judgement {
  verdict: Verdict;
  reason: Reason;
  /** The source that the address belongs to. */
  source?: Source;
  prefix?: Prefix;
  /** The operator whose general network holds the address, though no crawler's range does. */
  network?: string;
  /** With `source-off`: the names of the sources to turn on. */
  sourcesOff?: readonly string[];
  /** The queries, if DNS was asked. */
  steps?: readonly DnsStep[];
}

/** The verdict from the ranges, and from DNS if it was asked. Whatever cannot be told is `unknown`. */
export function judge(question: Question, dns?: DnsEvidence): Judgement {
  const { address, claim, period } = question;
  const isKnown = holds(period.known, address);
  if (isKnown || dns) return weigh(question, isKnown, dns);
  const stranger = period.strangers.get(claim);
  if (stranger) return stranger;
  const judgement = weigh(question, false, undefined);
  period.strangers.set(claim, judgement);
  return judgement;
}

function weigh({ address, claim, period }: Question, isKnown: boolean, dns: DnsEvidence | undefined): Judgement {
  if (isPrivate(address)) return { verdict: 'unknown', reason: 'private' };
  const claimed = ({ operator }: Source): boolean => !claim || operator === claim.operator;
  const candidates = isKnown ? period.sources.filter(({ source }) => claimed(source)) : [];

  let network: string | undefined;
  for (const { source, feeds } of candidates) {
    const feed = feeds.find(({ addresses }) => holds(addresses, address));
    if (!feed) continue;
    if (!source.listable) network = source.operator;
    else return { verdict: verdictIn(source, claim), reason: 'listed', source, prefix: prefixIn(feed, address) };
  }
  const source = dns?.confirmed.find(claimed);
  if (source) return { verdict: verdictIn(source, claim), reason: 'confirmed', source };

  if (holds(period.proxies, address)) return { verdict: 'unknown', reason: 'proxy' };
  const doubt = doubtAbout(address, candidates) ?? (dns?.unanswered.some(claimed) ? 'dns-failed' : undefined);
  if (doubt) return { verdict: 'unknown', reason: doubt, network };
  const nearby = claim ? [] : candidates.filter(({ networks }) => networks && holds(networks, address));
  const gaps = [...gapsIn(period, claim), ...nearby].filter(({ source }) => !dns || !dnsSettles(period, source, claim));
  if (gaps.length === 0) return { verdict: 'fake', reason: dns ? 'unconfirmed' : 'unlisted', network };
  const sourcesOff = gaps.filter(({ enabled }) => !enabled).map(({ source }) => source.name);
  if (sourcesOff.length > 0) return { verdict: 'unknown', reason: 'source-off', network, sourcesOff };
  const missing = gaps.some(({ feeds }) => feeds.length === 0);
  return { verdict: 'unknown', reason: missing ? 'ranges-missing' : 'ranges-stale', network };
}

/** Whether every address gets the same verdict under either claim. */
export function isJudgedAlike(a: Agent, b: Agent): boolean {
  return a.operator === b.operator && a.kind === b.kind && a.source === b.source;
}

/** Whether DNS has anything to add to what the ranges said. */
export function wantsDns({ claim, period }: Question, { reason }: Judgement): boolean {
  if (reason === 'listed' || reason === 'private' || reason === 'proxy') return false;
  return !claim || hasMasks(period, claim.operator);
}

/** Whether an address can be called fake only while this source's ranges are complete. */
export function isNeeded({ source, enabled }: SourceRanges, claim: Agent | undefined): boolean {
  if (!source.listable) return false;
  if (!claim) return enabled || DEFAULT_SOURCES.has(source.name);
  return claim.source ? source.name === claim.source : source.operator === claim.operator;
}

/** The needed sources whose ranges are missing or stale. */
function gapsIn({ sources }: Period, claim: Agent | undefined): SourceRanges[] {
  return sources.filter((ranges) => (ranges.stale || ranges.feeds.length === 0) && isNeeded(ranges, claim));
}

/** The verdict on an address that belongs to the source. */
function verdictIn({ control }: Source, claim: Agent | undefined): Verdict {
  return control === 'customers' || (control === 'users' && claim?.kind === 'crawler') ? 'customer' : 'genuine';
}

/** Why an address that is not listed may still be a crawler's. */
function doubtAbout(address: Address, candidates: readonly SourceRanges[]): Doubt | undefined {
  if (candidates.length === 0) return undefined;
  const crawlers = candidates.filter(({ source }) => source.listable);
  const listsIt = ({ addresses }: Feed): boolean => holds(addresses, address);
  const sharesNetwork = ({ addresses }: Feed): boolean => overlaps(addresses, networkAround(address));
  if (crawlers.some(({ later }) => later.some(listsIt))) return 'listed-later';
  if (crawlers.some(({ held }) => held.some(listsIt))) return 'held';
  return crawlers.some(({ early, feeds }) => early && feeds.some(sharesNetwork)) ? 'before-snapshots' : undefined;
}

/** Whether DNS can stand in for a source's ranges. Google's agents have no mask, so it cannot for a fetcher's claim. */
function dnsSettles(period: Period, source: Source, claim: Agent | undefined): boolean {
  return claim?.kind === 'fetcher' ? source.dnsMasks.length > 0 : hasMasks(period, source.operator);
}

function hasMasks({ sources }: Period, operator: string): boolean {
  return sources.some(({ source }) => source.operator === operator && source.dnsMasks.length > 0);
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

import type { Address } from '../base/ip/address.js';
import { networkAround, type Prefix } from '../base/ip/prefix.js';
import { overlaps } from '../base/ip/ranges.js';
import type { Agent } from '../catalogue/agents.js';
import { DEFAULT_SOURCES } from '../catalogue/catalogue.js';
import type { Feed } from '../sources/feed.js';
import { hasRanges, isCrawler, proofOf, type Source } from '../sources/source.js';
import { holds, isPrivate } from './client.js';
import type { DnsEvidence, DnsStep } from './dns.js';
import { type Period, type SourceRanges, usualNetworks } from './period.js';
import type { REASONS } from './reasons.js';

export const VERDICTS = ['genuine', 'customer', 'fake', 'unknown'] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Reason = keyof typeof REASONS;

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
  const isKnown = holds(period.known, address) || (!claim && holds(usualNetworks(period), address));
  if (isKnown || dns) return weigh(question, isKnown, dns);
  const stranger = period.strangers.get(claim);
  if (stranger) return stranger;
  const judgement = weigh(question, false, undefined);
  period.strangers.set(claim, judgement);
  return judgement;
}

function weigh(question: Question, isKnown: boolean, dns: DnsEvidence | undefined): Judgement {
  const { address, claim, period } = question;
  if (claim?.proof === 'none') return { verdict: 'unknown', reason: 'no-proof' };
  if (isPrivate(address)) return { verdict: 'unknown', reason: 'private' };
  const isProxy = holds(period.proxies, address);
  // A CDN's list is a source too, and says nothing of who is behind the CDN.
  if (isProxy && !claim) return { verdict: 'unknown', reason: 'proxy' };
  const claimed = (source: Source): boolean => speaksFor(source, claim);
  const candidates = isKnown ? period.withFiles.filter(({ source }) => claimed(source)) : [];

  let network: string | undefined;
  for (const { source, feeds } of candidates) {
    const feed = feeds.find(({ addresses }) => holds(addresses, address));
    if (!feed) continue;
    if (isWholeNetwork(source)) network = source.operator;
    else return { verdict: verdictIn(source, claim), reason: 'listed', source, prefix: prefixIn(feed, address) };
  }
  const source = dns?.confirmed.find(claimed);
  if (source) return { verdict: verdictIn(source, claim), reason: 'confirmed', source };

  if (isProxy) return { verdict: 'unknown', reason: 'proxy' };
  const doubt = doubtAbout(address, candidates);
  if (doubt) return { verdict: 'unknown', reason: doubt, network };
  return { ...weighStranger(question, dns), network };
}

/** The verdict on an address that neither the ranges nor DNS vouch for. It is fake only if the proof is complete. */
function weighStranger({ address, claim, period }: Question, dns: DnsEvidence | undefined): Judgement {
  const isNear = ({ source }: SourceRanges): boolean =>
    speaksFor(source, claim) && holds(usualNetworks(source), address);
  const nearby = claim ? [] : period.sources.filter(isNear);
  const needed = period.sources.filter((ranges) => isNeeded(ranges, claim) || nearby.includes(ranges));
  const isUnanswered = dns?.unanswered.some((source) => speaksFor(source, claim));
  const isDenied = dns !== undefined && !isUnanswered;
  const gaps = needed.flatMap((ranges) => {
    const reason = gapIn(ranges, address);
    const isSettled = isDenied && reason !== 'too-old' && dnsSettles(ranges.source, claim);
    return reason && !isSettled ? [{ reason, name: ranges.source.name }] : [];
  });

  if (isUnanswered) {
    // A fake can break its own reverse zone, and must gain nothing by that.
    const rangesDecide = dns?.brokenZone && gaps.length === 0 && !period.sources.some(isNear);
    if (!rangesDecide) return { verdict: 'unknown', reason: 'dns-failed' };
  }
  const sourcesOff = gaps.filter(({ reason }) => reason === 'source-off').map(({ name }) => name);
  if (sourcesOff.length > 0) return { verdict: 'unknown', reason: 'source-off', sourcesOff };
  const gap = gaps.find(({ reason }) => reason === 'ranges-missing') ?? gaps[0];
  if (gap) return { verdict: 'unknown', reason: gap.reason };
  const isComplete = claim ? claim.proof === 'complete' : nearby.every(({ source }) => source.proof === 'complete');
  if (!isComplete) return { verdict: 'unknown', reason: 'partial-proof' };
  return { verdict: 'fake', reason: isDenied ? 'unconfirmed' : 'unlisted' };
}

/** Why a source's ranges cannot show that the address is not the source's. */
function gapIn(ranges: SourceRanges, address: Address): Reason | undefined {
  const { source, enabled, feeds, stale, outOfReach, unchecked } = ranges;
  if (proofOf(source) === 'none') return 'no-proof';
  if (outOfReach) return 'too-old';
  if (!hasRanges(source)) return 'dns-needed';
  if (!enabled) return 'source-off';
  if (feeds.length === 0) return 'ranges-missing';
  if (stale) return 'ranges-stale';
  return unchecked && holds(unchecked, address) ? 'ranges-unchecked' : undefined;
}

/** Whether every address gets the same verdict under either claim. */
export function isJudgedAlike(a: Agent, b: Agent): boolean {
  return a.operator === b.operator && a.kind === b.kind && a.proof === b.proof && `${a.sources}` === `${b.sources}`;
}

/** Whether DNS has anything to add to what the ranges said. */
export function wantsDns({ claim, period }: Question, { reason }: Judgement): boolean {
  if (reason === 'listed' || reason === 'private' || reason === 'proxy') return false;
  if (!claim) return true;
  const hasMasks = ({ source }: SourceRanges): boolean => source.dnsMasks.length > 0 && speaksFor(source, claim);
  return claim.proof !== 'none' && period.sources.some(hasMasks);
}

/** Whether the source plays a part in the verdict. A list that is no crawler's plays none on a claim. */
export function speaksFor(source: Source, claim: Agent | undefined): boolean {
  if (!claim) return true;
  if (source.operator !== claim.operator) return claim.sources.includes(source.name);
  return isCrawler(source) || isWholeNetwork(source);
}

/** Whether it lists all that an operator has, its customers' machines included, and so vouches for nobody. */
export function isWholeNetwork(source: Source): boolean {
  return !source.listable && !isCrawler(source);
}

/** Whether an address can be called fake only while this source's ranges are complete. */
export function isNeeded({ source, enabled }: SourceRanges, claim: Agent | undefined): boolean {
  // Google moves agents between its files, so each needs all five.
  const isDefault = DEFAULT_SOURCES.has(source.name);
  if (claim) return claim.sources.includes(source.name) || (isDefault && source.operator === claim.operator);
  return isDefault || (enabled && !isWholeNetwork(source));
}

/** The verdict on an address that belongs to the source. */
function verdictIn({ control }: Source, claim: Agent | undefined): Verdict {
  return control === 'customers' || (control === 'users' && claim?.kind === 'crawler') ? 'customer' : 'genuine';
}

/** Why an address that is not listed may still be a crawler's. */
function doubtAbout(address: Address, candidates: readonly SourceRanges[]): Reason | undefined {
  if (candidates.length === 0) return undefined;
  const crawlers = candidates.filter(({ source }) => !isWholeNetwork(source));
  const listsIt = ({ addresses }: Feed): boolean => holds(addresses, address);
  const sharesNetwork = ({ addresses }: Feed): boolean => overlaps(addresses, networkAround(address));
  if (crawlers.some(({ later }) => later.some(listsIt))) return 'listed-later';
  if (crawlers.some(({ held }) => held.some(listsIt))) return 'held';
  return crawlers.some(({ early, feeds }) => early && feeds.some(sharesNetwork)) ? 'before-snapshots' : undefined;
}

/** Whether DNS can stand in for a source's ranges. Google's agents have no mask, so it cannot for a fetcher's claim. */
function dnsSettles(source: Source, claim: Agent | undefined): boolean {
  if (source.dnsMasks.length > 0) return source.dnsProof !== 'partial';
  return DEFAULT_SOURCES.has(source.name) && claim?.kind !== 'fetcher';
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

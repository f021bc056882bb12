import { type Address, IPV6_START } from '../../../base/ip/address.js';
import { isPrivate, keyOf } from '../../../verdict/client.js';
import type { Client } from './sender.js';
import { entry } from './tally.js';

/** A peer that passes on the requests of this many different agents is taken for a proxy. */
export const PROXY_AGENTS = 20;
/** So is one that names this many different visitors in X-Forwarded-For, on requests that claim no crawler. */
export const PROXY_VISITORS = 5;
/** This many peers do not all end in zero by chance. */
const ANONYMISED_PEERS = 5;
/** A sample too thin to show that many agents suggests them if its different agents outnumber its repeats by this much. */
const THIN_AGENTS = 7;
/** An estimate from so thin a sample is rough, so its ordinary requests must be this many times the claims. */
const THIN_MARGIN = 2;

/** A sampled request that claims no crawler. Such requests show the peers that are proxies. */
export interface Sample {
  peer: Address;
  agent: string;
  /** How many requests it stands for. */
  weight: number;
  /** The address that it was forwarded for, if any. */
  visitor?: Client | undefined;
}

/**
 * Gives a test for proxies: a peer, or its /24, that forwards for several visitors, or whose requests are mostly
 * ordinary and come from many agents. Where /16s of that kind bring most of the traffic, the site is behind a CDN,
 * and the test covers them whole, because a CDN spreads its requests over many /24s. `eachClaim` visits every
 * peer's claims.
 */
export function proxyFinder(
  sample: readonly Sample[],
  eachClaim: (visit: (peer: Address, claims: number) => void) => void,
): (peer: Address) => boolean {
  /** Gives a test for whether a peer's group has more ordinary requests than claims. */
  function isOrdinaryBy<Key>(
    groupOf: (peer: Address) => Key,
    groups: Map<Key, Sample[]>,
    mayBeThin: boolean,
  ): (peer: Address) => boolean {
    const leads = new Map<Key, number>();
    groups.forEach((members, key) => {
      const ordinary = ordinaryRequests(members, mayBeThin);
      if (ordinary > 0) leads.set(key, ordinary);
    });
    if (leads.size === 0) return () => false;
    eachClaim((peer, claims) => {
      const lead = leads.get(groupOf(peer));
      if (lead !== undefined) leads.set(groupOf(peer), lead - claims);
    });
    return (peer) => (leads.get(groupOf(peer)) ?? 0) > 0;
  }

  const subnets = largeGroups(sample, subnetOf);
  const bySubnet = isOrdinaryBy(subnetOf, subnets, true);
  const byPeer = isOrdinaryBy(keyOf, largeGroups([...subnets.values()].flat(), keyOf), true);
  // Any /16 of ordinary visitors has a few sampled agents, so there a thin sample shows nothing.
  const byNetwork = isOrdinaryBy(networkOf, largeGroups(sample, networkOf), false);
  const proxied = sample.filter(({ peer }) => (byPeer(peer) || bySubnet(peer) || byNetwork(peer)) && !isPrivate(peer));
  const isBehindCdn = weightOf(proxied) > weightOf(sample) / 2;
  const cdn = new Set(isBehindCdn ? proxied.map(({ peer }) => networkOf(peer)) : []);
  return (peer) => cdn.has(networkOf(peer)) || byPeer(peer) || bySubnet(peer);
}

/** The groups that have enough samples to show anything. */
function largeGroups<Key>(sample: readonly Sample[], groupOf: (peer: Address) => Key): Map<Key, Sample[]> {
  const groups = new Map<Key, Sample[]>();
  for (const each of sample) entry(groups, groupOf(each.peer), () => []).push(each);
  groups.forEach((members, key) => {
    if (members.length < PROXY_VISITORS) groups.delete(key);
  });
  return groups;
}

/** How many requests a group's samples stand for, if they have several visitors or many agents, and otherwise 0. */
function ordinaryRequests(members: readonly Sample[], mayBeThin: boolean): number {
  // No number of claims outweighs that.
  if (new Set(members.map(({ visitor }) => visitor).filter(Boolean)).size >= PROXY_VISITORS) return Infinity;
  const agents = new Set(members.map(({ agent }) => agent)).size;
  const requests = weightOf(members);
  if (agents >= PROXY_AGENTS) return requests;
  const [repeats, estimatedAgents] = [members.length - agents, (agents * requests) / members.length];
  return mayBeThin && agents - repeats >= THIN_AGENTS && estimatedAgents >= PROXY_AGENTS ? requests / THIN_MARGIN : 0;
}

/** Rounded like this, the weights have the same sum in whatever order the threads have brought them. */
function weightOf(sample: readonly Sample[]): number {
  return sample.reduce((sum, { weight }) => sum + Math.fround(weight), 0);
}

/** Whether the server zeroes the end of each address for privacy, which can move a crawler out of its range. */
export function isAnonymised(sample: readonly Sample[]): boolean {
  if (sample.some(({ peer }) => !endsInZero(peer) && !isPrivate(peer))) return false;
  return new Set(sample.flatMap(({ peer }) => (isPrivate(peer) ? [] : keyOf(peer)))).size >= ANONYMISED_PEERS;
}

export function endsInZero(address: Address): boolean {
  return (address & 0xffn) === 0n;
}

/** Its /24, or for IPv6 its /48. */
function subnetOf(address: Address): number {
  return address < IPV6_START ? Number(address) >>> 8 : Number(address >> 80n);
}

/** Its /16, or for IPv6 its /32. */
function networkOf(address: Address): number {
  return address < IPV6_START ? Number(address) >>> 16 : Number(address >> 96n);
}

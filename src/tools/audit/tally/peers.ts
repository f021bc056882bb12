import { type Address, IPV6_START } from '../../../base/ip/address.js';
import { isPrivate, keyOf } from '../../../verdict/client.js';
import type { Client } from './sender.js';

/** A peer that passes on the requests of this many different agents is taken for a proxy. */
export const PROXY_AGENTS = 20;
/** So is one that names this many different visitors in X-Forwarded-For, on requests that claim no crawler. */
export const PROXY_VISITORS = 5;
/** This many peers do not all end in zero by chance. */
const ANONYMISED_PEERS = 5;
/** A sample too thin to show that many suggests them if its different agents outnumber its repeats by this much. */
const THIN_AGENTS = 7;
/** An estimate from so thin a sample is rough, so its ordinary requests must be this many times the claims. */
const THIN_MARGIN = 2;

/** For each sampled request that claims no crawler: its peer, a hash of its agent, and how many it stands for. */
export interface SampleData {
  peers: Address[];
  agents: number[];
  weights: number[];
  /** The address that it was forwarded for, if any. */
  visitors: (Client | undefined)[];
}

/** The ordinary requests that the scan has sampled, which show the peers that are proxies. Their order never matters. */
export class PeerSample {
  readonly #data: SampleData = { peers: [], agents: [], weights: [], visitors: [] };

  add(peer: Address, agent: string, weight: number, visitor?: Client): void {
    let hash = 0;
    for (let at = 0; at < agent.length && at < 400; at++) hash = (Math.imul(hash, 31) + agent.charCodeAt(at)) | 0;
    // Rounded like this, the weights have the same sum in any order.
    this.#push(peer, hash, Math.fround(weight), visitor);
  }

  data(): SampleData {
    return this.#data;
  }

  merge({ peers, agents, weights, visitors }: SampleData): void {
    for (const [at, peer] of peers.entries())
      this.#push(peer, agents[at] as number, weights[at] as number, visitors[at]);
  }

  #push(peer: Address, agent: number, weight: number, visitor: Client | undefined): void {
    const { peers, agents, weights, visitors } = this.#data;
    peers.push(peer);
    agents.push(agent);
    weights.push(weight);
    visitors.push(visitor);
  }

  /**
   * Gives a test for proxies: a peer, or its /24, that forwards for several visitors, or whose requests are mostly
   * ordinary and come from many agents. Where /16s of that kind bring most of the traffic, the site is behind a CDN,
   * and the test covers them whole, because a CDN spreads its requests over many /24s. `eachClaim` visits every
   * peer's claims.
   */
  findProxies(eachClaim: (visit: (peer: Address, claims: number) => void) => void): (peer: Address) => boolean {
    const { peers, weights } = this.#data;
    const networks = this.#split([[...peers.keys()]], networkOf);
    const subnets = this.#split(networks.values(), subnetOf);
    // Any /16 of ordinary visitors has a few sampled agents, so there a thin sample shows nothing.
    const [byNetwork, bySubnet] = [this.#busy(networks, false), this.#busy(subnets, true)];
    const byPeer = this.#busy(this.#split(subnets.values(), keyOf), true);
    if (byNetwork.size + bySubnet.size + byPeer.size === 0) return () => false;
    const groupsOf = (peer: Address): (Group | undefined)[] =>
      subnets.has(subnetOf(peer)) ? [byPeer.get(keyOf(peer)), bySubnet.get(subnetOf(peer))] : [];
    eachClaim((peer, claims) => {
      for (const group of [byNetwork.get(networkOf(peer)), ...groupsOf(peer)]) if (group) group.claims += claims;
    });
    const isOrdinary = (group: Group | undefined): boolean => group !== undefined && group.ordinary > group.claims;
    const isProxy = (peer: Address): boolean => groupsOf(peer).some(isOrdinary);

    const proxied = peers.map(
      (peer) => (isOrdinary(byNetwork.get(networkOf(peer))) || isProxy(peer)) && !isPrivate(peer),
    );
    const lead = weights.reduce((sum, weight, at) => sum + (proxied[at] ? weight : -weight), 0);
    const cdn = new Set(peers.filter((_, at) => lead > 0 && proxied[at]).map(networkOf));
    return (peer) => cdn.has(networkOf(peer)) || isProxy(peer);
  }

  /** Whether the server zeroes the end of each address for privacy, which can move a crawler out of its range. */
  isAnonymised(): boolean {
    const { peers } = this.#data;
    if (peers.some((peer) => !endsInZero(peer) && !isPrivate(peer))) return false;
    return new Set(peers.filter((peer) => !isPrivate(peer)).map(keyOf)).size >= ANONYMISED_PEERS;
  }

  /** Splits lists of indexes into the sample by group, and keeps the groups that are large enough to show anything. */
  #split<Key>(lists: Iterable<number[]>, groupOf: (peer: Address) => Key): Map<Key, number[]> {
    const { peers } = this.#data;
    const members = new Map<Key, number[]>();
    for (const list of lists) {
      list.forEach((at) => {
        const key = groupOf(peers[at] as Address);
        const indexes = members.get(key);
        if (indexes) indexes.push(at);
        else members.set(key, [at]);
      });
    }
    members.forEach((indexes, key) => {
      if (indexes.length < PROXY_VISITORS) members.delete(key);
    });
    return members;
  }

  /** The groups with several visitors, or many agents: seen, or else suggested by a few samples that each stand for several requests. */
  #busy<Key>(members: Map<Key, number[]>, mayBeThin: boolean): Map<Key, Group> {
    const { agents, weights, visitors } = this.#data;
    const groups = new Map<Key, Group>();
    members.forEach((indexes, key) => {
      if (new Set(indexes.flatMap((at) => visitors[at] ?? [])).size >= PROXY_VISITORS) {
        // No number of claims outweighs that.
        groups.set(key, { ordinary: Infinity, claims: 0 });
        return;
      }
      if (!mayBeThin && indexes.length < PROXY_AGENTS) return;
      const seen = new Set(indexes.map((at) => agents[at])).size;
      const ordinary = indexes.reduce((sum, at) => sum + (weights[at] as number), 0);
      const [repeats, estimated] = [indexes.length - seen, (seen * ordinary) / indexes.length];
      if (seen >= PROXY_AGENTS) groups.set(key, { ordinary, claims: 0 });
      else if (mayBeThin && seen - repeats >= THIN_AGENTS && estimated >= PROXY_AGENTS) {
        groups.set(key, { ordinary: ordinary / THIN_MARGIN, claims: 0 });
      }
    });
    return groups;
  }
}

/** The requests of a peer or a subnet. The ordinary ones are an estimate, and a low one if the sample is thin. */
interface Group {
  ordinary: number;
  claims: number;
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

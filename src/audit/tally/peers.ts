import { type Address, IPV6_START } from '../../ip/address.js';
import { isPrivate, keyOf } from '../../verdict/client.js';

/** A peer that passes on the requests of this many different agents is taken for a proxy. */
export const PROXY_AGENTS = 20;
/** This many peers do not all end in zero by chance. */
const ANONYMISED_PEERS = 5;
const MOST_SAMPLED = 100_000;

/** For each sampled request that claims no crawler: its peer, a hash of its agent, and how many it stands for. */
export interface SampleData {
  peers: Address[];
  agents: number[];
  weights: number[];
}

/** A bounded sample of the ordinary requests, which shows the peers that are proxies. */
export class PeerSample {
  #data: SampleData = { peers: [], agents: [], weights: [] };

  add(peer: Address, agent: string, weight: number): void {
    let hash = 0;
    for (let at = 0; at < agent.length && at < 400; at++) hash = (Math.imul(hash, 31) + agent.charCodeAt(at)) | 0;
    this.#push(peer, hash, weight);
  }

  data(): SampleData {
    return this.#data;
  }

  merge({ peers, agents, weights }: SampleData): void {
    for (const [at, peer] of peers.entries()) this.#push(peer, agents[at] as number, weights[at] as number);
  }

  #push(peer: Address, agent: number, weight: number): void {
    const { peers, agents, weights } = this.#data;
    peers.push(peer);
    agents.push(agent);
    weights.push(weight);
    if (peers.length < MOST_SAMPLED) return;
    const kept = peers.map(() => Math.random() < 0.5);
    const half = <T>(items: T[]): T[] => items.filter((_, at) => kept[at]);
    this.#data = { peers: half(peers), agents: half(agents), weights: half(weights).map((weight) => 2 * weight) };
  }

  /**
   * Gives a test for proxies: a peer, or its /24, whose requests are mostly ordinary and come from many agents. Where
   * /16s of that kind bring most of the traffic, the site is behind a CDN, and the test covers them whole, because a
   * CDN spreads its requests over many /24s. `eachClaim` visits every peer's claims.
   */
  findProxies(eachClaim: (visit: (peer: Address, claims: number) => void) => void): (peer: Address) => boolean {
    const byNetwork = this.#busy(networkOf);
    if (byNetwork.size === 0) return () => false;
    const [byPeer, bySubnet] = [this.#busy(keyOf), this.#busy(subnetOf)];
    const groupsOf = (peer: Address): (Group | undefined)[] => [byPeer.get(keyOf(peer)), bySubnet.get(subnetOf(peer))];
    eachClaim((peer, claims) => {
      const network = byNetwork.get(networkOf(peer));
      for (const group of network ? [network, ...groupsOf(peer)] : []) if (group) group.claims += claims;
    });
    const isOrdinary = (group: Group | undefined): boolean => group !== undefined && group.ordinary > group.claims;
    const isProxy = (peer: Address): boolean => byNetwork.has(networkOf(peer)) && groupsOf(peer).some(isOrdinary);

    const { peers, weights } = this.#data;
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

  /** The groups of peers with many agents. */
  #busy(groupOf: (peer: Address) => Address): Map<Address, Group> {
    const { peers, agents, weights } = this.#data;
    const members = new Map<Address, number[]>();
    peers.forEach((peer, at) => {
      const key = groupOf(peer);
      if (!members.get(key)?.push(at)) members.set(key, [at]);
    });
    const groups = new Map<Address, Group>();
    members.forEach((indexes, key) => {
      if (indexes.length < PROXY_AGENTS || new Set(indexes.map((at) => agents[at])).size < PROXY_AGENTS) return;
      groups.set(key, { ordinary: indexes.reduce((sum, at) => sum + (weights[at] as number), 0), claims: 0 });
    });
    return groups;
  }
}

/** The requests of a peer or a subnet. The ordinary ones are an estimate. */
interface Group {
  ordinary: number;
  claims: number;
}

export function endsInZero(address: Address): boolean {
  return (address & 0xffn) === 0n;
}

/** Its /24, or for IPv6 its /48. */
function subnetOf(address: Address): Address {
  return address >> (address < IPV6_START ? 8n : 80n);
}

/** Its /16, or for IPv6 its /32. */
function networkOf(address: Address): Address {
  return address >> (address < IPV6_START ? 16n : 96n);
}

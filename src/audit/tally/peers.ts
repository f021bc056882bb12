import { type Address, IPV6_START } from '../../ip/address.js';
import { networkAround } from '../../ip/prefix.js';
import { isPrivate } from '../../verdict/client.js';
import { keyOf } from './sender.js';

/** A peer that passes on the requests of this many different agents is taken for a proxy. */
export const PROXY_AGENTS = 20;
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
    this.merge({ peers: [peer], agents: [hash], weights: [weight] });
  }

  data(): SampleData {
    return this.#data;
  }

  merge(more: SampleData): void {
    const { peers, agents, weights } = this.#data;
    more.peers.forEach((peer, at) => {
      peers.push(peer);
      agents.push(more.agents[at] as number);
      weights.push(more.weights[at] as number);
    });
    if (peers.length < MOST_SAMPLED) return;
    const kept = peers.map(() => Math.random() < 0.5);
    const half = <T>(items: T[]): T[] => items.filter((_, at) => kept[at]);
    this.#data = { peers: half(peers), agents: half(agents), weights: half(weights).map((weight) => 2 * weight) };
  }

  /**
   * Gives a test for proxies: a peer, or its /24, whose requests are mostly ordinary and come from many agents. Where
   * such peers bring most of the traffic, the site is behind a CDN, and the test covers their /16s, because an edge
   * server near a crawler may pass on nothing else. `eachClaim` visits every peer's claims.
   */
  findProxies(eachClaim: (visit: (peer: Address, claims: number) => void) => void): (peer: Address) => boolean {
    const bySubnet = this.#busy(subnetOf);
    if (bySubnet.size === 0) return () => false;
    const byPeer = this.#busy(keyOf);
    eachClaim((peer, claims) => {
      for (const group of [byPeer.get(keyOf(peer)), bySubnet.get(subnetOf(peer))]) if (group) group.claims += claims;
    });
    const isOrdinary = (group: Group | undefined): boolean => group !== undefined && group.ordinary > group.claims;
    const isProxy = (peer: Address): boolean =>
      isOrdinary(byPeer.get(keyOf(peer))) || isOrdinary(bySubnet.get(subnetOf(peer)));

    const { peers, weights } = this.#data;
    const proxied = peers.map((peer) => isProxy(peer) && !isPrivate(peer));
    const lead = weights.reduce((sum, weight, at) => sum + (proxied[at] ? weight : -weight), 0);
    const networks = new Set(
      peers.filter((_, at) => lead > 0 && proxied[at]).map((peer) => keyOf(networkAround(peer).first)),
    );
    return (peer) => isProxy(peer) || (networks.size > 0 && networks.has(keyOf(networkAround(peer).first)));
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

/** Its /24, or for IPv6 its /48. */
function subnetOf(address: Address): Address {
  return address >> (address < IPV6_START ? 8n : 80n);
}

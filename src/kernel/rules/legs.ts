// The packets that must pass for a connection to open and carry data, as each chain sees them.
import { type Address, type Family, familyOf } from '../../base/ip/address.js';
import { prefixOf } from '../../base/ip/prefix.js';
import type { Range } from '../../base/ip/ranges.js';
import { NUMBERS, type Packet, span } from './packet.js';
import { isLocal, type Network, type Route, routesTo } from './routing.js';
import type { BaseChain } from './ruleset.js';

export interface Endpoint {
  /** Undefined for an address of this host that is not known. */
  destination: Address | undefined;
  port: number;
}

/** A connection, as the client asks for it. */
export interface Request extends Endpoint {
  source: Address;
  /** The route back to the client, by whose interface it arrives. */
  uplink: Route | undefined;
}

/** What NAT has made of a connection so far. */
export interface Translation {
  dnat?: Endpoint;
  snat?: boolean;
}

export interface Leg {
  /** The client's first packet, one of the server's, a later one of the client's, or ARP or neighbour discovery. */
  kind: 'first' | 'reply' | 'second' | 'neighbours';
  hooks: readonly string[];
  /** Without this packet the connection may open all the same, for a while. */
  isOptional?: boolean;
  packetAt(chain: BaseChain, translation: Translation): Packet;
}

export const ARRIVAL = ['bridge', 'ingress', 'prerouting'];
const DEPARTURE = ['postrouting', 'egress', 'bridge'];

/** The priorities at which conntrack and NAT act. */
const CONNTRACK = -200;
const DNAT = -100;
const SNAT = 100;

const CLIENT_PORTS = span(32_768, 65_535);
const SEGMENT_SIZES = span(1220, 1460);
const LINK_LOCAL = prefixOf('fe80::/64');
const SOLICITED_NODE = prefixOf('ff02::1:ff00:0/104');

/** The kernel calls all NAT chains of a hook together, whatever their own priorities. */
export function priorityOf({ hook, priority, isNat }: BaseChain): number {
  if (!isNat) return priority;
  return hook === 'prerouting' || hook === 'output' ? DNAT : SNAT;
}

/** Whether the chain sees a packet before conntrack does, or after the packet has left it. */
export function isStateless({ hook, priority }: BaseChain): boolean {
  if (hook === 'prerouting' || hook === 'output') return priority <= CONNTRACK;
  return ['bridge', 'ingress', 'egress'].includes(hook);
}

function stageOf(chain: BaseChain): 'before' | 'between' | 'after' | 'unknown' {
  const { hook, priority, isNat } = chain;
  if (hook === 'bridge') return 'unknown';
  if (hook === 'ingress') return 'before';
  if (hook === 'egress') return 'after';
  if (isNat || hook === 'forward') return 'between';
  const natPriority = priorityOf({ ...chain, isNat: true });
  if (priority === natPriority) return 'unknown';
  if (natPriority === DNAT) return priority < DNAT ? 'before' : 'between';
  return priority > SNAT ? 'after' : 'between';
}

function rangeOf(address: Address | undefined): Range | undefined {
  return address === undefined ? undefined : span(address);
}

function interfacesAt(
  { hook }: BaseChain,
  from: string | undefined,
  to: string | undefined,
): Pick<Packet, 'in' | 'out'> {
  if (hook === 'bridge') return {};
  if (hook === 'egress') return { out: to };
  return { in: from, out: ARRIVAL.includes(hook) ? '' : to };
}

/** The one interface by which a packet for this address leaves: empty if it stays here, and undefined if not known. */
function deviceTo(network: Network, family: Family, address: Address | undefined): string | undefined {
  if (isLocal(network[family], address)) return '';
  const devices = new Set(routesTo(network[family], address).map(({ device }) => device));
  return devices.size === 1 ? [...devices][0] : undefined;
}

export function tcpLeg(
  network: Network,
  request: Request,
  kind: 'first' | 'reply' | 'second',
  hooks: readonly string[],
  flags: readonly string[] = ['syn'],
): Leg {
  const family = familyOf(request.source);
  const isReply = kind === 'reply';
  const typeOf = (address: Address | undefined): string => (isLocal(network[family], address) ? 'local' : 'unicast');
  const packetAt = (chain: BaseChain, { dnat, snat }: Translation): Packet => {
    // Towards the client a packet has the address that was asked for. Towards the server it has the one that SNAT gave.
    const stage = stageOf(chain);
    const server = stage === (isReply ? 'after' : 'before') ? request : (dnat ?? request);
    const knowsServer = !(stage === 'unknown' && (dnat || kind === 'first'));
    const knowsClient = !(snat && (stage === 'unknown' || stage === (isReply ? 'before' : 'after')));
    const ends = [
      {
        address: knowsClient ? span(request.source) : undefined,
        port: CLIENT_PORTS,
        type: knowsClient ? 'unicast' : undefined,
      },
      knowsServer
        ? { address: rangeOf(server.destination), port: span(server.port), type: typeOf(server.destination) }
        : undefined,
    ];
    const devices = [request.uplink?.device, deviceTo(network, family, (dnat ?? request).destination)];
    const [from, to] = isReply ? [1, 0] : [0, 1];
    const state = [kind === 'first' ? 'new' : 'established', ...(dnat ? ['dnat'] : []), ...(snat ? ['snat'] : [])];
    return {
      family,
      protocol: span(NUMBERS.tcp),
      ...{ source: ends[from]?.address, sourcePort: ends[from]?.port, sourceType: ends[from]?.type },
      ...{ destination: ends[to]?.address, port: ends[to]?.port, destinationType: ends[to]?.type },
      ...interfacesAt(chain, devices[from], devices[to]),
      originalPort: isStateless(chain) ? undefined : span(request.port),
      state: isStateless(chain) ? undefined : state,
      flags,
      // Later packets have no such option, which iptables takes for a size outside any range.
      segmentSize: flags.includes('syn') ? SEGMENT_SIZES : span(-1),
    };
  };
  return { kind, hooks, packetAt };
}

/**
 * On a shared link, whoever sends the first packet asks for the other's hardware address, and is answered.
 * The other asks too, but only later, when what it has learnt grows old.
 */
function neighbourLegs(
  network: Network,
  route: Route | undefined,
  address: Address,
  asker: 'neighbour' | 'host',
): Leg[] {
  if (!route || !network.shared.includes(route.device)) return [];
  const family = familyOf(address);
  const leg = (sender: typeof asker, isQuestion: boolean): Leg => {
    const isInbound = sender === 'neighbour';
    const answerer = isInbound ? span(route.gateway ?? address) : undefined;
    const discovery: Packet = {
      family,
      protocol: span(NUMBERS.icmpv6),
      icmpType: span(NUMBERS[isQuestion ? 'nd-neighbor-solicit' : 'nd-neighbor-advert']),
      hopLimit: span(255),
      source: isQuestion ? LINK_LOCAL : answerer,
      destination: isQuestion ? SOLICITED_NODE : LINK_LOCAL,
      ...(isInbound && { sourceType: 'unicast', destinationType: isQuestion ? 'multicast' : 'local' }),
    };
    return {
      kind: 'neighbours',
      hooks: isInbound ? [...ARRIVAL, 'input'] : ['output', ...DEPARTURE],
      isOptional: isQuestion !== (sender === asker),
      packetAt: (chain) => ({
        ...(family === 'ipv6' ? discovery : { family: 'arp' }),
        ...(isInbound ? interfacesAt(chain, route.device, '') : interfacesAt(chain, '', route.device)),
        // There the kernel may take the interface of departure for that of arrival too.
        ...(chain.hook === 'postrouting' && { in: undefined }),
        state: isStateless(chain) ? undefined : ['untracked'],
      }),
    };
  };
  return [leg('neighbour', true), leg('host', false), leg('host', true), leg('neighbour', false)];
}

/** The legs that follow once the first packet has arrived, and DNAT has said where it goes. */
export function laterLegs(network: Network, request: Request, { destination }: Endpoint): Leg[] {
  const routing = network[familyOf(request.source)];
  const staysHere = isLocal(routing, destination);
  const onward = staysHere ? ['input'] : ['forward', ...DEPARTURE];
  const through = [...ARRIVAL, ...onward];
  const back = staysHere ? ['output', ...DEPARTURE] : through;
  const behind = destination !== undefined && !staysHere;
  return [
    tcpLeg(network, request, 'first', onward),
    tcpLeg(network, request, 'reply', back, ['syn', 'ack']),
    tcpLeg(network, request, 'second', through, ['ack']),
    tcpLeg(network, request, 'second', through, ['psh', 'ack']),
    tcpLeg(network, request, 'reply', back, ['psh', 'ack']),
    ...neighbourLegs(network, request.uplink, request.source, 'neighbour'),
    ...(behind ? neighbourLegs(network, routesTo(routing, destination)[0], destination, 'host') : []),
  ];
}

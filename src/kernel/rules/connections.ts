// Chooses the connections that stand for all of a list's traffic, and walks each.
import { type Address, type Family, familyOf } from '../../base/ip/address.js';
import { intersect, merge, overlaps, type RangeSet, subtract } from '../../base/ip/ranges.js';
import { distinct } from './chain.js';
import { ARRIVAL, type Request } from './legs.js';
import { meets, NUMBERS, rangesOf, span } from './packet.js';
import { isLocal, type Route, type Routing, refuses, routesTo } from './routing.js';
import { type Rule, rulesOf } from './ruleset.js';
import type { SetUse } from './uses.js';
import { type Kernel, type Way, walk } from './walk.js';

/** Whether the client asks for an address of this host, or of a server behind it. */
export const PLACES = ['here', 'behind'] as const;
type Place = (typeof PLACES)[number];

export interface Connection extends Request {
  place: Place;
  verdict: Way['verdict'];
  /** The way that explains the verdict. */
  way: Way;
  /** The hook that decides on it, after any DNAT. */
  hook: 'input' | 'forward';
  /** DNAT changes its address or port. */
  isTranslated: boolean;
  /** The rules show that it should get in: DNAT sends it on, or a rule for the set describes it. */
  isIntended: boolean;
  /** A rule for the set is in a chain on its way. */
  passesRule: boolean;
}

/** Who connects, and what is known of where to. */
export interface Clients {
  family: Family;
  addresses: RangeSet;
  /** The rules that admit them. */
  uses: readonly SetUse[];
  /** The ports to try, where no rule names one. */
  ports?: readonly number[] | undefined;
  /** Where a site is known to be, even if nothing listens or forwards now. */
  places?: readonly Place[];
}

const WEB_PORTS = [443, 80];

/** The networks of containers, virtual machines and VPNs, which the internet reaches only through DNAT. */
const PRIVATE_DEVICE = /^(docker|br-[\da-f]{12}|podman|cni|cali|flannel|lx[cd]br|virbr|tun|wg|tailscale)/;

/** One address from each part of the ranges that the rules and routes can tell from the others. */
function samples(ranges: RangeSet, rules: readonly Rule[], { routes }: Routing): Address[] {
  const named = rules
    .flatMap(({ matches }) => matches)
    .flatMap((match) => (match.field === 'source' || match.field === 'destination' ? [rangesOf(match)] : []));
  let parts = ranges.length > 0 ? [ranges] : [];
  for (const divider of new Set([...named, merge(routes.filter(refuses))])) {
    if (divider === ranges || !divider?.some((range) => overlaps(ranges, range))) continue;
    parts = parts
      .flatMap((part) => [intersect(part, divider), subtract(part, divider)])
      .filter(({ length }) => length > 0);
  }
  return parts.flatMap((part) => part[0]?.first ?? []);
}

/** The web's ports, unless the set's rules name only others, to which no DNAT leads. */
function portsOf({ uses, ports = WEB_PORTS }: Clients, rules: readonly Rule[]): readonly number[] {
  const named = uses
    .flatMap(({ rule }) => rule.matches)
    .flatMap((match) => (match.field === 'port' && !match.negated && rangesOf(match)) || []);
  if (named.length === 0) return ports;
  const translated = rules.flatMap(({ action }) => (action?.type === 'dnat' ? (action.port ?? []) : []));
  const isWeb = [...WEB_PORTS, ...translated].some((port) => overlaps(merge(named), span(port)));
  return isWeb ? WEB_PORTS : [...new Set(named.map(({ first }) => Number(first)))];
}

function describes({ rule, hooks }: SetUse, routing: Routing, request: Request, hook: Connection['hook']): boolean {
  const { source, destination, port, uplink } = request;
  const packet = {
    ...{ family: familyOf(source), protocol: span(NUMBERS.tcp), port: span(port), originalPort: span(port) },
    ...{ destination: destination === undefined ? undefined : span(destination), in: uplink?.device },
    out: hook === 'input' ? '' : routesTo(routing, destination)[0]?.device,
  };
  const isFinal = rule.action?.type === 'accept' || rule.action?.type === 'drop';
  return isFinal && hooks.includes(hook) && meets(packet, rule.matches) !== false;
}

export function tryConnection(kernel: Kernel, request: Request, uses: readonly SetUse[] = []): Connection {
  const routing = kernel.network[familyOf(request.source)];
  const ways = walk(kernel, request);
  const way = (ways.find(({ verdict }) => verdict !== 'accept') ?? ways[0]) as Way;
  // A chain that drops the packet before NAT must not hide where it was to go.
  const natOnly = kernel.ruleset.map((table) => ({ ...table, hooks: table.hooks.filter(({ isNat }) => isNat) }));
  const dnat = way.dnat ?? walk({ ...kernel, ruleset: natOnly }, request).find((other) => other.dnat)?.dnat;
  const hook = isLocal(routing, (dnat ?? request).destination) ? 'input' : 'forward';
  const isTranslated = dnat !== undefined;
  return {
    ...request,
    place: isLocal(routing, request.destination) ? 'here' : 'behind',
    verdict: ways.every(({ verdict }) => verdict === way.verdict) ? way.verdict : 'unknown',
    way,
    hook,
    isTranslated,
    isIntended: isTranslated || uses.some((use) => describes(use, routing, request, hook)),
    passesRule: uses.some(({ hooks }) => hooks.some((other) => other === hook || ARRIVAL.includes(other))),
  };
}

/** The routes by whose interfaces a client arrives: those that lead back to it, or would but for a ban. */
function uplinksOf(routing: Routing, source: Address): Route[] {
  const routes = routing.routes.filter(({ type }) => type === 'unicast');
  return distinct(routesTo({ ...routing, routes }, source), ({ device }) => [device]);
}

/** Whether this host has a route to any of these addresses. */
export function isRouted({ routes }: Routing, addresses: RangeSet): boolean {
  return routes.some((route) => route.type === 'unicast' && overlaps(addresses, route));
}

/** Connections from the clients to wherever a site can be: this host, where DNAT leads, or behind it. */
export function tryConnections(kernel: Kernel, clients: Clients): Connection[] {
  const routing = kernel.network[clients.family];
  const rules = kernel.ruleset.flatMap(rulesOf);
  const ports = portsOf(clients, rules);
  const outer = routing.routes.filter((route) => route.type === 'unicast' && overlaps(clients.addresses, route));
  const arrivals = samples(clients.addresses, rules, routing).flatMap((source) => {
    const found = uplinksOf(routing, source);
    return (found.length > 0 ? found : [outer[0]]).map((uplink) => ({ source, uplink }));
  });
  const tryAll = (destinations: readonly (Address | undefined)[]): Connection[] =>
    arrivals.flatMap((arrival) =>
      ports.flatMap((port) =>
        destinations.map((destination) => tryConnection(kernel, { ...arrival, destination, port }, clients.uses)),
      ),
    );

  const isOuter = (device: string): boolean => outer.some((route) => route.device === device);
  const own = routing.routes.filter(({ type }) => type === 'local');
  const facing = own.filter(({ device }) => outer.length === 0 || device === 'lo' || isOuter(device));
  const here = tryAll(facing.length > 0 ? samples(merge(facing), rules, routing) : [undefined]);
  // DNAT can also claim an address that is merely routed to this host.
  const claimed = rules
    .flatMap(({ action, matches }) => (action?.type === 'dnat' ? matches : []))
    .flatMap((match) => (match.field === 'destination' && !match.negated && rangesOf(match)) || [])
    .filter(({ first, last }) => first === last && routing.routes.length > 0 && familyOf(first) === clients.family);
  const elsewhere = tryAll(subtract(merge(claimed), merge(facing)).map(({ first }) => first));
  const translated = [...here, ...elsewhere].filter(({ isTranslated }) => isTranslated);

  const inner = routing.routes.filter(
    ({ type, device }) => type === 'unicast' && !isOuter(device) && !PRIVATE_DEVICE.test(device),
  );
  const listens = ports.some((port) => kernel.network.listening.includes(port));
  const forwards = outer.some(({ device }) => routing.forwarding.includes(device));
  const shouldForward =
    clients.places?.includes('behind') || (!listens && clients.uses.some(({ hooks }) => hooks.includes('forward')));
  const isRouter = outer.length > 0 && translated.length === 0 && (forwards || shouldForward);
  // The first address of a network is seldom a host's, so the second stands for it.
  const hosts = inner.map(({ first, last }) => span(first < last ? first + 1n : first, last));
  const behind = isRouter ? tryAll(samples(subtract(merge(hosts), merge(own)), rules, routing)) : [];
  const servesHere = clients.places?.includes('here') || listens || translated.length + behind.length === 0;
  return [...translated, ...(servesHere ? here.filter(({ isTranslated }) => !isTranslated) : []), ...behind];
}

// Chooses the connections that stand for all of a list's traffic, and walks each.
import { type Address, familyOf } from '../../base/ip/address.js';
import { intersect, merge, overlaps, type RangeSet, subtract } from '../../base/ip/ranges.js';
import { type Routing, routeTo } from './routing.js';
import { meets, type Packet, type Rule, type Ruleset, rangesOf, rulesOf } from './ruleset.js';
import type { SetUse } from './uses.js';
import { type Outcome, walk } from './walk.js';

export interface Connection {
  /** Its first packet, as it arrives. */
  packet: Packet;
  verdict: Outcome['verdict'];
  /** The way that explains the verdict. */
  outcome: Outcome;
  /** DNAT changes its address or port. */
  isTranslated: boolean;
  /** The rules show that it should get in: DNAT sends it on, or a rule for the set describes it. */
  isIntended: boolean;
}

const WEB_PORTS = [443, 80];
const CLIENT_PORT = 40_000;

/** The networks of containers, virtual machines and VPNs, which the internet reaches only through DNAT. */
const PRIVATE_DEVICE = /^(docker|br-[\da-f]{12}|podman|cni|cali|flannel|lx[cd]br|virbr|tun|wg|tailscale)/;

/** One address from each part of the ranges that the rules can tell from the others. */
function samples(ranges: RangeSet, rules: readonly Rule[]): Address[] {
  let parts = ranges.length > 0 ? [ranges] : [];
  for (const match of rules.flatMap(({ matches }) => matches)) {
    const named = match.field === 'source' || match.field === 'destination' ? rangesOf(match) : undefined;
    if (!named?.some((range) => overlaps(ranges, range))) continue;
    parts = parts.flatMap((part) => [intersect(part, named), subtract(part, named)]).filter(({ length }) => length > 0);
  }
  return parts.flatMap((part) => part[0]?.first ?? []);
}

/** The web's ports, and those of the set's rules if they name no web port and no DNAT leads to them. */
function portsOf(uses: readonly SetUse[], rules: readonly Rule[]): number[] {
  const named = uses
    .flatMap(({ rule }) => rule.matches)
    .flatMap(({ field, values, negated }) =>
      field === 'port' && !negated ? values.map((port) => Number.parseInt(port, 10)) : [],
    );
  const isWeb = (port: number): boolean =>
    WEB_PORTS.includes(port) || rules.some(({ action }) => action?.type === 'dnat' && action.port === port);
  return named.some(isWeb) ? WEB_PORTS : [...new Set([...WEB_PORTS, ...named])];
}

function describes({ rule, hooks }: SetUse, packet: Packet): boolean {
  const isFinal = rule.action?.type === 'accept' || rule.action?.type === 'drop';
  const others = rule.matches.filter(({ field }) => field !== 'source');
  return (
    isFinal &&
    hooks.includes(packet.destinationType === 'local' ? 'input' : 'forward') &&
    meets(packet, others) !== false
  );
}

export function tryConnection(
  ruleset: Ruleset,
  routing: Routing,
  packet: Packet,
  uses: readonly SetUse[] = [],
): Connection {
  const outcomes = walk(ruleset, routing, packet);
  const outcome = (outcomes.find(({ verdict }) => verdict !== 'accept') ?? outcomes[0]) as Outcome;
  const verdict = outcomes.every((other) => other.verdict === outcome.verdict) ? outcome.verdict : 'unknown';
  const isTranslated = outcomes.some((other) => other.packet.state?.includes('dnat'));
  const routed = {
    ...packet,
    out: packet.destinationType === 'local' ? '' : routeTo(routing, packet.destination)?.device,
  };
  return {
    packet,
    verdict,
    outcome,
    isTranslated,
    isIntended: isTranslated || uses.some((use) => describes(use, routed)),
  };
}

/** The interfaces by which these clients arrive: those with a route back to them. */
export function uplinksOf({ routes }: Routing, clients: RangeSet): string[] {
  return [...new Set(routes.filter((route) => !route.isLocal && overlaps(clients, route)).map(({ device }) => device))];
}

/** Connections from clients of one family to wherever a site can be: this host, where DNAT leads, or behind it. */
export function tryConnections(
  ruleset: Ruleset,
  routing: Routing,
  clients: RangeSet,
  uses: readonly SetUse[],
): Connection[] {
  const rules = ruleset.flatMap(rulesOf);
  const [sources, ports, uplinks] = [samples(clients, rules), portsOf(uses, rules), uplinksOf(routing, clients)];
  const tryAll = (destinations: readonly (Address | undefined)[]): Connection[] =>
    sources.flatMap((source) =>
      ports.flatMap((port) =>
        (uplinks.length > 0 ? uplinks : [undefined]).flatMap((uplink) =>
          destinations.map((destination) => {
            const isLocal = destination === undefined || routeTo(routing, destination)?.isLocal;
            const packet: Packet = {
              ...{ family: familyOf(source), source, sourcePort: CLIENT_PORT, destination, port, originalPort: port },
              ...{ in: uplink, out: '', state: ['new'], flags: ['syn'] },
              destinationType: isLocal ? 'local' : 'unicast',
            };
            return tryConnection(ruleset, routing, packet, uses);
          }),
        ),
      ),
    );

  const { routes, forwards, listening } = routing;
  const own = routes.filter(({ isLocal }) => isLocal);
  const facing = own.filter(({ device }) => uplinks.length === 0 || device === 'lo' || uplinks.includes(device));
  const here = tryAll(facing.length > 0 ? samples(merge(facing), rules) : [undefined]);
  // DNAT can also claim an address that is merely routed to this host.
  const claimed = rules
    .flatMap(({ action, matches }) => (action?.type === 'dnat' ? matches : []))
    .flatMap((match) => (match.field === 'destination' && !match.negated && rangesOf(match)) || [])
    .filter(({ first, last }) => first === last && routes.some((route) => familyOf(route.first) === familyOf(first)));
  const elsewhere = tryAll(subtract(merge(claimed), merge(facing)).map(({ first }) => first));
  const translated = [...here, ...elsewhere].filter(({ isTranslated }) => isTranslated);

  const inner = routes.filter(
    ({ device, isLocal }) => !isLocal && !uplinks.includes(device) && !PRIVATE_DEVICE.test(device),
  );
  const isRouter = forwards && uplinks.length > 0 && translated.length === 0;
  const behind = isRouter ? tryAll(samples(subtract(merge(inner), merge(own)), rules)) : [];
  const servesHere = ports.some((port) => listening.includes(port)) || translated.length + behind.length === 0;
  return [...translated, ...(servesHere ? here.filter(({ isTranslated }) => !isTranslated) : []), ...behind];
}

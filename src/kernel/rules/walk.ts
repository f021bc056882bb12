// Follows a connection through the rules and routes as the kernel would, and gives every way in which that can end.
import { familyOf } from '../../base/ip/address.js';
import { type ChainResult, distinct, walkChain } from './chain.js';
import { ARRIVAL, type Leg, laterLegs, priorityOf, type Request, type Translation, tcpLeg } from './legs.js';
import { meets, type Packet } from './packet.js';
import { isLocal, type Network, type Route, refuses, routesTo } from './routing.js';
import type { BaseChain, Rule, Ruleset } from './ruleset.js';

export interface Kernel {
  ruleset: Ruleset;
  /** False if only the rules of iptables could be read. */
  complete: boolean;
  network: Network;
}

/** Where a chain ended a packet's way. With no rule, its policy did. */
export interface Stop {
  leg: Leg['kind'];
  chain: BaseChain;
  rule: Rule | undefined;
  packet: Packet;
}

/** One way in which a connection can fare. */
export interface Way extends Translation {
  verdict: 'accept' | 'drop' | 'unknown';
  /** What stopped it: a chain, or a route. With neither, this host does not forward. */
  stop?: Stop;
  route?: Route;
  /** The last rule on the way of which it is not known whether it applies. */
  doubt?: Rule | undefined;
}

/** A NAT chain sees only a connection's first packet, and only until one of its hook has translated it. */
function isSkipped({ isNat, hook }: BaseChain, { kind }: Leg, { dnat, snat }: Way): boolean {
  return isNat && (kind !== 'first' || Boolean(hook === 'prerouting' ? dnat : snat));
}

/** Whether the chain sees the packet. A chain on a lower interface may see it under that name. */
function sees({ lower }: Network, { matches }: BaseChain, packet: Packet): boolean | undefined {
  const isLower = matches.some(({ values }) => values.some((name) => lower.includes(name)));
  return meets(packet, matches) || meets(isLower ? { ...packet, in: undefined, out: undefined } : packet, matches);
}

function walkBaseChain({ network }: Kernel, request: Request, leg: Leg, chain: BaseChain, before: Way): Way[] {
  if (before.verdict !== 'accept' || isSkipped(chain, leg, before)) return [before];
  const packet = leg.packetAt(chain, before);
  const applies = sees(network, chain, packet);
  if (applies === false) return [before];
  const wayOf = ({ action, rule, doubt = before.doubt }: ChainResult): Way => {
    const way = { ...before, doubt };
    if (action.type === 'snat') return { ...way, snat: true };
    if (action.type === 'dnat') {
      const { address = request.destination, port = request.port } = action;
      const { routes } = network[familyOf(request.source)];
      const own = routes.find(({ type, device }) => type === 'local' && device === request.uplink?.device);
      return { ...way, dnat: { destination: address === 'local' ? own?.first : address, port } };
    }
    const verdict = action.type === 'return' ? chain.policy : action.type;
    if (verdict === 'accept') return way;
    const stop = { leg: leg.kind, chain, rule: action.type === 'return' ? undefined : rule, packet };
    // A NAT chain is called only while something turns conntrack on.
    const isCertain = verdict === 'drop' && !chain.isNat && !leg.isOptional;
    return { ...way, verdict: isCertain ? 'drop' : 'unknown', stop };
  };
  const ways = walkChain(chain.table, chain.name, packet).map(wayOf);
  return applies ? ways : [before, ...ways];
}

/** What the routes make of a connection that the rules have let arrive. */
function route({ network }: Kernel, request: Request, way: Way): Way[] {
  const routing = network[familyOf(request.source)];
  const { destination } = way.dnat ?? request;
  if (!isLocal(routing, destination) && !routing.forwarding.includes(request.uplink?.device ?? 'all'))
    return [{ ...way, verdict: 'drop' }];
  for (const routes of [routesTo(routing, request.source), routesTo(routing, destination)]) {
    const refusal = routes.find(refuses);
    if (!refusal) continue;
    const refused: Way = { ...way, verdict: 'drop', route: refusal };
    return routing.hasRules || !routes.every(refuses) ? [refused, way] : [refused];
  }
  return [way];
}

/** `mended` are stops to pass, as if a rule at the start of that chain accepted such packets. */
export function walk(kernel: Kernel, request: Request, mended: readonly Stop[] = []): Way[] {
  const all = kernel.ruleset
    .flatMap(({ hooks }) => hooks)
    .sort((a, b) => priorityOf(a) - priorityOf(b) || a.priority - b.priority);

  /** An accept ends only its own chain. The packet must pass every chain of each hook. */
  const walkLeg = (start: Way[], leg: Leg): Way[] =>
    leg.hooks
      .flatMap((hook) => all.filter((chain) => chain.hook === hook))
      .filter((chain) => !mended.some((stop) => stop.chain === chain && stop.leg === leg.kind))
      .reduce((ways, chain) => {
        const next = ways.flatMap((way) => walkBaseChain(kernel, request, leg, chain, way));
        return distinct(next, ({ verdict, dnat, snat }) => [verdict, dnat?.destination, dnat?.port, snat]);
      }, start);

  return walkLeg([{ verdict: 'accept' }], tcpLeg(kernel.network, request, 'first', ARRIVAL)).flatMap((arrived) => {
    if (arrived.verdict !== 'accept') return arrived;
    const legs = laterLegs(kernel.network, request, arrived.dnat ?? request);
    // What is needed comes first, so that doubt about the rest hides no certain drop.
    legs.sort((a, b) => Number(a.isOptional ?? false) - Number(b.isOptional ?? false));
    return legs.reduce(walkLeg, route(kernel, request, arrived));
  });
}

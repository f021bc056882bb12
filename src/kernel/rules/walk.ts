// Follows a connection through the rules as the kernel would. Where a rule may or may not apply, it follows both ways.
import { type Routing, routeTo } from './routing.js';
import { type Action, type BaseChain, meets, type Packet, type Rule, type Ruleset, type Table } from './ruleset.js';

/** One way in which a packet's journey can end. */
export interface Outcome {
  verdict: 'accept' | 'drop' | 'unknown';
  /** As it was at the end, after any DNAT. */
  packet: Packet;
  /** Where it was stopped. With no rule, the policy stopped it. With no chain, this host does not forward. */
  chain?: BaseChain;
  rule?: Rule | undefined;
  /** The last rule on the way of which it is not known whether it applies. */
  doubt?: Rule | undefined;
}

interface ChainResult {
  action: Action;
  rule?: Rule;
  doubt: Rule | undefined;
}

/** Rules with a lower priority run before conntrack has seen the packet. */
const CONNTRACK_PRIORITY = -200;

/** Keeps the first of each kind, so that the number of ways stays small. */
function distinct<T>(items: readonly T[], kindOf: (item: T) => unknown[]): T[] {
  const kinds = items.map((item) => kindOf(item).join());
  return items.filter((_, index) => kinds.indexOf(kinds[index] ?? '') === index);
}

function walkChain(table: Table, name: string, packet: Packet): ChainResult[] {
  let results: ChainResult[] = [];
  let doubt: Rule | undefined;
  for (const rule of table.chains.get(name) ?? []) {
    const { action } = rule;
    const applies = meets(packet, rule.matches);
    if (!action || applies === false) continue;
    const inner = 'chain' in action ? walkChain(table, action.chain, packet) : [{ action, rule, doubt: undefined }];
    const final = action.type === 'jump' ? inner.filter((result) => result.action.type !== 'return') : inner;
    if (final.length === 0) continue;
    const cause = applies ? doubt : rule;
    results.push(...final.map((result) => ({ ...result, doubt: result.doubt ?? cause })));
    results = distinct(results, (result) => Object.values(result.action));
    if (applies && final.length === inner.length) return results;
    doubt = final[0]?.doubt ?? cause;
  }
  return [...results, { action: { type: 'return' }, doubt }];
}

function walkBaseChain(chain: BaseChain, before: Outcome): Outcome[] {
  const { packet } = before;
  const applies = meets(packet, chain.matches);
  const skipsNat = chain.isNat && String(packet.state) !== 'new';
  if (before.verdict !== 'accept' || applies === false || skipsNat) return [before];
  const isEarly = chain.hook === 'ingress' || chain.priority < CONNTRACK_PRIORITY;
  const results = walkChain(chain.table, chain.name, isEarly ? { ...packet, state: undefined } : packet);
  const outcomes = results.map(({ action, rule, doubt = before.doubt }): Outcome => {
    if (action.type === 'dnat') {
      const { address: destination = packet.destination, port = packet.port } = action;
      return { verdict: 'accept', packet: { ...packet, destination, port, state: ['new', 'dnat'] }, doubt };
    }
    if (action.type === 'return') return { verdict: chain.policy, packet, chain, doubt };
    const verdict = action.type === 'accept' || action.type === 'drop' ? action.type : 'unknown';
    return { verdict, packet, chain, rule, doubt };
  });
  return applies ? outcomes : [before, ...outcomes];
}

/** An accept ends only its own chain. The packet must pass every chain of each hook. */
function walkHooks(ruleset: Ruleset, hooks: readonly string[], start: Outcome): Outcome[] {
  const all = ruleset.flatMap((table) => table.hooks).sort((a, b) => a.priority - b.priority);
  let outcomes = [start];
  for (const chain of hooks.flatMap((hook) => all.filter((base) => base.hook === hook))) {
    const next = outcomes.flatMap((outcome) => walkBaseChain(chain, outcome));
    outcomes = distinct(next, ({ verdict, packet }) => [verdict, packet.destination, packet.port]);
  }
  return outcomes;
}

function established(packet: Packet, flags: string[]): Packet {
  return { ...packet, flags, state: packet.state?.map((state) => (state === 'new' ? 'established' : state)) };
}

function replyTo(packet: Packet): Packet {
  return {
    ...established(packet, ['syn', 'ack']),
    source: packet.destination,
    destination: packet.source,
    sourcePort: packet.port,
    port: packet.sourcePort,
    in: packet.out,
    out: packet.in,
    destinationType: 'unicast',
  };
}

/** Every way in which the three packets that open a connection can fare. */
export function walk(ruleset: Ruleset, routing: Routing, first: Packet): Outcome[] {
  const arrival = ['ingress', 'prerouting'];
  return walkHooks(ruleset, arrival, { verdict: 'accept', packet: first }).flatMap((before): Outcome[] => {
    if (before.verdict !== 'accept') return [before];
    const route = routeTo(routing, before.packet.destination);
    const isLocal = before.packet.destination === undefined || route?.isLocal;
    const packet: Packet = {
      ...before.packet,
      out: isLocal ? '' : route?.device,
      destinationType: isLocal ? 'local' : 'unicast',
    };
    if (!isLocal && !routing.forwards) return [{ verdict: 'drop', packet, doubt: before.doubt }];
    const onward = isLocal ? ['input'] : ['forward', 'postrouting', 'egress'];
    const back = isLocal ? ['output', 'postrouting', 'egress'] : [...arrival, ...onward];
    const legs: [string[], Packet][] = [
      [onward, packet],
      [back, replyTo(packet)],
      [arrival, established({ ...first, state: packet.state }, ['ack'])],
      [onward, established(packet, ['ack'])],
    ];
    let outcomes = [before];
    for (const [hooks, next] of legs) {
      outcomes = outcomes.flatMap((outcome) =>
        outcome.verdict === 'accept' ? walkHooks(ruleset, hooks, { ...outcome, packet: next }) : [outcome],
      );
    }
    return outcomes.map((outcome) => (outcome.verdict === 'accept' ? { ...outcome, packet } : outcome));
  });
}

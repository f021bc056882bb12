import { FAMILIES, type Family, parseAddress } from '../../../base/ip/address.js';
import { prefixOf } from '../../../base/ip/prefix.js';
import { merge } from '../../../base/ip/ranges.js';
import { quote } from '../../../base/text.js';
import type { Config } from '../../../config/load.js';
import { setName } from '../../../exporters/sets.js';
import { type Connection, tryConnection, tryConnections, uplinksOf } from '../../../kernel/rules/connections.js';
import type { Routing } from '../../../kernel/rules/routing.js';
import { meets, type Ruleset } from '../../../kernel/rules/ruleset.js';
import { type SetUse, setUses } from '../../../kernel/rules/uses.js';
import type { TargetPlan } from '../../../sync/plan-target.js';
import { firstSnapshotFix, ok, type Report } from '../finding.js';
import { describeAccess, findObstacle } from './access.js';
import { adviceFor, seesSets } from './advice.js';

export interface Kernel {
  ruleset: Ruleset;
  /** False if only the rules of iptables could be read. */
  complete: boolean;
  routing: Record<Family, Routing>;
}

/** Addresses that are reserved for documentation, so no list holds them. */
const STRANGER = { ipv4: parseAddress('198.51.100.77'), ipv6: parseAddress('2001:db8:77::77') };

function setsOf(list: string): string[] {
  return FAMILIES.map((family) => setName(list, family));
}

/** The connections of each family that the list has. If this host has a route for only one, the other is left out. */
function connectionsOf(
  { ruleset, routing }: Kernel,
  plan: TargetPlan,
  list: string,
  uses: readonly SetUse[],
): Connection[][] {
  const families = FAMILIES.map((family) => {
    const name = setName(list, family);
    const clients = merge(plan.sets.find((set) => set.name === name)?.prefixes?.map(prefixOf) ?? []);
    const isRouted = uplinksOf(routing[family], clients).length > 0;
    return { family, clients, isRouted, uses: uses.filter(({ set }) => set === name) };
  }).filter(({ clients }) => clients.length > 0);
  return (families.some(({ isRouted }) => isRouted) ? families.filter(({ isRouted }) => isRouted) : families).map(
    ({ family, clients, uses }) => tryConnections(ruleset, routing[family], clients, uses),
  );
}

function checkList(config: Config, kernel: Kernel, plan: TargetPlan, list: string, uses: readonly SetUse[]): Report[] {
  const used = setsOf(list).filter((name) => uses.some(({ set }) => set === name));
  // A site may have no IPv6 address although its host has one.
  const families = connectionsOf(kernel, plan, list, uses).filter(
    (_, index) => index === 0 || used.includes(setName(list, 'ipv6')),
  );
  if (families.length === 0) {
    const [cause, fix] = plan.fault
      ? ['its sets could not be read', `Mend the ${plan.target.label} exporter first.`]
      : ['a source has no snapshot yet', firstSnapshotFix(config)];
    return [{ status: 'unchecked', message: `could not judge whether ${list} gets in, because ${cause}`, fix }];
  }
  const obstacles = families.flatMap((connections) => findObstacle(config, list, connections) ?? []);
  if (obstacles.length > 0) return obstacles;

  const connections = families.flat();
  const open = connections.filter(({ packet, verdict }) => {
    const stranger = { ...packet, source: STRANGER[packet.family] };
    return (
      verdict === 'accept' &&
      tryConnection(kernel.ruleset, kernel.routing[packet.family], stranger).verdict === 'accept'
    );
  });
  const notes = setsOf(list)
    .filter((set) => !used.includes(set))
    .map((set) => ({
      message: `no rule uses ${set}`,
      fix: 'If the site has that address family, add the same rule for it.',
    }));
  if (open.length > 0) {
    const fix = 'If that is not meant, drop the others. A port that Docker publishes passes forward, and never input.';
    notes.push({ message: `anyone else reaches ${describeAccess(open)} too`, fix });
  }
  return [
    ok(`rules use ${used.join(', ')}, and admit them to ${describeAccess(connections)}`),
    ...notes.map((note): Report => ({ status: 'note', ...note })),
  ];
}

/** No rule that packets reach admits the list. The fix is for the chain that drops its packets, if one does. */
function notAdmitted(config: Config, kernel: Kernel, plan: TargetPlan, list: string, unreached?: SetUse): Report {
  const message = unreached
    ? `no packet reaches the rule ${quote(unreached.rule.text)}: its chain has no hook, and no chain with a hook jumps to it`
    : `no rule admits ${list}`;
  const inputs = kernel.ruleset
    .flatMap(({ hooks }) => hooks)
    .filter(({ hook, table }) => hook === 'input' && seesSets(table, plan.target));
  const fixes = connectionsOf(kernel, plan, list, []).flatMap((connections) => {
    const [first] = connections;
    const fix = findObstacle(config, list, connections)?.fix;
    if (fix || !first) return fix ?? [];
    const chain = inputs.find(({ matches }) => meets(first.packet, matches));
    return chain ? adviceFor(config, chain, { list, family: first.packet.family, ports: [80, 443] }) : [];
  });
  return {
    status: 'problem',
    message,
    fix: fixes.join('\n') || 'Load a ruleset that uses them: see docs/firewall.md.',
  };
}

/** What the rules do with the sets of one live target. */
export function checkRules(config: Config, kernel: Kernel, plan: TargetPlan): Report[] {
  const { target, retired } = plan;
  const uses = kernel.ruleset.filter((table) => seesSets(table, target)).flatMap(setUses);
  const usesOf = (list: string): SetUse[] => uses.filter(({ set }) => setsOf(list).includes(set));
  const admitting = (list: string): SetUse[] => usesOf(list).filter(({ admits }) => admits);
  const reached = (list: string): SetUse[] => admitting(list).filter(({ hooks }) => hooks.length > 0);
  const admitted = target.lists.filter((list) => reached(list).length > 0);
  const unreached = target.lists.filter((list) => admitting(list).length > 0 && !admitted.includes(list));
  // Rules for other lists do not make up for Googlebot's.
  const googlebots = target.lists.filter((list) => config.lists.get(list)?.includes('common-crawlers'));
  const candidates = googlebots.length > 0 ? googlebots : target.lists;
  const [main = ''] = candidates;
  const lacksRule = candidates.every((list) => admitting(list).length === 0);
  const isPublic = (list: string): boolean =>
    config.sources.some(({ name, control }) => control === 'customers' && config.lists.get(list)?.includes(name));
  return [
    ...(lacksRule ? [notAdmitted(config, kernel, plan, main)] : []),
    ...unreached.map((list) => notAdmitted(config, kernel, plan, list, admitting(list)[0])),
    ...admitted.flatMap((list): Report[] => {
      if (!isPublic(list)) return checkList(config, kernel, plan, list, reached(list));
      const message = `a rule admits ${list}, through which any Google Cloud customer can send requests`;
      return [{ status: 'problem', message, fix: 'Remove that rule, unless you mean to admit the public.' }];
    }),
    ...retired
      .filter((list) => usesOf(list).length > 0)
      .map(
        (list): Report => ({
          status: 'problem',
          message: `a rule uses ${list}, which is no longer configured and is empty`,
          fix: `Remove that rule, then run: ${config.adminCommand} forget ${list}`,
        }),
      ),
  ];
}

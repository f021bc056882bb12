// What the kernel's rules do with the lists of one live target.
import { FAMILIES, FAMILY_NAME, type Family, familyOf } from '../../base/ip/address.js';
import { coverageOf, prefixOf } from '../../base/ip/prefix.js';
import { quote } from '../../base/text.js';
import { DEFAULT_SOURCES } from '../../catalogue/catalogue.js';
import type { Config } from '../../config/load.js';
import { setName, setNames } from '../../exporters/sets.js';
import { type Addition, sortedPorts } from '../../kernel/rules/advice.js';
import { type Connection, isRouted, tryConnection, tryConnections } from '../../kernel/rules/connections.js';
import { describeObstacle, findObstacle, type Obstacle } from '../../kernel/rules/obstacle.js';
import { meets } from '../../kernel/rules/packet.js';
import { admittingUses, type SetUse, setUses } from '../../kernel/rules/uses.js';
import type { Kernel } from '../../kernel/rules/walk.js';
import type { TargetPlan } from '../../sync/plan-target.js';
import { adviceFor, fixesFor, type Remedy, remedyFor, seesSets } from '../../sync/rules/targets.js';
import { firstSnapshotFix, ok, type Report } from './finding.js';
import { firstRuleFix, readSavedRuleset, type SavedRuleset } from './first-rule.js';

/** One list of one target. */
interface Subject {
  config: Config;
  kernel: Kernel;
  plan: TargetPlan;
  list: string;
  /** The rules that name its sets. */
  uses: SetUse[];
  saved: SavedRuleset | undefined;
}

/** Addresses that are reserved for documentation, so no list holds them. */
const STRANGER = { ipv4: prefixOf('198.51.100.77/32').first, ipv6: prefixOf('2001:db8:77::77/128').first };

/** The connections of each family that the list has. If this host has a route for only one, the other is left out. */
function connectionsOf({ kernel, plan, list, uses }: Subject): Map<Family, Connection[]> {
  const clients = FAMILIES.map((family) => {
    const set = setName(list, family);
    const addresses = coverageOf(plan.sets.find(({ name }) => name === set)?.prefixes ?? []);
    return { family, addresses, uses: admittingUses(uses, set) };
  }).filter(({ addresses }) => addresses.length > 0);
  const routed = clients.filter(({ family, addresses }) => isRouted(kernel.network[family], addresses));
  return new Map((routed.length > 0 ? routed : clients).map((some) => [some.family, tryConnections(kernel, some)]));
}

/** Such as "this host on ports 80, 443". */
function describeAccess(connections: readonly Connection[]): string {
  const admitted = connections.filter(({ verdict }) => verdict === 'accept');
  const places = new Set(admitted.map(({ hook }) => (hook === 'input' ? 'this host' : 'servers behind this host')));
  const ports = sortedPorts(admitted.map(({ port }) => port));
  return `${[...places].join(' and ')} on port${ports.length > 1 ? 's' : ''} ${ports.join(', ')}`;
}

/** The same for connections of both families, each on its own if they differ. */
function describeFamilies(connections: readonly Connection[]): string {
  const parts = FAMILIES.flatMap((family) => {
    const own = connections.filter(({ source }) => familyOf(source) === family);
    return own.length > 0 ? [{ family, access: describeAccess(own) }] : [];
  });
  if (parts[0]?.access === parts.at(-1)?.access) return describeAccess(connections);
  return parts.map(({ family, access }) => `${access} over ${FAMILY_NAME[family]}`).join(', and ');
}

function reportObstacle({ config, kernel, list }: Subject, obstacle: Obstacle): Report {
  const message = describeObstacle(list, obstacle);
  if (obstacle.kind === 'unknown') {
    const fix = `Accept those packets before that, or try a fetch with Search Console's URL inspection.`;
    return { status: 'unchecked', message, fix };
  }
  const fix = fixesFor(config, kernel, list, obstacle).join('\n');
  if (obstacle.kind === 'dropped') return { status: 'problem', message, fix };
  return { status: 'note', message, fix: `If one is: ${fix}` };
}

function checkAdmitted(subject: Subject): Report[] {
  const { config, kernel, plan, list, uses } = subject;
  const isUsed = (family: Family): boolean => admittingUses(uses, setName(list, family)).length > 0;
  const all = connectionsOf(subject);
  // A site may have no IPv6 address although its host has one.
  const families = [...all].filter(([family], index) => index === 0 || isUsed(family)).map(([, found]) => found);
  const isEmpty = (set: string): boolean =>
    plan.sets.some(({ name, prefixes }) => name === set && prefixes?.length === 0);
  if (setNames(list).every(isEmpty)) return [ok(`${list} is empty`)];
  if (families.length === 0) {
    const [cause, fix] = plan.fault
      ? ['its sets could not be read', `Mend the ${plan.target.label} exporter first.`]
      : ['a source has no snapshot yet', firstSnapshotFix(config)];
    return [{ status: 'unchecked', message: `could not judge whether ${list} gets in, because ${cause}`, fix }];
  }
  const obstacles = families.flatMap((connections) => findObstacle(connections) ?? []);
  if (obstacles.length > 0) return obstacles.map((obstacle) => reportObstacle(subject, obstacle));

  const connections = families.flat();
  const open = connections.filter((connection) => {
    const stranger = { ...connection, source: STRANGER[familyOf(connection.source)] };
    return connection.verdict === 'accept' && tryConnection(kernel, stranger).verdict === 'accept';
  });
  const notes = [...all.keys()]
    .filter((family) => !isUsed(family))
    .map((family) => ({
      message: `no rule uses ${setName(list, family)}`,
      fix: 'If the site has that address family, add the same rule for it.',
    }));
  if (open.length > 0) {
    const fix = 'If that is not meant, drop the others. A port that Docker publishes passes forward, and never input.';
    notes.push({ message: `anyone else reaches ${describeAccess(open)} too`, fix });
  }
  const used = FAMILIES.filter(isUsed).map((family) => setName(list, family));
  return [
    ok(`rules use ${used.join(', ')}, and admit them to ${describeFamilies(connections)}`),
    ...notes.map((note): Report => ({ status: 'note', ...note })),
  ];
}

/** Where nothing is dropped, the rule goes in the chain that would decide. */
function additionsIfOpen({ kernel, plan, list }: Subject, family: Family, connections: Connection[]): Addition[] {
  const chains = kernel.ruleset
    .filter((table) => seesSets(table, plan.target))
    .flatMap(({ hooks }) => hooks)
    .filter(({ isNat, matches }) => !isNat && meets({ family }, matches));
  const hook = connections[0]?.hook;
  const chain = chains.find((other) => other.hook === hook);
  const ports = connections.flatMap((other) => (other.hook === hook ? (other.way.dnat ?? other).port : []));
  const [set, device] = [setName(list, family), connections[0]?.uplink?.device];
  return chain ? [{ chain, accepts: 'set', set, family, ports: sortedPorts(ports), originalPorts: [], device }] : [];
}

/** No rule that packets reach admits the list. The fix is for the chains that drop its packets, if any do. */
function notAdmitted(subject: Subject): Report {
  const { config, kernel, plan, list, uses, saved } = subject;
  const unreached = uses.find(({ admits }) => admits);
  const message = unreached
    ? `no packet reaches the rule ${quote(unreached.rule.text)}: its chain has no hook, and no chain with a hook jumps to it`
    : `no rule admits ${list}`;
  const remedies = [...connectionsOf(subject)].map(([family, connections]): Remedy => {
    const obstacle = findObstacle(connections);
    if (obstacle) return remedyFor(config, kernel, list, obstacle);
    return { routing: [], additions: additionsIfOpen(subject, family, connections) };
  });
  const additions = remedies.flatMap((remedy) => remedy.additions);
  const lines = saved && firstRuleFix({ config, target: plan.target, ruleset: kernel.ruleset, saved }, additions);
  const fixes = [
    ...(lines ?? additions.map((addition) => adviceFor(config, addition))),
    ...remedies.flatMap(({ routing }) => routing),
  ];
  return {
    status: 'problem',
    message,
    fix: fixes.join('\n') || 'Add a rule for its sets: see docs/install.md.',
  };
}

function checkList(subject: Subject): Report[] {
  const { config, list, uses } = subject;
  if (!uses.some(({ admits, hooks }) => admits && hooks.length > 0)) return [notAdmitted(subject)];
  const sources = config.sources.filter(({ name }) => config.lists.get(list)?.includes(name));
  // A CDN or a monitor acts for its customers too, but whoever lists one means to admit it.
  if (!sources.some(({ name, control }) => control === 'customers' && DEFAULT_SOURCES.has(name)))
    return checkAdmitted(subject);
  const message = `a rule admits ${list}, through which any Google Cloud customer can send requests`;
  return [{ status: 'problem', message, fix: 'Remove that rule, unless you mean to admit the public.' }];
}

export async function checkRules(config: Config, kernel: Kernel, plan: TargetPlan): Promise<Report[]> {
  const { target, retired } = plan;
  const saved = await readSavedRuleset();
  const all = kernel.ruleset.filter((table) => seesSets(table, target)).flatMap(setUses);
  const usesOf = (list: string): SetUse[] => all.filter(({ set }) => setNames(list).includes(set));
  const withRule = target.lists.filter((list) => usesOf(list).some(({ admits }) => admits));
  // Rules for other lists do not make up for Googlebot's.
  const googlebots = target.lists.filter((list) => config.lists.get(list)?.includes('common-crawlers'));
  const expected = googlebots.length > 0 ? googlebots : target.lists;
  const lacking = expected.some((list) => withRule.includes(list)) ? [] : expected.slice(0, 1);
  return [
    ...[...lacking, ...withRule].flatMap((list) =>
      checkList({ config, kernel, plan, list, uses: usesOf(list), saved }),
    ),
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

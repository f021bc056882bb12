// Remembers which sets the firewall's rules have admitted, and notices when they no longer do.
import { setTimeout as sleep } from 'node:timers/promises';
import { sha256 } from '../../base/digest.js';
import { isNotInstalled, messageOf, UnreadableError } from '../../base/errors.js';
import { FAMILIES } from '../../base/ip/address.js';
import { coverageOf } from '../../base/ip/prefix.js';
import { log } from '../../base/system/log.js';
import { jsonText, quote } from '../../base/text.js';
import type { Time } from '../../base/time.js';
import type { Config } from '../../config/load.js';
import { setName, setNames } from '../../exporters/sets.js';
import type { Target } from '../../exporters/target.js';
import { readReferences } from '../../kernel/ipset.js';
import { tryConnections } from '../../kernel/rules/connections.js';
import { findObstacle } from '../../kernel/rules/obstacle.js';
import { listRuleset, readKernel } from '../../kernel/rules/read.js';
import type { Kernel } from '../../kernel/rules/walk.js';
import { type Admission, type RulesRecord, rulesKey } from '../../state/admissions.js';
import { recordedConfiguration } from '../../state/configuration.js';
import { filledLists } from '../../state/lists.js';
import { record } from '../../state/record.js';
import { advance, type State } from '../../state/state.js';
import type { PassDecision, Survey } from '../survey.js';
import { judge, type Watched } from './judge.js';
import { fixesFor, isFirewall, seesSets, tableOf } from './targets.js';

/** A reload of the firewall can take its rules away for a moment. */
const SECOND_LOOK_MS = 2000;
/** With more elements and routes than this, reading is slow. It is then done when the rules change, and daily. */
const MAX_QUICK_ENTRIES = 10_000;

/** The sets that one or more targets fill in the same place. */
interface Scope {
  config: Config;
  state: State;
  now: Time;
  target: Target;
  watched: Watched[];
  before: RulesRecord | undefined;
}

function bySet(watched: readonly Watched[], next: (set: Watched) => Admission | undefined): RulesRecord['sets'] {
  return Object.fromEntries(watched.map((set) => [set.set, next(set)]).filter(([, admission]) => admission));
}

function hasBlock(rules: RulesRecord | undefined, except?: RulesRecord): boolean {
  return Object.entries(rules?.sets ?? {}).some(([set, { blocked }]) => blocked && !except?.sets[set]?.blocked);
}

function isSlowToRead({ ruleset, network }: Kernel): boolean {
  const lists = [network.ipv4.routes, network.ipv6.routes, ...ruleset.flatMap(({ sets }) => [...sets.values()])];
  return lists.reduce((sum, { length }) => sum + length, 0) > MAX_QUICK_ENTRIES;
}

/** Whether a rule of the table, in a listing of the whole ruleset, names a set of these lists. */
function namesAny(listing: string, table: string, lists: readonly string[]): boolean {
  const text = listing.split(/^table /m).find((part) => part.startsWith(`${table} {`)) ?? '';
  return lists.flatMap(setNames).some((set) => text.includes(`@${set}`));
}

async function lookAtRules(scope: Scope, terse: string, table: string): Promise<RulesRecord | undefined> {
  const { config, state, now, target, watched, before } = scope;
  const lists = watched.map(({ list }) => list);
  if (!namesAny(terse, table, lists) && !watched.some(({ known }) => known))
    return before ?? { isUsed: false, sets: {} };
  const judged = sha256(jsonText([now.slice(0, 10), terse.replace(/# count \d+/g, ''), lists, state.stateFile.lists]));
  if (judged === before?.judged) return before;

  const kernel = await readKernel({ asService: true });
  const tables = kernel.ruleset.filter((other) => seesSets(other, target));
  const after = { isUsed: true, sets: bySet(watched, (set) => judge(config, kernel, tables, set)) };
  return isSlowToRead(kernel) && !hasBlock(after) ? { ...after, judged } : after;
}

/** The service may not list the rules of iptables while one uses a set, but the kernel counts such rules. */
async function lookAtReferences({ config, state, watched, before }: Scope): Promise<RulesRecord | undefined> {
  const references = await readReferences().catch((error) =>
    isNotInstalled(error) ? undefined : Promise.reject(error),
  );
  const isNewlyLost = ({ set, known }: Watched): boolean =>
    Boolean(known && !known.blocked) && references?.get(set) === 0;
  const kernel = watched.some(isNewlyLost) ? await readKernel({ asService: true }).catch(() => undefined) : undefined;
  const fixes = ({ list, family }: Watched): string[] => {
    const addresses = coverageOf(filledLists(config, state).get(list)?.[family] ?? []);
    const obstacle = kernel && findObstacle(tryConnections(kernel, { family, addresses, uses: [] }));
    return kernel && obstacle?.kind === 'dropped' ? fixesFor(config, kernel, list, obstacle) : [];
  };
  const sets = bySet(watched, (entry) => {
    const { list, set, known } = entry;
    if (references?.get(set)) return { list, ports: [] };
    if (!isNewlyLost(entry)) return known;
    return { list, ports: [], blocked: { cause: `no rule of iptables uses the set ${set}`, fixes: fixes(entry) } };
  });
  return Object.keys(sets).length > 0 ? { isUsed: true, sets } : before;
}

async function look(scope: Scope): Promise<RulesRecord | undefined> {
  if (scope.target.exporter.type === 'ipset') return lookAtReferences(scope);
  const [table, terse] = [tableOf(scope.target), (await listRuleset({ terse: true })) ?? ''];
  if (table) return lookAtRules(scope, terse, table);
  // firewalld drops everything through a table of its own while it reloads, and has two back ends.
  if (terse.includes('table inet firewalld_policy_drop {')) return scope.before;
  return terse.includes('table inet firewalld {')
    ? lookAtRules(scope, terse, 'inet firewalld')
    : lookAtReferences(scope);
}

let lastFault: string | undefined;

/** A fault in reading is doubt, and must not stop a pass. One that the exporter meets too is not told twice. */
async function lookTwice(scope: Scope): Promise<RulesRecord | undefined> {
  try {
    const first = await look(scope);
    return hasBlock(first, scope.before) ? await sleep(SECOND_LOOK_MS).then(() => look(scope)) : first;
  } catch (error) {
    const isForbidden = error instanceof UnreadableError && !isNotInstalled(error);
    const fault = `The firewall's rules are not watched: ${messageOf(error)}.`;
    if (!isForbidden && fault !== lastFault) log('warning', fault);
    lastFault = fault;
    return scope.before;
  }
}

/** Looks at the rules of each live firewall, and stores what has changed. The caller holds the lock. */
export async function watchRules(config: Config, state: State, now: Time): Promise<State> {
  const keyOf = (target: Target): string => rulesKey(target.exporter.type, tableOf(target));
  const firewalls = config.targets.filter((target) => target.apply && isFirewall(target));
  const old = state.stateFile.rules ?? {};
  // Of sets that have left the configuration, it is only remembered whether rules used them.
  const rules: typeof old = Object.fromEntries(
    Object.entries(old).map(([key, { isUsed }]) => [key, { isUsed, sets: {} }]),
  );
  for (const [key, target] of new Map(firewalls.map((target) => [keyOf(target), target]))) {
    const lists = new Set(firewalls.flatMap((other) => (keyOf(other) === key ? other.lists : [])));
    const watched = [...lists].flatMap((list) =>
      FAMILIES.map((family) => ({
        list,
        family,
        set: setName(list, family),
        known: old[key]?.sets[setName(list, family)],
      })),
    );
    const before = old[key] && { ...old[key], sets: bySet(watched, ({ known }) => known) };
    const after = await lookTwice({ config, state, now, target, watched, before });
    if (after) rules[key] = after;
  }
  if (jsonText(rules) === jsonText(old)) return state;
  const next = advance(state, { events: [], update: { rules } }, now);
  record(state, next);
  return next;
}

/** The nftables tables that the configuration has just left, and whose sets no rule uses or was ever seen to use. */
export async function unusedTables({ config, state }: Survey): Promise<string[]> {
  const left = recordedConfiguration(state).targets.flatMap(({ type, table, lists }) => {
    const isLeft = table && !config.targets.some((target) => tableOf(target) === table);
    return isLeft && state.stateFile.rules?.[rulesKey(type, table)]?.isUsed === false ? [{ table, lists }] : [];
  });
  const terse = left.length > 0 ? await listRuleset({ terse: true }).catch(() => undefined) : undefined;
  return left.flatMap(({ table, lists }) => (terse === undefined || namesAny(terse, table, lists) ? [] : table));
}

/** A person says that a list is meant to be blocked. It is watched again once the rules admit it. */
export function decideBlockIsMeant({ state }: Survey, name: string): PassDecision {
  const isForgotten = ({ list, blocked }: Admission): boolean => list === name && blocked !== undefined;
  const records = Object.entries(state.stateFile.rules ?? {});
  if (!records.some(([, { sets }]) => Object.values(sets).some(isForgotten)))
    throw new Error(`${quote(name)} is not a list that the rules admitted and now block.`);
  const rules = records.map(([key, { isUsed, sets }]) => [
    key,
    { isUsed, sets: Object.fromEntries(Object.entries(sets).filter(([, admission]) => !isForgotten(admission))) },
  ]);
  return {
    events: [{ action: 'forget', target: name, reasons: [`It is meant that the firewall's rules block ${name}.`] }],
    update: { rules: Object.fromEntries(rules) },
    results: {},
    isRepair: true,
  };
}

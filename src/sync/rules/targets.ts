// Joins the kernel's rules to the configured targets, for doctor and for the `blocked` alert.
import { familyOf } from '../../base/ip/address.js';
import type { Config } from '../../config/load.js';
import { setName } from '../../exporters/sets.js';
import type { Target } from '../../exporters/target.js';
import { setOptions } from '../../kernel/nft.js';
import {
  type Addition,
  additionsFor,
  describeAddition,
  managerOf,
  ownerOf,
  routingFix,
} from '../../kernel/rules/advice.js';
import type { Obstacle } from '../../kernel/rules/obstacle.js';
import type { Table } from '../../kernel/rules/ruleset.js';
import type { Kernel } from '../../kernel/rules/walk.js';

const EXPORTER = { firewalld: 'firewalld', ufw: 'ipset', iptables: 'ipset', nftables: 'nftables' } as const;

/** What goes before a command that needs root. */
export function sudoOf({ adminCommand }: Config): string {
  return adminCommand.startsWith('sudo ') ? 'sudo ' : '';
}

/** Whether the target's sets are for the kernel's rules. */
export function isFirewall({ exporter }: Target): boolean {
  return Object.values<string>(EXPORTER).includes(exporter.type);
}

export function tableOf({ exporter, options }: Target): string | undefined {
  return exporter.type === 'nftables' ? (options as { table: string }).table : undefined;
}

/** Whether the rules of this table can name the sets that the target fills. */
export function seesSets(table: Table, target: Target): boolean {
  if (target.exporter.type === 'nftables') return table.tool === 'nft' && table.name === tableOf(target);
  return target.exporter.type === 'ipset' ? table.tool !== 'nft' : managerOf(table) === 'firewalld';
}

/** One line that says how to make the addition, and first how to get the sets into its table if they are not there. */
export function adviceFor(config: Config, addition: Addition): string {
  const { table } = addition.chain;
  const line = describeAddition(addition, sudoOf(config));
  if (addition.accepts !== 'set' || ownerOf(addition)) return line;
  const type = EXPORTER[managerOf(table)];
  const filling = config.targets.find((target) => target.apply && isFirewall(target) && seesSets(table, target));
  const dir = (filling ?? config.targets.find(tableOf))?.dir ?? '/etc/crawlgate/nftables';
  const entry = `{ type: ${type}, ${type === 'nftables' ? `table: ${table.name}, dir: ${dir}, ` : ''}apply: true }`;
  const exporterSteps = [
    'An accept elsewhere does not override this drop, and its table has no sets.',
    `Add the exporter ${entry} and run "${config.adminCommand} sync".`,
    'It replaces the present one, unless rules use that: then keep both, each with a "dir" of its own.',
  ];
  // A saved rule whose set is not declared fails the whole ruleset at boot.
  const declaration = `add set ${table.name} ${addition.set} ${setOptions(addition.family)}`;
  const fileStep = `Your ruleset needs "${declaration}" before the rule, and must end with: include "${dir}/*.nft".`;
  return [...(filling ? [] : exporterSteps), ...(type === 'nftables' ? [fileStep] : []), line].join(' ');
}

export interface Remedy {
  additions: Addition[];
  /** What to do about routes or forwarding. */
  routing: string[];
}

export function remedyFor(config: Config, kernel: Kernel, list: string, { connection, alike }: Obstacle): Remedy {
  const { source, way } = connection;
  return {
    additions: additionsFor(kernel, [connection, ...alike], setName(list, familyOf(source))),
    routing: way.stop ? [] : [routingFix(kernel, connection, sudoOf(config))],
  };
}

/** What lets the dropped connections in, a step on each line. */
export function fixesFor(config: Config, kernel: Kernel, list: string, obstacle: Obstacle): string[] {
  const { additions, routing } = remedyFor(config, kernel, list, obstacle);
  return [...routing, ...additions.map((addition) => adviceFor(config, addition))];
}

// Which firewall manages a table, and the line that admits a set there.

import type { Family } from '../../../base/ip/address.js';
import type { Config } from '../../../config/load.js';
import { setName } from '../../../exporters/sets.js';
import type { Target } from '../../../exporters/target.js';
import { nftablesOptions } from '../../../exporters/targets/nftables.js';
import { type BaseChain, type Ruleset, rulesOf, type Table } from '../../../kernel/rules/ruleset.js';
import { sudoOf } from '../finding.js';

type Manager = 'firewalld' | 'ufw' | 'iptables' | 'nftables';

const EXPORTER = { firewalld: 'firewalld', ufw: 'ipset', iptables: 'ipset', nftables: 'nftables' } as const;

function managerOf({ tool, name, chains }: Table): Manager {
  if ([...chains.keys()].some((chain) => /^[A-Z]+_direct$/.test(chain))) return 'firewalld';
  if (tool === 'nft') return name.includes(' firewalld') ? 'firewalld' : 'nftables';
  return ['ufw-before-input', 'ufw6-before-input'].some((chain) => chains.get(chain)?.length) ? 'ufw' : 'iptables';
}

/** The programs that have rules on this host. */
export function managersOf(ruleset: Ruleset): string[] {
  const active = ruleset.filter(
    (table) => rulesOf(table).length > 0 || table.hooks.some(({ policy }) => policy === 'drop'),
  );
  const hasDocker = active.some(({ name, chains }) => chains.has('DOCKER') || name.endsWith(' docker-bridges'));
  return [...new Set(active.map(managerOf)), ...(hasDocker ? ['Docker'] : [])];
}

/** Whether the rules of this table can name the sets that the target fills. */
export function seesSets(table: Table, { exporter, options }: Target): boolean {
  if (exporter.type === 'nftables') return table.tool === 'nft' && table.name === nftablesOptions.parse(options).table;
  return exporter.type === 'ipset' ? table.tool !== 'nft' : managerOf(table) === 'firewalld';
}

export interface Admission {
  list: string;
  family: Family;
  ports: readonly number[];
}

function ruleFor({ table, name, hook }: BaseChain, { list, family, ports }: Admission, sudo: string): string {
  const set = setName(list, family);
  const match = `-p tcp -m multiport --dports ${ports} -m set --match-set ${set} src -j ACCEPT`;
  const six = family === 'ipv6' ? '6' : '';
  switch (managerOf(table)) {
    case 'nftables': {
      const rule = `ip${six} saddr @${set} tcp dport { ${ports.join(', ')} } accept`;
      return `Run this, and put the rule in your ruleset's file too: ${sudo}nft 'insert rule ${table.name} ${name} ${rule}'`;
    }
    case 'iptables':
      return `Run this, and save your rules: ${sudo}${table.tool} -t ${table.name} -I ${name} ${match}`;
    case 'ufw':
      return `Put this before COMMIT in /etc/ufw/before${six}.rules, then run "${sudo}ufw reload": -A ufw${six}-before-${hook} ${match}`;
    case 'firewalld': {
      const rules = ports.map(
        (port) => `--add-rich-rule='rule family=${family} source ipset=${set} port port=${port} protocol=tcp accept'`,
      );
      const place = hook === 'forward' ? ', with --policy=NAME for the policy that forwards to the servers' : '';
      return `Run this${place}: ${sudo}firewall-cmd --permanent ${rules.join(' ')} && ${sudo}firewall-cmd --reload`;
    }
  }
}

/** What to do so that this chain admits the list. Each family has its own chain in iptables, and gets its own advice. */
export function adviceFor(config: Config, chain: BaseChain, admission: Admission): string {
  const rule = ruleFor(chain, admission, sudoOf(config));
  if (config.targets.some((target) => target.apply && seesSets(chain.table, target))) return rule;
  const type = EXPORTER[managerOf(chain.table)];
  const entry = `{ type: ${type}, ${type === 'nftables' ? `table: ${chain.table.name}, ` : ''}apply: true }`;
  return [
    'An accept elsewhere does not override this drop, and its table has no sets.',
    `Add the exporter ${entry} and run "${config.adminCommand} sync".`,
    'It replaces the present one, unless rules use that: then keep both, each with a "dir" of its own.',
    rule,
  ].join(' ');
}

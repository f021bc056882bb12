// Which program owns a chain, and what to add so that a connection gets in.
import { type Family, familyOf } from '../../base/ip/address.js';
import { quote } from '../../base/text.js';
import { distinct } from './chain.js';
import type { Connection } from './connections.js';
import { isStateless } from './legs.js';
import { chainName } from './obstacle.js';
import { type BaseChain, type Rule, type Ruleset, rulesOf, type Table } from './ruleset.js';
import { type Kernel, type Stop, walk } from './walk.js';

/** One rule to put at the start of a chain. It accepts the set, established connections, or neighbour discovery. */
export interface Addition {
  chain: BaseChain;
  /** The rule that drops those packets today. */
  rule?: Rule | undefined;
  accepts: 'set' | 'established' | 'neighbours';
  set: string;
  family: Family;
  ports: readonly number[];
  /** After DNAT: the ports that the clients asked for. Other DNAT may lead to the same `ports`, and stays shut. */
  originalPorts: readonly number[];
  /** The interface by which the clients arrive. */
  device: string | undefined;
}

export type Manager = 'firewalld' | 'ufw' | 'iptables' | 'nftables';

/**
 * Programs that write their rules anew, so that one added by hand is lost. Each is known by the name of its table,
 * or of the chain that drops, or of any chain beside that, and has its own place for an exception.
 */
const OWNERS: { name: string; table?: RegExp; chain?: RegExp; beside?: RegExp; place: string }[] = [
  { name: 'fail2ban', table: / f2b-table$/, chain: /^f2b-/, place: '"ignoreip" in jail.local, and lift the ban' },
  { name: 'CrowdSec', table: / crowdsec6?$/, chain: /^CROWDSEC_/, place: 'an allowlist, and delete the decision' },
  { name: 'sshguard', table: / sshguard$/, chain: /^sshguard$/, place: 'its whitelist' },
  { name: 'Shorewall', beside: /^(shorewall|sha-[lr]h-\w+)$/, place: 'its "rules" file' },
  { name: 'CSF', beside: /^LOCALINPUT$/, place: 'csf.allow' },
  { name: 'Proxmox', table: / proxmox-firewall/, chain: /^PVEFW-/, place: 'its firewall settings' },
  { name: 'Kubernetes', table: / kube-proxy$/, chain: /^(KUBE|cali)-/, place: 'the Service or the network policy' },
  { name: 'libvirt', table: / libvirt_network$/, chain: /^LIBVIRT_/, place: 'the definition of the network' },
  { name: 'Podman', table: / netavark$/, chain: /^NETAVARK[_-]/, place: 'the ports that it publishes' },
  { name: 'Docker', table: / docker-bridges$/, place: 'the ports that it publishes' },
  { name: 'OpenWrt', table: / fw4$/, place: '/etc/config/firewall' },
  { name: 'Foomuuri', table: / foomuuri$/, place: '/etc/foomuuri' },
];

export function ownerOf({
  chain: { table },
  rule,
}: Pick<Addition, 'chain' | 'rule'>): (typeof OWNERS)[number] | undefined {
  const chains = [...table.chains.keys()];
  return OWNERS.find(
    (owner) =>
      owner.table?.test(table.name) ||
      owner.chain?.test(rule?.chain ?? '') ||
      chains.some((name) => owner.beside?.test(name)),
  );
}

export function managerOf({ tool, name, chains }: Table): Manager {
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

export function sortedPorts(ports: readonly number[]): number[] {
  return [...new Set(ports)].sort((a, b) => a - b);
}

/** Every stop on a connection's way: past the first there may be another. Doubt stops only the first packet. */
function stopsOf(kernel: Kernel, connection: Connection, mended: Stop[] = []): Stop[] {
  const ways = walk(kernel, connection, mended);
  const isCertain = ways.every(({ verdict }) => verdict === 'drop');
  const stop = ways.find((way) => way.stop && (isCertain || (way.stop.leg === 'first' && !way.stop.chain.isNat)))?.stop;
  return stop ? stopsOf(kernel, connection, [...mended, stop]) : mended;
}

const ACCEPTS = { first: 'set', second: 'set', reply: 'established', neighbours: 'neighbours' } as const;

/** The rules that let these connections of one family in. */
export function additionsFor(kernel: Kernel, connections: readonly Connection[], set: string): Addition[] {
  const stops = connections.flatMap((connection) =>
    stopsOf(kernel, connection).map((stop) => ({ ...stop, connection, accepts: ACCEPTS[stop.leg] })),
  );
  const kindOf = ({ chain, accepts }: (typeof stops)[number]): string => `${chainName(chain)} ${accepts}`;
  return distinct(stops, (stop) => [kindOf(stop)]).map((stop) => {
    const same = stops.filter((other) => kindOf(other) === kindOf(stop));
    const ports = same.map(({ packet, connection }) => Number(packet.port?.first ?? connection.port));
    const { chain, rule, accepts, connection } = stop;
    const isAfterDnat = same.every(({ connection }) => connection.isTranslated && connection.hook === chain.hook);
    return {
      chain,
      rule,
      accepts,
      set,
      family: familyOf(connection.source),
      ports: sortedPorts(ports),
      originalPorts: isAfterDnat ? sortedPorts(same.map(({ connection }) => connection.port)) : [],
      device: connection.uplink?.device,
    };
  });
}

/** The addition as a command of nft. Undefined if no rule of the usual kind would work there. */
export function nftCommand({ chain, accepts, set, family, ports, originalPorts }: Addition): string | undefined {
  if (accepts === 'established' && isStateless(chain)) return undefined;
  if (accepts === 'neighbours' && family === 'ipv4') return undefined;
  const original = originalPorts.length > 0 ? ` ct original proto-dst { ${originalPorts.join(', ')} }` : '';
  const match = {
    set: `${family === 'ipv4' ? 'ip' : 'ip6'} saddr @${set} tcp dport { ${ports.join(', ')} }${original}`,
    established: 'ct state established,related',
    neighbours: 'icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert }',
  }[accepts];
  return `insert rule ${chain.table.name} ${chain.name} ${match} accept`;
}

function iptablesRules({ accepts, set, ports, originalPorts }: Addition): string[] {
  const inSet = `-p tcp -m multiport --dports ${ports} -m set --match-set ${set} src`;
  const matches = {
    set:
      originalPorts.length > 0 ? originalPorts.map((port) => `${inSet} -m conntrack --ctorigdstport ${port}`) : [inSet],
    established: ['-m conntrack --ctstate ESTABLISHED,RELATED'],
    neighbours: [135, 136].map((type) => `-p ipv6-icmp --icmpv6-type ${type}`),
  }[accepts];
  return matches.map((match) => `${match} -j ACCEPT`);
}

/** How to make an addition so that it lasts, in one line. */
export function describeAddition(addition: Addition, sudo: string): string {
  const { chain, rule, accepts, set, family, ports, device = '' } = addition;
  const { table, name, hook } = chain;
  const [owner, manager, command] = [ownerOf(addition), managerOf(table), nftCommand(addition)];
  if (owner)
    return `${owner.name} owns these rules, and would remove one of yours. Admit the addresses in ${owner.place}.`;
  if (!command || (manager === 'firewalld' && accepts !== 'set'))
    return `Let those packets pass ${rule ? `the rule ${quote(rule.text)}` : chainName(chain)}.`;
  const six = family === 'ipv6' ? '6' : '';
  switch (manager) {
    case 'nftables':
      return `Run this, and put the rule in the file or program that loads that table, or a reload loses it: ${sudo}nft '${command}'`;
    case 'iptables': {
      // Docker moves its own jumps to the start of FORWARD, and keeps this chain for the operator.
      const first = hook === 'forward' && table.chains.has('DOCKER-USER') ? 'DOCKER-USER' : name;
      const commands = iptablesRules(addition).map(
        (text) => `${sudo}${table.tool} -t ${table.name} -I ${first} ${text}`,
      );
      return `Run this, and save your rules: ${commands.join(' && ')}`;
    }
    case 'ufw': {
      const lines = iptablesRules(addition).map((text) => `-A ufw${six}-before-${hook} ${text}`);
      return `Put this after "# End required lines" in /etc/ufw/before${six}.rules, then run "${sudo}ufw reload": ${lines.join(' and ')}`;
    }
    case 'firewalld': {
      // Among rich rules a drop comes before an accept, unless that has a lower priority.
      const priority = rule?.chain.endsWith('_deny') ? ' priority=-1' : '';
      const rules = ports.map(
        (port) =>
          `--add-rich-rule='rule${priority} family=${family} source ipset=${set} port port=${port} protocol=tcp accept'`,
      );
      const place = hook === 'forward' ? ', with --policy=NAME for the policy that forwards to the servers' : '';
      const tool = `${sudo}firewall-cmd`;
      const hasZone = hook !== 'forward' && /^[\w.-]+$/.test(device);
      const zone = hasZone ? ` --zone="$(${tool} --get-zone-of-interface=${device} 2>/dev/null)"` : '';
      // firewalld knows a new set only after a reload.
      return `Run this${place}: ${tool} --reload && ${tool} --permanent${zone} ${rules.join(' ')} && ${tool} --reload`;
    }
  }
}

/** The fix for a connection that no chain has stopped. */
export function routingFix({ network }: Kernel, { source, uplink, way: { route } }: Connection, sudo: string): string {
  if (route) return `Lift the ban in the program that made it, such as fail2ban, or run: ${sudo}ip ${route.removal}`;
  const family = familyOf(source);
  const device = network[family].forwarding.includes('all') ? uplink?.device.replaceAll('.', '/') : 'all';
  const setting = `net.${family}.conf.${device}.forwarding`;
  return `Run this, and put the setting in /etc/sysctl.d too: ${sudo}sysctl -w ${setting}=1`;
}

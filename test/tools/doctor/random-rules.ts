// Random rulesets that admit google_crawlers, with rules around that which may or may not undo it.

export const SOURCES = ['66.249.20.2', '66.249.21.2', '2001:4860:4801:2::2', '2001:4860:4801:4::2'];

/** Each is `nft's words => iptables' words`. A side may be empty. */
const CONDITIONS = `
  ip saddr 66.249.20.2 => -s 66.249.20.2
  ip saddr != 66.249.20.0/24 => ! -s 66.249.20.0/24
  ip saddr { 10.0.0.0/8, 45.0.0.1-45.0.0.9 } => -m iprange --src-range 10.0.0.0-10.255.0.0
  ip saddr @banned => -m set --match-set banned src
  ip saddr != @google_crawlers_v4 => -m set ! --match-set google_crawlers_v4 src
  ip daddr @google_crawlers_v4 => -m set --match-set google_crawlers_v4 dst
  ip daddr 10.0.1.1 => -d 10.0.1.1
  ip daddr 10.0.2.0/24 => -d 10.0.2.0/24
  ip6 saddr 2001:4860:4801:2::/64 => -s 2001:4860:4801:2::/64
  ip6 saddr fe80::/10 => -s fe80::/10
  ip6 daddr != fd00::/8 => ! -d fd00::/8
  ip6 hoplimit 255 => -m hl --hl-eq 255
  tcp dport 80 => -p tcp --dport 80
  tcp dport != { 22, 443 } => -p tcp -m multiport ! --dports 22,443
  tcp dport 8000-9000 => -p tcp --dport 8000:9000
  tcp sport { 80, 443 } => -p tcp -m multiport --sports 80,443
  tcp sport 1024-65535 => -p tcp --sport 1024:
  tcp sport 40000-50000 => -p tcp --sport 40000:50000
  th dport 443 => -p tcp -m multiport --ports 443
  udp dport != 53 => -p udp ! --dport 53
  meta l4proto != tcp => ! -p tcp
  meta l4proto { icmp, ipv6-icmp } => -p ipv6-icmp
  icmpv6 type nd-neighbor-solicit => -p ipv6-icmp --icmpv6-type 135
  icmpv6 type != { nd-neighbor-solicit, echo-request } => -p ipv6-icmp ! --icmpv6-type 135
  icmpv6 type 133-136 => -p icmp --icmp-type 8
  meta nfproto ipv6 => -f
  ct state new => -m conntrack --ctstate NEW
  ct state { invalid, untracked } => -m conntrack --ctstate INVALID,UNTRACKED
  ct state != established => -m state ! --state ESTABLISHED
  ct status dnat => -m conntrack --ctstate DNAT
  ct status != dnat => -m conntrack ! --ctstate DNAT
  meta l4proto tcp ct original proto-dst 80 => -m conntrack --ctorigdstport 80
  iifname link1 => -i link1
  iifname != "link*" => ! -i link+
  iif link2 => -i link2
  oifname link2 => -o link2
  oifname != link1 => ! -o link1
  tcp flags syn => -p tcp --syn
  tcp flags & (syn|ack) == syn|ack => -p tcp --tcp-flags SYN,ACK SYN,ACK
  tcp flags & (fin|syn|rst|ack) != syn => -p tcp ! --syn
  tcp flags & (fin|syn|rst|psh|ack|urg) == 0 => -p tcp --tcp-flags ALL NONE
  tcp option maxseg size 1-500 => -p tcp -m tcpmss --mss 1:500
  tcp option maxseg size != 536-65535 => -p tcp -m tcpmss ! --mss 536:65535
  fib saddr . iif oif exists => -m rpfilter
  fib saddr . iif oif missing => -m rpfilter --invert
  fib saddr type { broadcast, multicast } => -m addrtype --src-type BROADCAST,MULTICAST
  fib daddr type local => -m addrtype --dst-type LOCAL
  fib daddr type != local => -m addrtype ! --dst-type LOCAL
  ip saddr . tcp dport { 66.249.20.2 . 80, 1.1.1.1 . 443 } =>
  iifname . tcp dport != { link1 . 80 } =>
  ip saddr & 0.0.1.0 == 0.0.1.0 => -m u32 --u32 12&0x100=0x100
  meta mark 1 => -m mark --mark 1
  limit rate over 1000/second => -m limit --limit 1000/second
  counter log prefix "tcp dport 22 accept" => -m comment --comment "-j ACCEPT"`;

const VERDICTS = `
  drop => -j DROP
  drop => -j DROP
  drop => -j DROP
  reject => -j REJECT
  reject with tcp reset => -j REJECT --reject-with tcp-reset
  reject with icmp type host-unreachable => -j REJECT --reject-with icmp-host-unreachable
  accept => -j ACCEPT
  return => -j RETURN
  jump extra => -j extra
  goto extra => -g extra
  meta mark set 1 => -j MARK --set-mark 1
  notrack => -j NOTRACK
  tcp dport set 81 => -j LOG
  add @banned { ip saddr } => -j SET --add-set banned src
  tcp dport vmap { 80 : drop, 443 : jump extra } => -j DROP
  iifname . meta l4proto vmap { link1 . tcp : jump extra, link2 . udp : drop } => -j extra
  jump { tcp dport 443 drop; } => -j DROP`;

const ROUTES = [
  'ip route add unreachable 66.249.20.2',
  'ip route add blackhole 66.249.0.0/16 metric 5',
  'ip route add prohibit 2001:4860:4801:2::/64',
  'ip route add unreachable 66.0.0.0/8 table 7',
  'ip route add unreachable 45.0.0.0/8',
  'ip rule add to 66.249.20.2 prohibit priority 9',
  'sysctl -qw net.ipv4.conf.link1.forwarding=0',
];

/** Undoes whatever a ruleset or a route above has done. Each command may fail. */
export const RESET = `nft flush ruleset; ipset destroy banned; ip rule del priority 9; sysctl -qw net.ipv4.conf.link1.forwarding=1
  ${ROUTES.filter((line) => line.startsWith('ip route'))
    .join('\n')
    .replaceAll(' add ', ' del ')}`;

const column = (rows: string, index: number) =>
  rows
    .trim()
    .split('\n')
    .map((row) => row.split('=>')[index].trim())
    .filter(Boolean);

type Dice = { chance(share: number): boolean; pick<T>(items: T[]): T };

function noise({ pick }: Dice, side: number, chains: string[]) {
  return Array.from({ length: pick([2, 3, 5, 8]) }, () => {
    const conditions = Array.from({ length: pick([1, 1, 2]) }, () => pick(column(CONDITIONS, side)));
    return `${pick(chains)} ${conditions.join(' ')} ${pick(column(VERDICTS, side))}`;
  });
}

function nftables(dice: Dice, { setsFile, dnat, masquerades }) {
  const { chance, pick } = dice;
  const base = (name: string, hook: string, priority: number, rest = '', type = 'filter') =>
    `add chain inet filter ${name} { type ${type} hook ${hook} priority ${priority}; ${rest} }`;
  const own = (chain: string) =>
    [
      chance(0.85) &&
        pick(['ct state established,related accept', 'ct state vmap { established : accept, invalid : drop }']),
      chance(0.8) &&
        pick(['meta l4proto ipv6-icmp accept', 'icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept']),
      pick(['jump crawlers', 'goto crawlers', 'iifname . meta l4proto vmap { link1 . tcp : jump crawlers }']),
    ].flatMap((rule) => (rule ? `add rule inet filter ${chain} ${rule}` : []));
  const ports = `tcp dport { 80, 443${chance(0.8) ? ', 8080' : ''} }`;
  const chains = ['input', 'forward', 'crawlers', 'extra', 'extra', 'early', 'output', 'late'].map(
    (name) => `inet filter ${name}`,
  );
  const commands = [
    `include "${setsFile}"`,
    `add set inet filter banned { type ipv4_addr; flags dynamic; elements = { ${pick(['45.0.0.1', '66.249.21.2'])} } }`,
    'add chain inet filter crawlers; add chain inet filter extra',
    ...['input', 'forward'].flatMap((hook) => [base(hook, hook, 0, chance(0.8) ? 'policy drop;' : ''), ...own(hook)]),
    base('early', 'prerouting', pick([-300, -200, -150, -100, 0])),
    base('output', 'output', pick([-300, 0])),
    base('late', 'postrouting', pick([0, 100, 200])),
    `add rule inet filter crawlers ip saddr @google_crawlers_v4 ${ports} accept`,
    `add rule inet filter crawlers ip6 saddr @google_crawlers_v6 ${ports} accept`,
    `add table netdev edge; add chain netdev edge inbound { type filter hook ingress device link1 priority 0; policy ${chance(0.04) ? 'drop' : 'accept'}; }`,
    `add table ip6 other; add chain ip6 other inbound { type filter hook ${pick(['input', 'forward'])} priority 5; }`,
    base('prenat', 'prerouting', pick([-100, -120, 10]), '', 'nat'),
    base('postnat', 'postrouting', 100, '', 'nat'),
    ...(dnat === 'redirect' ? ['add rule inet filter prenat tcp dport 80 redirect to :8080'] : []),
    ...(dnat === 'server' ? ['ip to 10.0.2.2', 'ip6 to [fd00:2::2]'] : []).map(
      (to) => `add rule inet filter prenat iifname link1 tcp dport { 80, 443 } dnat ${to}:8080`,
    ),
    ...(masquerades ? ['add rule inet filter postnat oifname link2 masquerade'] : []),
  ];
  const extras = noise(dice, 0, [...chains, 'netdev edge inbound', 'ip6 other inbound']);
  return [`nft '${commands.join('\n')}'`, ...extras.map((rule) => `nft 'insert rule ${rule}' || true`)];
}

function iptables(dice: Dice, { dnat, masquerades }) {
  const { chance, pick } = dice;
  const ports = `80,443${chance(0.8) ? ',8080' : ''}`;
  const chains = ['INPUT', 'FORWARD', 'OUTPUT', 'crawlers', 'extra', 'extra'].map((name) => `-I ${name}`);
  const extras = noise(dice, 1, [
    ...chains,
    '-t raw -I PREROUTING',
    '-t mangle -I PREROUTING',
    '-t mangle -I POSTROUTING',
  ]);
  const own = ['INPUT', 'FORWARD'].flatMap((chain) => [
    chance(0.8) && `-P ${chain} DROP`,
    chance(0.85) && `-A ${chain} -m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT`,
    chance(0.8) && `-A ${chain} -p ipv6-icmp -j ACCEPT`,
    `-A ${chain} -j crawlers`,
  ]);
  const family = (tool: string, set: string, server: string) => [
    ...[
      '-N crawlers',
      '-N extra',
      ...own,
      `-A crawlers -p tcp -m multiport --dports ${ports} -m set --match-set google_crawlers_${set} src -j ACCEPT`,
      dnat === 'redirect' && '-t nat -A PREROUTING -p tcp --dport 80 -j REDIRECT --to-ports 8080',
      dnat === 'server' &&
        `-t nat -A PREROUTING -i link1 -p tcp -m multiport --dports 80,443 -j DNAT --to ${server}:8080`,
      masquerades && '-t nat -A POSTROUTING -o link2 -j MASQUERADE',
    ].flatMap((rule) => (rule ? `${tool} ${rule}` : [])),
    ...extras.map((rule) => `${tool} ${rule.replace(/\S+&\S+/, "'$&'")} || true`),
  ];
  return [
    `ipset create banned hash:ip -exist; ipset flush banned; ipset add banned ${pick(['45.0.0.1', '66.249.21.2'])}`,
    ...family('iptables', 'v4', '10.0.2.2'),
    ...family('ip6tables', 'v6', '[fd00:2::2]'),
  ];
}

/** A script that loads a ruleset, the exporter whose sets it uses, and the addresses at which clients find the site. */
export function randomRules(random: () => number, isBehind: boolean, setsFile: string) {
  const dice: Dice = {
    chance: (share) => random() < share,
    pick: (items) => items[Math.floor(random() * items.length)],
  };
  const dnat = dice.chance(0.4) && (isBehind ? 'server' : 'redirect');
  const type = dice.chance(0.65) ? 'nftables' : 'ipset';
  const rules = { nftables, ipset: iptables }[type](dice, { setsFile, dnat, masquerades: dice.chance(0.3) });
  return {
    type,
    script: [...rules, dice.chance(0.15) ? dice.pick(ROUTES) : ''].join('\n'),
    addresses: isBehind && !dnat ? ['10.0.2.2', 'fd00:2::2'] : ['10.0.1.1', 'fd00:1::1'],
  };
}

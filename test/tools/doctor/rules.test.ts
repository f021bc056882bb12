import { describe, expect, test } from 'vitest';
import { FIREWALL, NFT_RELEASES, useNft } from '../../support/firewall.js';
import { needs } from '../../support/needs.js';
import { CRAWLER, CRAWLER_V6, STRANGER, site } from './support.js';

needs(...FIREWALL, 'iptables-legacy', 'curl', 'sysctl');

const OK = /^ok: rules use google_crawlers_v4, google_crawlers_v6, and admit them to this host on ports 80, 443$/;
const ADMIT = `ip saddr @google_crawlers_v4 tcp dport { 80, 443 } accept
  ip6 saddr @google_crawlers_v6 tcp dport { 80, 443 } accept`;
const chain = (table, hook, body, options = 'filter priority 0') =>
  `nft 'table ${table} { chain ${hook} { type ${options.replace(' ', ` hook ${hook} `)}; ${body}\n}\n}'`;
const dnat = (to) => chain('ip mynat', 'prerouting', `tcp dport 80 ${to}`, 'nat priority -100');

describe('while packets show that a crawler is blocked, doctor reports', () => {
  test('a chain with no hook, and names the table that needs the sets', async () => {
    const gate = await site(['nftables']);
    await gate.host.sh(`${chain('inet mine', 'input', 'policy drop; meta l4proto ipv6-icmp accept')}
      nft 'table inet filter { chain input { ${ADMIT}\n}\n}'`);
    await gate.expectShut();
    const { text, fixes } = await gate.rules();
    expect(text).toMatch(/^problem: no packet reaches the rule "ip saddr @google_crawlers_v4 .*has no hook[^\n]*$/);
    const dir = `${gate.stateDir}/out/nftables`;
    expect(fixes[0]).toContain(`{ type: nftables, table: inet mine, dir: ${dir}, apply: true }`);
    expect(fixes[0]).toContain('needs "add set inet mine google_crawlers_v4 { type ipv4_addr; flags interval; }"');
    expect(fixes[0]).toContain(`include "${dir}/*.nft"`);
    gate.configure({ exporters: [{ type: 'nftables', table: 'inet mine', apply: true }] });
    await gate.run();
    await gate.apply(fixes);
    await gate.expectOpen();
    await gate.expectOpen('[fd00:1::1]', CRAWLER_V6);
    expect((await gate.rules()).text).toMatch(OK);
  });

  test.each([
    [
      'in another table',
      chain('inet other', 'input', 'policy drop'),
      'by the policy of chain input of table inet other',
    ],
    [
      'in prerouting',
      chain('inet filter', 'prerouting', 'tcp dport 80 drop', 'filter priority -300'),
      'port 80 is dropped in chain prerouting of table inet filter, by "tcp dport 80 drop"',
    ],
  ])('a drop %s', async (_, script, cause) => {
    const gate = await site(['nftables']);
    await gate.loadRules();
    await gate.expectOpen();
    await gate.host.sh(script);
    await gate.expectShut();
    const { text } = await gate.rules();
    expect([text, text.includes('ok: ')]).toEqual([expect.stringContaining(cause), false]);
    expect((await gate.run('doctor')).exitCode).toBe(4);
  });

  test('DNAT to another port, with a rule that lets it in, and no other DNAT to that port', async () => {
    const gate = await site(['nftables'], { here: false, behind: true });
    await gate.loadRules();
    await gate.host.sh(dnat('dnat to 10.0.2.2:8080'));
    await gate.expectShut();
    const { text, fixes } = await gate.rules();
    expect(text).toMatch(
      /^problem: .*port 80, which DNAT turns into 10.0.2.2 .* port 8080, is dropped .* chain forward[^\n]*$/,
    );
    await gate.apply(fixes);
    await gate.expectOpen();
    await gate.expectShut('10.0.1.1', STRANGER);
    await gate.host.sh('nft add rule ip mynat prerouting tcp dport 9080 dnat to 10.0.2.2:8080');
    await gate.expectShut('10.0.1.1:9080');
    expect((await gate.rules()).text).toMatch(/^ok: .*servers behind this host/);
    await gate.host.sh('sysctl -qw net.ipv4.ip_forward=0');
    await gate.expectShut();
    expect((await gate.rules()).text).toMatch(/^problem: .*does not forward IPv4/);
  });

  test.each([
    ['nftables', 'nft flush chain inet filter forward; nft add rule inet filter forward ct state established accept'],
    ['ipset', 'iptables -D FORWARD -j CRAWLERS; ip6tables -D FORWARD -j CRAWLERS'],
  ])('a rule in input alone on a host that forwards, with %s', async (type, script) => {
    const gate = await site([type], { here: false, behind: true });
    await gate.loadRules();
    expect((await gate.rules()).text).toMatch(/^ok: .*admit them to servers behind this host on ports 80, 443$/);
    await gate.host.sh(script);
    await gate.expectShut('10.0.2.2');
    const { text, fixes } = await gate.rules();
    expect(text).toMatch(/^problem: .*behind this host.*policy of chain forward/i);
    await gate.apply(fixes);
    await gate.expectOpen('10.0.2.2');
    expect((await gate.rules()).text).toMatch(/^ok: /);
  });
});

describe('what is not a rule for the set', () => {
  test('a route that bans a crawler is found, and lifted', async () => {
    const gate = await site(['nftables']);
    await gate.loadRules();
    await gate.host.sh(`ip route replace unreachable ${CRAWLER}`);
    await gate.expectShut();
    const { text, fixes } = await gate.rules();
    expect(text).toMatch(/^problem: a connection from 66.249.20.1 .* by a route of the type unreachable$/);
    await gate.apply(fixes);
    await gate.expectOpen();
  });

  test('dropped neighbour discovery is found, and let in', async () => {
    const gate = await site(['nftables']);
    await gate.host.sh(chain('inet filter', 'input', `policy drop; ${ADMIT}`));
    await gate.expectShut('[fd00:1::1]', CRAWLER_V6);
    const { text, fixes } = await gate.rules();
    expect(text).toMatch(/^problem: neighbour discovery for a connection from 2001:.* policy of chain input[^\n]*$/);
    await gate.apply(fixes);
    // The client's unanswered question would fail a connection that waits on it.
    await gate.client.sh('ip neighbour flush all');
    await gate.expectOpen('[fd00:1::1]', CRAWLER_V6);
  });

  test('a jump by a map of concatenations is followed', async () => {
    const gate = await site(['nftables'], { here: false, behind: true });
    const zones = 'iifname . oifname vmap { link1 . link2 : jump inward, link2 . link1 : accept }';
    await gate.host.sh(`nft 'table inet filter { chain inward { ip saddr @google_crawlers_v4 tcp dport 8080 accept; drop; }; }'
      ${chain('inet filter', 'forward', `policy drop; ${zones}`)}; ${dnat('dnat to 10.0.2.2:8080')}`);
    await gate.expectOpen();
    expect((await gate.rules()).text).toMatch(/^ok: .*servers behind this host on port 80\n/);
  });

  test.each([
    ['nftables', chain('inet f2b-table', 'input', `ip saddr ${CRAWLER} reject`), /^fail2ban owns .*ignoreip/],
    [
      'ipset',
      `iptables -N f2b-web; iptables -A f2b-web -s ${CRAWLER} -j DROP; iptables -I INPUT -j f2b-web`,
      /^fail2ban /,
    ],
    ['ipset', 'iptables -N shorewall; iptables -D INPUT -j CRAWLERS', /^Shorewall owns .*"rules" file/],
  ])('a drop that another program owns gets no rule that it would remove: %s, %s', async (type, script, fix) => {
    const gate = await site([type]);
    await gate.loadRules();
    await gate.host.sh(script);
    await gate.expectShut();
    expect((await gate.rules()).fixes).toEqual([expect.stringMatching(fix)]);
  });
});

const insert = (rule) => `nft 'insert rule inet filter input ${rule}'`;
const HARMLESS = [
  'ct state invalid log prefix "drop: " drop',
  'tcp flags & (fin|syn|rst|ack) != syn ct state new counter drop comment "accept"',
  'tcp flags & (fin|syn) == fin|syn drop',
  'tcp flags & (fin|syn|rst|psh|ack|urg) == 0x0 drop',
  'iif != lo ip daddr 127.0.0.0/8 drop',
  'tcp dport 22 meter ssh { ip saddr limit rate over 1/minute } drop',
  'udp dport 80 limit rate 1/second drop',
  'limit rate 5/minute log prefix "seen"',
  'iifname "other" drop',
  'fib saddr type { broadcast, multicast } drop',
  'tcp option maxseg size 1-500 drop',
  'ct state vmap { established : accept, invalid : drop }',
];
const MARTIANS = chain('inet edge', 'prerouting', 'ip saddr { 10.0.0.0/8, 192.168.0.0/16 } drop');
const DORMANT = `${chain('inet asleep', 'input', 'policy drop')}; nft 'add table inet asleep { flags dormant; }'`;

/** Changes to the example rules: the script, what doctor says, and whether the crawler's packets get in. */
const NFT_CASES = [
  [[...HARMLESS.map(insert), MARTIANS, DORMANT].join('\n'), OK, true],
  [
    insert(`ip saddr ${CRAWLER} reject`),
    /^problem: a connection from 66.249.20.1 .* by "ip saddr 66.249.20.1 reject/,
    false,
  ],
  [
    `nft 'add set inet filter banned { type ipv4_addr; flags timeout; }'
    nft 'add element inet filter banned { 9.9.9.9, ${CRAWLER} timeout 1h comment "a, b" }'; ${insert('ip saddr @banned drop')}`,
    /^problem: .*"ip saddr @banned drop"$/,
    false,
  ],
  [
    insert('iifname "link*" tcp dport vmap { 22 : accept, 70-90 : drop }'),
    /^problem: .*port 80 is dropped .*vmap/,
    false,
  ],
  [
    `nft flush chain inet filter crawlers; ${insert('ip saddr @google_user_fetchers_v4 accept')}`,
    /^problem: no rule admits google_crawlers\nok: rules use google_user_fetchers_v4/,
    false,
  ],
  [chain('inet other', 'output', 'tcp flags psh drop'), /^problem: the reply to .*psh/, false],
  [insert('ct state established drop'), /^problem: the second packet of /, false],
  [
    chain('inet edge', 'prerouting', 'fib saddr . iif oif exists tcp dport { 80, 443 } drop'),
    /^problem: .* by "fib saddr . iif oif exists/,
    false,
  ],
  [dnat('redirect to :8080'), /^problem: .*DNAT turns into 10.0.1.1 port 8080, is dropped/, false],
  [chain('inet other', 'output', 'tcp sport 80 drop'), /^problem: the reply to .*chain output/, false],
  [
    chain('netdev edge', 'ingress', 'ip saddr 66.0.0.0/8 drop', 'filter device link1 priority 0'),
    /^problem: .*netdev edge/,
    false,
  ],
  [insert('meta length > 10 meta l4proto tcp drop'), /^unchecked: could not judge .*"meta length > 10/, false],
  [insert(`ip saddr . tcp dport { ${CRAWLER} . 80 } drop`), /^problem: .*port 80 is dropped/, false],
  [
    dnat('dnat ip addr . port to tcp dport map { 80 : 10.0.1.1 . 8080, 81 : 10.0.1.1 . 80 }'),
    /^problem: .*DNAT turns into 10.0.1.1 port 8080, is dropped/,
    false,
  ],
  [dnat('dnat to 10.0.1.7-10.0.1.9'), /^unchecked: could not judge .*dnat to/, false],
] as const;

const IPTABLES_CASES = [
  ['true', OK, true],
  [
    `iptables -I INPUT -s ${CRAWLER} -j REJECT`,
    /^problem: .*chain INPUT of iptables table filter, by "-A INPUT -s 66/,
    false,
  ],
  ['iptables -t raw -A PREROUTING -p tcp --dport 1:100 -j DROP', /^problem: .*PREROUTING of iptables table raw/, false],
  ['iptables -D INPUT -j CRAWLERS; iptables -D FORWARD -j CRAWLERS', /^problem: .*policy of chain INPUT/, false],
  [
    'iptables -t nat -A PREROUTING -p tcp --dport 80 -j REDIRECT --to-ports 8080',
    /^problem: .*port 8080, is dropped/,
    false,
  ],
  [chain('ip other', 'input', 'policy drop'), /^problem: .*chain input of table ip other/, false],
  ['iptables -I INPUT -m length --length 10:999 -j DROP', /^unchecked: could not judge .*--length/, false],
  [
    `iptables -I INPUT -p tcp ! --syn -m state --state NEW -m comment --comment 'a " -j ACCEPT' -j DROP
    iptables -I INPUT -p tcp --tcp-flags ALL NONE -j DROP; iptables -I INPUT ! -i link+ -j DROP; iptables -I INPUT -f -j DROP
    iptables -I INPUT -p tcp -m tcpmss --mss 1:500 -j DROP`,
    OK,
    true,
  ],
  ['iptables-legacy -P INPUT DROP', /^problem: .*policy of chain INPUT of iptables-legacy table filter/, false],
] as const;

async function expectCases(type, cases) {
  const gate = await site([type]);
  for (const [script, finding, getsIn] of cases) {
    await gate.host.sh('nft flush ruleset');
    await gate.loadRules();
    await gate.host.sh(script);
    const [{ text }] = await Promise.all([gate.rules(), getsIn ? gate.expectOpen() : gate.expectShut()]);
    expect.soft(text, script).toMatch(finding);
    expect.soft(text.includes('ok: rules use google_crawlers'), script).toBe(getsIn);
  }
}

test('doctor agrees with packets under nftables', () => expectCases('nftables', NFT_CASES));

describe('doctor reads the rules as they are printed', () => {
  needs('root', 'debootstrap');

  test.each(NFT_RELEASES)('by nft %s', { timeout: 600_000 }, async (release) => {
    await useNft(release);
    await expectCases('nftables', NFT_CASES.slice(0, 3));
  });
});

test('doctor agrees with packets under iptables', () => expectCases('ipset', IPTABLES_CASES));

test('rules that are all in legacy iptables are found, and get their fix there', async () => {
  const gate = await site(['ipset']);
  await gate.host.sh('iptables-legacy -P INPUT DROP');
  await gate.expectShut();
  await gate.apply((await gate.rules()).fixes);
  await gate.expectOpen();
  expect((await gate.rules()).text).toMatch(/^ok: rules use google_crawlers_v4, and/);
});

test("Debian's default ruleset with our rules is sound, and admits anyone", async () => {
  const gate = await site(['nftables']);
  await gate.host.sh(['input', 'forward', 'output'].map((hook) => chain('inet filter', hook, '')).join('\n'));
  await gate.apply((await gate.rules()).fixes);
  await gate.expectOpen('10.0.1.1', STRANGER);
  expect((await gate.rules()).text).toMatch(/^ok: .*\nnote: anyone else reaches this host on ports 80, 443 too$/);
});

test('with a site here and a closed network behind, doctor says that it cannot tell', async () => {
  const gate = await site(['nftables'], { behind: true });
  await gate.loadRules();
  await gate.host.sh('nft flush chain inet filter forward');
  await Promise.all([gate.expectOpen(), gate.expectShut('10.0.2.2')]);
  const { text } = await gate.rules();
  expect([text, text.includes('ok: ')]).toEqual([
    expect.stringMatching(/^note: .*could not judge whether a site is there/),
    false,
  ]);
});

test('a port that Docker publishes passes by the rules in input', async () => {
  const gate = await site(['ipset'], { behind: true });
  await gate.loadRules();
  await gate.host.sh(`iptables -t nat -N DOCKER; iptables -t nat -A PREROUTING -m addrtype --dst-type LOCAL -j DOCKER
    iptables -t nat -A DOCKER ! -i link2 -p tcp --dport 80 -j DNAT --to-destination 10.0.2.2:8080
    iptables -I FORWARD -d 10.0.2.2 ! -i link2 -o link2 -p tcp --dport 8080 -j ACCEPT`);
  await gate.expectOpen('10.0.1.1', STRANGER);
  expect((await gate.findings()).map(({ message }) => message)).toEqual(
    expect.arrayContaining([
      'anyone else reaches servers behind this host on port 80 too',
      'this host has rules from iptables, Docker',
    ]),
  );
});

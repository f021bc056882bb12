import { describe, expect, test } from 'vitest';
import { gateway } from '../support/gateway.js';
import { listOf, manyLists, render } from './support.js';

const SMALL = [{ name: 'my_bots', sources: [], ipv4: ['192.0.2.0/27'], ipv6: ['2001:db8::/124'] }];
const one = (count) => [listOf('bots', count)];

test.each([
  ['aws-wafv2', {}, one, 10_000, '10,001 ranges in the set bots_v4; the limit is 10,000'],
  ['aws-wafv2', {}, manyLists, 100, '101 IP sets; the limit is 100'],
  [
    'cloudflare',
    {},
    (count) => [listOf('a', 5000), listOf('b', 0, count - 5000)],
    10_000,
    '10,001 list items; the limit is 10,000',
  ],
  ['cloudflare', { plan: 'enterprise' }, one, 500_000, '500,001 list items; the limit is 500,000'],
  ['cloudflare', { plan: 'free' }, manyLists, 1, '2 lists; the limit is 1.'],
  ['cloudflare', {}, manyLists, 10, '11 lists; the limit is 10.'],
  ['cloudflare', { plan: 'enterprise' }, manyLists, 1000, '1,001 lists; the limit is 1,000'],
  ['cloud-armor', {}, one, 1000, '101 rules of up to 10 ranges; the limit is 100.'],
  ['cloud-armor', { firstPriority: 2_147_483_645 }, one, 20, 'the limit is 2. Lower firstPriority'],
  ['azure-app-gateway', {}, one, 91 * 540, '92 rules of up to 540 ranges; the limit is 91.'],
  [
    'azure-app-gateway',
    { firstPriority: 1, rangesPerRule: 600 },
    one,
    60_000,
    '101 rules of up to 600 ranges; the limit is 100.',
  ],
  ['azure-front-door', { firstPriority: 1 }, one, 60_000, '101 rules of up to 600 ranges; the limit is 100.'],
  ['azure-front-door', { firstPriority: 100 }, one, 600, '2 rules of up to 600 ranges; the limit is 1.'],
  ['ncloud-acg', {}, one, 150, '151 rules (151 IPv4 ranges on 1 port); the limit is 150.'],
  ['ncloud-acg', { ports: [80, 443] }, one, 75, '152 rules (76 IPv4 ranges on 2 ports); the limit is 150.'],
  ['ncloud-acg', { maxGroups: 1 }, one, 50, 'the limit is 50.'],
])(
  '%s with %j fills its quota, and refuses one more with the numbers (%#)',
  async (type, options, make, limit, message) => {
    await render(type, make(limit), options);
    await expect(render(type, make(limit + 1), options)).rejects.toThrow(message);
  },
);

test.each([
  ['cloud-armor', 10, (files) => files['priorities.json'].used],
  ['azure-app-gateway', 540, (files) => files['app-gateway-rules.json']],
  ['azure-front-door', 600, (files) => files['front-door-rules.json'].rules],
  ['ncloud-acg', 50, (files) => files['acg.json'].groups],
])('%s puts %i ranges in one rule or group, and starts another for the next', async (type, size, parts) => {
  expect(parts(await render(type, one(size)))).toHaveLength(1);
  expect(parts(await render(type, one(size + 1)))).toHaveLength(2);
});

test.each(['aws-wafv2', 'cloudflare', 'cloud-armor', 'azure-app-gateway', 'azure-front-door', 'ncloud-acg'])(
  '%s writes no empty payload for a family that a list lacks',
  async (type) => expect(JSON.stringify(await render(type, one(1)))).not.toContain('[]'),
);

test.each([
  ['cloudflare', 50],
  ['firewalld', 28],
  ['nginx', 36],
])('%s takes a list name of %i characters, and refuses a longer one at configuration time', async (type, length) => {
  const load = (name) =>
    gateway({ lists: { [name]: ['common-crawlers'] }, exporters: [{ type, lists: [name] }] }).config();
  await load('a'.repeat(length));
  await expect(load('a'.repeat(length + 1))).rejects.toThrow(`too long for ${type}; expected at most ${length}`);
});

test.each([
  ['aws-wafv2', 'namePrefix', 'a'.repeat(62)],
  ['aws-wafv2', 'namePrefix', '구글'],
  ['aws-wafv2', 'scope', 'GLOBAL'],
  ['cloud-armor', 'firstPriority', 2_147_483_647],
  ['cloud-armor', 'firstPriority', -1],
  ['azure-app-gateway', 'rangesPerRule', 601],
  ['azure-app-gateway', 'firstPriority', 0],
  ['azure-front-door', 'firstPriority', 101],
  ['ncloud-acg', 'maxGroups', 4],
  ...[[], [0], [65_536], ['9000-8000'], ['80,443'], [true]].map((ports) => ['ncloud-acg', 'ports', ports]),
])('%s refuses %s: %j at configuration time', async (type, key, value) => {
  await expect(gateway({ exporters: [{ type, [key]: value }] }).config()).rejects.toThrow(`exporters[0].${key}`);
});

test('aws-wafv2 writes a set for each family, with no lock token, and names of at most 128 characters', async () => {
  const files = await render('aws-wafv2', SMALL, { scope: 'CLOUDFRONT', namePrefix: 'prod-' });
  const update = {
    Name: 'prod-my_bots_v6',
    Scope: 'CLOUDFRONT',
    Description: expect.stringMatching(/^[\w+=:#@/\-,.][\w+=:#@/\-,.\s]{1,254}[\w+=:#@/\-,.]$/),
    Addresses: ['2001:db8::/124'],
  };
  expect(files['my_bots_v6.update.json']).toEqual(update);
  expect(files['my_bots_v6.create.json']).toEqual({ ...update, IPAddressVersion: 'IPV6' });
  const [longest] = Object.values(
    await render('aws-wafv2', [listOf('a'.repeat(64), 1)], { namePrefix: 'p'.repeat(61) }),
  );
  expect(longest.Name).toHaveLength(128);
});

describe('cloudflare', () => {
  test('writes the bodies that create a list and replace its items, and does not widen a /124', async () => {
    expect(await render('cloudflare', SMALL)).toEqual({
      'my_bots.list.json': { kind: 'ip', name: 'my_bots', description: 'Written by crawlgate' },
      'my_bots.items.json': [{ ip: '192.0.2.0/27' }, { ip: '2001:db8::/124' }],
    });
  });

  test.each([
    ['ipv4', '12.0.0.0/8', '12.0.0.0/7'],
    ['ipv6', '2a00::/12', '2a00::/11'],
  ])('takes %s up to %s, and refuses %s', async (family, widest, wider) => {
    await render('cloudflare', [{ ...SMALL[0], [family]: [widest] }]);
    await expect(render('cloudflare', [{ ...SMALL[0], [family]: [wider] }])).rejects.toThrow(`holds ${wider}`);
  });
});

test('cloud-armor keeps the families apart, and names the rest of its block as unused', async () => {
  const rule = (priority, set, range) => ({
    priority,
    action: 'allow',
    preview: false,
    description: `${set}, written by crawlgate`,
    match: { versionedExpr: 'SRC_IPS_V1', config: { srcIpRanges: [range] } },
  });
  expect(await render('cloud-armor', SMALL, { firstPriority: 500, maxRules: 4 })).toEqual({
    'rule-500.json': rule(500, 'my_bots_v4', '192.0.2.0/27'),
    'rule-501.json': rule(501, 'my_bots_v6', '2001:db8::/124'),
    'priorities.json': { used: [500, 501], unused: [502, 503] },
  });
});

describe('azure', () => {
  const head = { name: 'Crawlgate10MyBotsV4', priority: 10, ruleType: 'MatchRule', action: 'Allow' };

  test("Application Gateway rules use that API's own spelling", async () => {
    const { 'app-gateway-rules.json': rules } = await render('azure-app-gateway', SMALL);
    const condition = {
      matchVariables: [{ variableName: 'RemoteAddr' }],
      operator: 'IPMatch',
      negationConditon: false,
    };
    expect(rules[0]).toEqual({
      ...head,
      state: 'Enabled',
      matchConditions: [{ ...condition, matchValues: ['192.0.2.0/27'] }],
    });
  });

  test('Application Gateway gets no IPv6, and lists of IPv6 alone are refused', async () => {
    expect(JSON.stringify(await render('azure-app-gateway', SMALL))).not.toContain('2001:');
    await expect(render('azure-app-gateway', [listOf('bots', 0, 3)])).rejects.toThrow('cannot match IPv6');
  });

  test('Front Door rules match the socket, and not a header that the client writes', async () => {
    const { 'front-door-rules.json': body } = await render('azure-front-door', SMALL);
    const condition = { matchVariable: 'SocketAddr', operator: 'IPMatch', negateCondition: false };
    expect(body.rules[0]).toEqual({
      ...head,
      enabledState: 'Enabled',
      matchConditions: [{ ...condition, matchValue: ['192.0.2.0/27'] }],
    });
  });

  test('rule names are letters and digits, and differ even where list names nearly agree', async () => {
    const lists = ['ab', 'a_b', 'a__b_', 'z'.repeat(64)].map((name) => listOf(name, 1));
    const { rules } = (await render('azure-front-door', lists))['front-door-rules.json'];
    for (const { name } of rules) expect(name).toMatch(/^[A-Za-z][A-Za-z0-9]{0,127}$/);
    expect(new Set(rules.map(({ name }) => name.toLowerCase())).size).toBe(4);
  });
});

describe('ncloud-acg', () => {
  test('writes one rule for each range and port, and says that IPv6 is left out', async () => {
    const twice = [SMALL[0], { ...SMALL[0], name: 'again' }];
    const files = await render('ncloud-acg', twice, { site: 'gov', ports: [443, '443', '8000-9000'] });
    expect(files['acg.json']).toEqual({
      endpoint: 'https://ncloud.apigw.gov-ntruss.com',
      groups: ['acg-1.form'],
      note: 'An ACG takes IPv4 only, so IPv6 is left out: 1 range.',
    });
    expect(Object.fromEntries(new URLSearchParams(files['acg-1.form']))).toEqual({
      'accessControlGroupRuleList.1.protocolTypeCode': 'TCP',
      'accessControlGroupRuleList.1.ipBlock': '192.0.2.0/27',
      'accessControlGroupRuleList.1.portRange': '443',
      'accessControlGroupRuleList.2.protocolTypeCode': 'TCP',
      'accessControlGroupRuleList.2.ipBlock': '192.0.2.0/27',
      'accessControlGroupRuleList.2.portRange': '8000-9000',
    });
    expect(files['acg.auto.tfvars.json'].crawlgate_acg_rules).toEqual([
      ['443', '8000-9000'].map((port_range) => ({ protocol: 'TCP', ip_block: '192.0.2.0/27', port_range })),
    ]);
  });

  test('refuses lists with no IPv4, which would empty the groups', async () => {
    await expect(render('ncloud-acg', [listOf('bots', 0, 3)])).rejects.toThrow('no IPv4 range');
  });
});

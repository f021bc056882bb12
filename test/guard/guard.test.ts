import { expect, test } from 'vitest';
import { block, SAMPLE, TOUCHING } from '../support/feeds.js';
import { timeline } from '../support/timeline.js';

const BASE = SAMPLE['common-crawlers'];
const more = (count: number) => Array.from({ length: count }, (_, index) => `66.249.${100 + index}.0/27`);
const WIDE = ['66.249.0.0/16', '2001:4860:4801::/48'];

test.each([
  ['5% gone', BASE, BASE.slice(2), []],
  ['7.5% gone', BASE, BASE.slice(3), ['It removes 7.5% of IPv4 addresses (96 of 1,280); the limit is 5%.']],
  ['25% more', BASE, [...BASE, ...more(10)], []],
  [
    '27.5% more',
    BASE,
    [...BASE, ...more(11)],
    ['It adds 27.5% of IPv4 addresses (352 more, on top of 1,280); the limit is 25%.'],
  ],
  ['a swap that keeps the size', BASE, [...BASE.slice(3), ...more(3)], [expect.stringContaining('removes 7.5%')]],
  [
    'small prefixes lost beside a huge one',
    ['74.125.0.0/16', ...BASE],
    ['74.125.0.0/16', ...BASE.slice(3)],
    [expect.stringContaining('no longer covers 7.4% of IPv4 prefixes (3 of 41)')],
  ],
  ['a range split in two', WIDE, ['66.249.0.0/17', '66.249.128.0/17', WIDE[1]], []],
  ['two ranges joined', ['66.249.0.0/17', '66.249.128.0/17', WIDE[1]], WIDE, []],
  ['a new /24', BASE, [...BASE, '66.249.200.0/24'], []],
  ['a new /55', WIDE, [...WIDE, '2001:4860:4802::/55'], ['It adds 2001:4860:4802::/55, wider than /24 or /56.']],
  [
    'a new IPv6 network',
    BASE,
    [...BASE, '2a03:2880::/64'],
    [expect.stringContaining('2a03:2880::/64, in a /16 or /32 network')],
  ],
  [
    'a first IPv6 prefix',
    BASE.slice(0, 40),
    BASE.slice(0, 41),
    [expect.stringContaining('had none'), expect.stringContaining('had nothing')],
  ],
])('%s', async (_, before, after, reasons) => {
  const line = await timeline();
  await line.pass(before);
  expect(await line.pass(after)).toMatchObject({ status: reasons.length > 0 ? 'held' : 'changed', reasons });
});

test.each([
  ['common-crawlers', 'held'],
  ['user-triggered-fetchers', 'changed'],
])('a neighbour in 34.0.0.0/7 added to %s is %s', async (source, status) => {
  const line = await timeline(source);
  await line.pass(block('35.1', '4801'));
  expect((await line.pass([...block('35.1', '4801'), '35.1.200.0/28'])).status).toBe(status);
});

test('limits are set per source', async () => {
  const line = await timeline('common-crawlers', { guard: { maxAddedPercent: 50 } });
  await line.pass(BASE);
  expect((await line.pass([...BASE, ...more(20)])).status).toBe('changed');
});

test('small steps add up over 30 days, and no longer, and an approval starts the count anew', async () => {
  const line = await timeline();
  const results = [];
  for (const [days, gone] of [
    [0, 0],
    [1, 2],
    [31, 3],
    [1, 4],
    [0, 5],
  ]) {
    line.wait(days);
    results.push(await line.pass(BASE.slice(gone)));
    if (results.at(-1).status === 'held') await line.approve(results.at(-1).digest);
  }
  expect(results.map(({ status }) => status)).toEqual(['new', 'changed', 'changed', 'held', 'changed']);
  expect(results[3].reasons[0]).toContain('Against the list of 2027-01-02: It removes 5.3%');
});

test('an older file is unchanged if its prefixes are, and otherwise held until a newer one agrees', async () => {
  const line = await timeline();
  await line.pass(BASE);
  line.wait(5);
  await line.pass(BASE);
  expect((await line.pass(BASE, '2027-01-02T00:00:00.000Z')).status).toBe('unchanged');
  expect((await line.pass(BASE.slice(1), '2027-01-03T00:00:00.000Z')).reasons).toEqual([
    expect.stringContaining('older than that of the last file accepted, 2027-01-06'),
  ]);
  expect((await line.pass(BASE.slice(1))).status).toBe('changed');
});

test('a clock that jumps a year either way lets nothing through, and nothing sticks', async () => {
  const line = await timeline();
  const today = line.clock();
  await line.pass(BASE);
  line.wait(-365);
  expect((await line.pass(BASE.slice(1), today)).reasons[0]).toContain("this host's clock says 2026-01-01");
  line.wait(730);
  expect((await line.pass(BASE.slice(20), today)).status).toBe('held');
  expect((await line.pass(BASE.slice(1), today)).status).toBe('changed');
  line.wait(today);
  expect((await line.pass(BASE.slice(2))).status).toBe('changed');
  expect((await line.pass(BASE.slice(3))).status).toBe('held');
});

test('a plain list that is cut inside its last address is held', async () => {
  const list = `${Array.from({ length: 60 }, (_, index) => `45.1.1.${index + 100}`).join('\n')}`;
  const line = await timeline('partner', { url: 'https://partner.example/' }, { lists: { partners: ['partner'] } });
  await line.pass(list);
  expect((await line.pass(list.slice(0, -1))).reasons).toEqual([
    'It ends in 45.1.1.15, where it had 45.1.1.159/32, so it may be cut off.',
  ]);
  expect((await line.pass(`${list}\n45.1.1.15`)).status).toBe('changed');
});

test.each([
  ['emptying', [], 'failed', 'is empty'],
  ['halving', TOUCHING.filter((_, index) => index % 2), 'held', /removes \d+.*% of IPv4 addresses/],
  ['losing IPv6', TOUCHING.filter((cidr) => cidr.includes('.')), 'held', 'removes 100% of IPv6'],
  ['0.0.0.0/0', [...TOUCHING, '0.0.0.0/0'], 'failed', 'wider than /16'],
  ['a foreign /32', [...TOUCHING, '94.102.55.17/32'], 'held', 'where the source had nothing'],
  ['a new /19', [...TOUCHING, '66.249.0.0/19'], 'held', 'wider than /24'],
  ["a Google Cloud customer's range", [...TOUCHING, '34.22.86.0/28'], 'held', 'where anyone can rent'],
  ['a notice that the file has moved', '{"Action needed": "use the new address"}', 'failed', 'Action needed'],
])('%s changes no export', async (_, tampered, status, reason) => {
  const line = await timeline();
  await line.pass(TOUCHING);
  const before = line.exported();
  line.wait(1);
  const result = await line.pass(tampered);
  expect([result.status, result.reasons.join(' ')]).toEqual([status, expect.stringMatching(reason)]);
  expect(line.exported()).toEqual(before);
});

test('a shrink of 2% a day is held from the third day on, however long it waits', async () => {
  const line = await timeline();
  const ipv4 = TOUCHING.filter((cidr) => cidr.endsWith('/27'));
  const statuses = [];
  for (const [wait, day] of [
    [0, 0],
    [1, 1],
    [1, 2],
    [1, 3],
    [1, 4],
    [60, 3],
  ]) {
    line.wait(wait);
    const gone = ipv4.slice(0, day * 3);
    statuses.push((await line.pass(TOUCHING.filter((cidr) => !gone.includes(cidr)))).status);
  }
  expect(statuses).toEqual(['new', 'changed', 'changed', 'held', 'held', 'held']);
});

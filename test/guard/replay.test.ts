import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { googleHistory } from '../support/google-history.js';
import { DATA } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { realPrefixes } from '../support/ranges.js';
import { timeline } from '../support/timeline.js';

needs('data');

test("of Google's 155 real changes, the 7 that entered a new network are held, and no other", {
  timeout: 180_000,
}, async () => {
  const history = googleHistory();
  const held = [];
  let changes = 0;
  for (const source of new Set(history.map((file) => file.source))) {
    const line = await timeline(source);
    for (const { time, feed } of history.filter((file) => file.source === source)) {
      line.wait(time);
      const { status, digest } = await line.pass(feed);
      expect(status).toMatch(/^(new|changed|held)$/);
      if (status !== 'new') changes++;
      if (status !== 'held') continue;
      held.push(`${source} ${time.slice(0, 10)}`);
      await line.approve(digest);
    }
  }
  expect(changes).toBe(155);
  expect(held.sort()).toEqual([
    'common-crawlers 2022-10-19',
    'common-crawlers 2022-11-23',
    'common-crawlers 2023-03-07',
    'common-crawlers 2023-04-25',
    'special-crawlers 2024-06-11',
    'user-triggered-fetchers 2024-05-28',
    'user-triggered-fetchers-google 2026-07-28',
  ]);
});

const real = () => realPrefixes('common-crawlers');
const notice = (index: number) => {
  const folder = join(DATA, 'google/moved-notices');
  return readFileSync(join(folder, readdirSync(folder)[index]));
};

test.each([
  ['emptying', () => [], 'failed', 'is empty'],
  ['halving', () => real().filter((_, index) => index % 2), 'held', /removes \d+.*% of IPv4 addresses/],
  ['losing IPv6', () => real().filter((cidr) => cidr.includes('.')), 'held', 'removes 100% of IPv6'],
  ['0.0.0.0/0', () => [...real(), '0.0.0.0/0'], 'failed', 'wider than /16'],
  ['a foreign /32', () => [...real(), '94.102.55.17/32'], 'held', 'where the source had nothing'],
  ['a new /19', () => [...real(), '66.249.0.0/19'], 'held', 'wider than /24'],
  ["a Google Cloud customer's range", () => [...real(), '34.22.86.0/28'], 'held', 'where anyone can rent'],
  ['the first moved notice', () => notice(0), 'failed', 'Action needed'],
  ['the second moved notice', () => notice(1), 'failed', 'update the location'],
])("%s in Google's real file changes no export", async (_, tamper, status, reason) => {
  const line = await timeline();
  await line.pass(real());
  const before = line.exported();
  line.wait(1);
  const result = await line.pass(tamper());
  expect([result.status, result.reasons.join(' ')]).toEqual([status, expect.stringMatching(reason)]);
  expect(line.exported()).toEqual(before);
});

test('a shrink of 2% a day is held from the third day on, however long it waits', async () => {
  const line = await timeline();
  const ipv4 = real().filter((cidr) => cidr.endsWith('/27'));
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
    statuses.push((await line.pass(real().filter((cidr) => !gone.includes(cidr)))).status);
  }
  expect(statuses).toEqual(['new', 'changed', 'changed', 'held', 'held', 'held']);
});

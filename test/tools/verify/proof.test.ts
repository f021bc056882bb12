import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAddress } from '../../../src/base/ip/address.js';
import { DAY } from '../../../src/base/time.js';
import { findAgent } from '../../../src/catalogue/agents.js';
import { readHealth } from '../../../src/health/health.js';
import { rollBack } from '../../../src/sync/override.js';
import { runPass } from '../../../src/sync/pass.js';
import { loadRanges } from '../../../src/tools/verify/load-ranges.js';
import { openDns } from '../../../src/verdict/dns.js';
import { judgeAll } from '../../../src/verdict/judge-all.js';
import { later } from '../../support/cleanup.js';
import { SAMPLE } from '../../support/feeds.js';
import { nameServer } from './name-server.js';
import { CRAWLER, laptop, STRANGER } from './support.js';

const ago = (days: number) => new Date(Date.now() - days * DAY).toISOString();

async function sync(gate, days = 0, feeds = {}) {
  const time = ago(days);
  gate.publish({ ...SAMPLE, ...feeds }, time);
  await runPass(await gate.config(), () => time);
  return gate;
}

/** Gives "verdict reason" for a token, or none, and an address. */
async function asker(gate, server?: { address: string }) {
  const config = await gate.config();
  const { periodAt } = await loadRanges(config, { now: ago(0) });
  const dns = server && openDns(server.address);
  later(() => dns?.close());
  return async (token: string | undefined, address: string, days = 0) => {
    const claim = token && findAgent(token, config.agents);
    expect(Boolean(claim)).toBe(Boolean(token));
    const question = { address: parseAddress(address), claim, period: periodAt(Date.parse(ago(days))) };
    const [{ verdict, reason }] = await judgeAll([question], { dns });
    return `${verdict} ${reason}`;
  };
}

test('only complete proof makes a fake', async () => {
  const feeds = { anthropic: ['216.73.216.0/22'], telegram: ['91.108.4.0/22'] };
  const ask = await asker(await sync(laptop({ sources: { anthropic: {}, telegram: {} } }), 0, feeds));
  for (const [token, address, wanted] of [
    ['ClaudeBot', '160.79.104.9', 'fake unlisted'],
    ['Claude-User', '160.79.104.9', 'unknown partial-proof'],
    ['Claude-User', '216.73.216.9', 'genuine listed'],
    ['GoogleMessages', STRANGER, 'unknown partial-proof'],
    ['TelegramBot', '91.108.4.1', 'genuine listed'],
    ['TelegramBot', STRANGER, 'unknown partial-proof'],
    ['Amazonbot', STRANGER, 'unknown no-proof'],
    ['YandexBot', STRANGER, 'unknown dns-needed'],
    [undefined, '20.171.206.1', 'unknown source-off'],
    [undefined, '160.79.104.9', 'unknown no-proof'],
    [undefined, '91.108.200.1', 'unknown partial-proof'],
    [undefined, '216.73.1.1', 'fake unlisted'],
  ]) {
    expect(await ask(token, address), `${token} ${address}`).toBe(wanted);
  }
});

test('DNS refutes a claim only where the operator promises a name that resolves back', async () => {
  const ask = await asker(await sync(laptop()), await nameServer());
  expect(await ask('YandexBot', STRANGER)).toBe('fake unconfirmed');
  expect(await ask('Baiduspider', STRANGER)).toBe('unknown partial-proof');
  expect(await ask('AhrefsBot', STRANGER)).toBe('unknown source-off');
});

test("a user's source adds a crawler, or proof of a known one, and a plain list vouches for no claim", async () => {
  const sources = {
    acme: { url: 'https://acme.example/ips.txt', agents: ['Acme.Bot', 'Amazonbot'], proof: 'complete' },
    office: { url: 'https://acme.example/office.txt', operator: 'Google' },
  };
  const gate = await sync(laptop({ sources }), 0, { acme: ['45.1.1.0/24'], office: ['45.2.2.0/24'] });
  const ask = await asker(gate);
  for (const token of ['Acme.Bot', 'Amazonbot']) {
    expect([await ask(token, '45.1.1.1'), await ask(token, STRANGER)]).toEqual(['genuine listed', 'fake unlisted']);
  }
  expect(await ask('Googlebot', '45.2.2.1')).toBe('fake unlisted');
  expect((await gate.run('verify', '--no-dns', '45.2.2.1')).stdout).toMatch(/office 45\S+: Google address list$/);
});

test('a download that no guard has checked makes no fake in the usual networks, nor of what an export holds', async () => {
  const common = [...SAMPLE['common-crawlers'], '45.1.1.0/27'];
  const gate = await sync(laptop({ exporters: [{ type: 'json', dir: 'out' }] }), 0, { 'common-crawlers': common });
  expect(await (await asker(gate))('Googlebot', '66.249.200.1')).toBe('fake unlisted');
  rmSync(gate.stateDir, { recursive: true });
  gate.publish({ 'common-crawlers': ['45.3.3.0/27'] });
  const ask = await asker(gate);
  for (const address of ['66.249.200.1', '45.1.1.1'])
    expect(await ask('Googlebot', address)).toBe('unknown ranges-unchecked');
  expect(await ask('Googlebot', STRANGER)).toBe('fake unlisted');
  rmSync(join(gate.dir, 'out'), { recursive: true });
  expect(await (await asker(gate))('Googlebot', CRAWLER)).toBe('unknown ranges-unchecked');
});

test.each([true, false])(
  'neither ranges nor DNS refute a request a year older than they are (synced: %s)',
  async (synced) => {
    const gate = laptop();
    const ask = await asker(synced ? await sync(gate) : gate, await nameServer());
    for (const token of ['Googlebot', 'bingbot', 'YandexBot']) {
      expect([await ask(token, STRANGER, 360), await ask(token, STRANGER, 370)]).toEqual([
        'fake unconfirmed',
        'unknown too-old',
      ]);
    }
    expect(await ask('Googlebot', CRAWLER, 370)).toBe('genuine listed');
  },
);

test.each([2, 5])(
  'a reverse zone that answers with code %i leaves fresh ranges to decide, outside the usual networks',
  async (code) => {
    const gate = await sync(laptop());
    const ask = await asker(gate, Object.assign(await nameServer(), { code }));
    expect(await ask('Googlebot', STRANGER)).toBe('fake unlisted');
    expect(await ask('Googlebot', '66.249.200.1')).toBe('unknown dns-failed');
    expect(await ask('bingbot', STRANGER)).toBe('unknown dns-failed');
    const askBroken = await asker(gate, Object.assign(await nameServer(), { code, denies: true }));
    expect(await askBroken('Googlebot', STRANGER)).toBe('unknown dns-failed');
  },
);

const WIDER = { 'common-crawlers': [...SAMPLE['common-crawlers'], '66.249.100.0/27'] };

test('after a rollback to a list that was confirmed lately, fakes are fake until health says otherwise', async () => {
  const gate = laptop();
  for (const days of [40, 2]) await sync(gate, days);
  await sync(gate, 1, WIDER);
  const config = await gate.config();
  await rollBack(config, () => ago(0.5), 'common-crawlers');
  const isAnnounced = (days: number) =>
    readHealth(config, ago(days)).conditions.some(({ lines }) => lines.join().includes('no fake'));
  expect(await (await asker(gate))('Googlebot', STRANGER)).toBe('fake unlisted');
  expect(isAnnounced(0)).toBe(false);

  // The publisher goes on serving the list that was withdrawn.
  await sync(gate, -22, WIDER);
  expect(await (await asker(gate))('Googlebot', STRANGER, -22)).toBe('unknown ranges-stale');
  expect(isAnnounced(-22)).toBe(true);
});

test('a rollback under a fast clock counts at once', async () => {
  const gate = await sync(await sync(laptop(), 2), 1, WIDER);
  await rollBack(await gate.config(), () => ago(-3), 'common-crawlers');
  const ask = await asker(gate);
  for (const days of [0, 0.01]) expect(await ask('Googlebot', '66.249.100.1', days)).toBe('fake unlisted');
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BUILT_IN, CATALOGUE, DEFAULT_SOURCES } from '../../src/catalogue/catalogue.js';
import { PUBLISHED } from '../../src/catalogue/published.js';
import { checkChange } from '../../src/guard/guard.js';
import { parseFeed } from '../../src/sources/feed.js';
import { sourceSchema } from '../../src/sources/schema.js';
import { feedText, SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { DATA, LATEST } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { serve } from '../support/servers.js';

const OTHERS = [...CATALOGUE.keys()].filter((name) => !DEFAULT_SOURCES.has(name) && !(name in PUBLISHED));
const CRAWLERS = OTHERS.filter((name) => name !== 'goog');

function realFile(name) {
  const path = join(name === 'goog' ? LATEST : join(DATA, 'other-crawlers'), name);
  if (existsSync(`${path}.json`)) return readFileSync(`${path}.json`, 'utf8');
  return feedText(readFileSync(`${path}.txt`, 'utf8').trim().split('\n'), '2024-07-12T00:00:00.000Z');
}

const feedOf = (cidrs) => parseFeed(Buffer.from(feedText(cidrs, null)));
const cidrsOf = (name) => parseFeed(Buffer.from(realFile(name))).prefixes.map(({ cidr }) => cidr);
const reasons = (name, before, after) =>
  checkChange({ before: feedOf(before), after: feedOf(after) }, CATALOGUE.get(name).guard);

test("only Google's five files are on by default", async () => {
  expect((await gateway().config()).sources.map(({ name }) => name)).toEqual(Object.keys(SAMPLE));
});

test.each([...BUILT_IN])('%s is written as a user would write it', (_, settings) => {
  expect(sourceSchema.parse(settings)).toEqual(settings);
});

test('goog is refused in a list', async () => {
  const gate = gateway({ sources: { goog: {} }, lists: { everything: ['goog'] } });
  await expect(gate.config()).rejects.toThrow('cannot be in a list');
});

test('naming cloudflare in trustedProxies turns its source on', async () => {
  const { sources } = await gateway({ trustedProxies: ['cloudflare', '10.0.0.0/8'] }).config();
  expect(sources.map(({ name }) => name)).toEqual([...Object.keys(SAMPLE), 'cloudflare']);
});

test('a plain list is synced, guarded and mirrored like any source', async () => {
  const lines = (count) => Array.from({ length: count }, (_, index) => `151.101.0.${index * 2}\n`).join('');
  const gate = gateway({
    sources: { partner: { url: 'https://partner.example/ips.txt' } },
    lists: { partners: ['partner'] },
    exporters: [{ type: 'text', lists: ['partners'] }, { type: 'mirror' }],
  });
  gate.publish({ partner: lines(40) });
  expect((await gate.run('sync')).exitCode).toBe(0);
  gate.publish({ partner: lines(20) });
  expect((await gate.json('sync')).data.sources.partner.status).toBe('held');
  expect(gate.out('text/partners.txt')).toBe(lines(40).replaceAll('\n', '/32\n'));
  expect(gate.out('mirror/partner.json')).toBe(lines(40));
});

test("any URL in Google's schema works as a source", async () => {
  const url = await serve((_, response) => response.end(feedText(['151.101.0.0/24'])));
  const off = Object.fromEntries(Object.keys(SAMPLE).map((name) => [name, { enabled: false }]));
  const exporters = [{ type: 'text', lists: ['partners'] }];
  const gate = gateway({
    from: undefined,
    sources: { ...off, partner: { url } },
    lists: { partners: ['partner'] },
    exporters,
  });
  expect((await gate.run('sync')).exitCode).toBe(0);
  expect(gate.out('text/partners.txt')).toBe('151.101.0.0/24\n');
});

describe('with the real files', () => {
  needs('data');

  test('one line turns each source on, and those whose date stands still are not called stale', async () => {
    const gate = gateway({ sources: Object.fromEntries(OTHERS.map((name) => [name, {}])) });
    gate.publish(Object.fromEntries(OTHERS.map((name) => [name, realFile(name)])));
    const { exitCode, data, stderr } = await gate.json('sync');
    for (const name of OTHERS) expect(data.sources[name], name).toMatchObject({ status: 'new', added: cidrsOf(name) });
    expect(exitCode).toBe(0);
    expect(stderr).toContain('goog: feed is stale');
    expect(stderr).not.toMatch(/(naverbot|daumbot|bingbot|gptbot|perplexitybot): feed is stale/);
  });

  test.each(CRAWLERS)(
    '%s may lose any one of its usual prefixes, and gain it back in a network that it has',
    (name) => {
      const all = cidrsOf(name);
      // Each of these is most of its feed's addresses of that family.
      const bulk = { 'chatgpt-user': '/17', anthropic: '/22', perplexitybot: '/29', ccbot: '/56' }[name];
      for (const cidr of all.filter((one) => !one.endsWith(bulk)).slice(0, 60)) {
        const rest = all.filter((other) => other !== cidr);
        expect(reasons(name, all, rest), cidr).toEqual([]);
        expect(
          reasons(name, rest, all).filter((reason) => !reason.includes('had nothing')),
          cidr,
        ).toEqual([]);
      }
    },
  );

  test.each(OTHERS)('%s is held when it loses half of its prefixes', (name) => {
    const all = cidrsOf(name);
    expect(
      reasons(
        name,
        all,
        all.filter((_, index) => index % 2),
      ),
    ).not.toEqual([]);
  });

  test.each(CRAWLERS)("%s is held when it gains a stranger's /24, or a /21 anywhere", (name) => {
    const all = cidrsOf(name);
    expect(reasons(name, all, [...all, '151.101.0.0/24'])).not.toEqual([]);
    expect(reasons(name, all, [...all, '151.101.0.0/21']).join()).toContain('wider than');
  });

  test.each([
    ['chatgpt-user', '151.101.0.0/28'],
    ['duckduckbot', '151.101.0.1/32'],
  ])('%s, which is spread over a cloud, may gain %s in a new network', (name, cidr) => {
    expect(reasons(name, cidrsOf(name), [...cidrsOf(name), cidr])).toEqual([]);
  });

  test('applebot may go from 33 prefixes to 24', () => {
    const all = cidrsOf('applebot');
    expect(all).toHaveLength(33);
    expect(reasons('applebot', all, all.slice(9))).toEqual([]);
  });
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { coverageOf } from '../../src/base/ip/prefix.js';
import { subtract } from '../../src/base/ip/ranges.js';
import { AGENTS } from '../../src/catalogue/agents.js';
import { BUILT_IN, CATALOGUE } from '../../src/catalogue/catalogue.js';
import { checkChange } from '../../src/guard/guard.js';
import { parseFeed } from '../../src/sources/feed.js';
import { sourceSchema } from '../../src/sources/schema.js';
import { claimOf } from '../../src/verdict/claim.js';
import { feedText, SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { DATA, LATEST } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { serve } from '../support/servers.js';

/** The stored copies that are not named after their source. */
const COPIES = {
  goog: join(LATEST, 'goog'),
  ...Object.fromEntries(
    Object.entries({
      ahrefs: 'ahrefs',
      duckassistbot: 'duckassistbot.normalised',
      'mistral-index': 'mistral-ai-index.normalised',
      'mistral-user': 'mistral-ai-user.normalised',
      'oai-adsbot': 'oai-adsbot.normalised',
      'perplexity-user': 'perplexity-user',
      shapbot: 'parallel-shapbot.normalised',
      telegram: 'telegram',
    }).map(([name, file]) => [name, join(DATA, 'published', file)]),
  ),
};
const CRAWLERS =
  'naverbot daumbot bingbot applebot gptbot oai-searchbot chatgpt-user anthropic perplexitybot duckduckbot ccbot'.split(
    ' ',
  );
const OTHERS = [...CRAWLERS, ...Object.keys(COPIES)];

function realFile(name) {
  const path = COPIES[name] ?? join(DATA, 'other-crawlers', name);
  if (existsSync(`${path}.json`)) return readFileSync(`${path}.json`, 'utf8');
  const text = readFileSync(`${path}.txt`, 'utf8');
  return CATALOGUE.get(name).format ? feedText(text.trim().split('\n'), '2024-07-12T00:00:00.000Z') : text;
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

test('each agent is claimed by its own token', () => {
  expect(AGENTS.filter((agent) => claimOf(`Mozilla/5.0 (compatible; ${agent.token}/1.0)`) !== agent)).toEqual([]);
});

test("sources prints the catalogue and the user's own, with no secret", async () => {
  const acme = { url: 'https://user:secret@acme.example/ips?key=secret', agents: ['AcmeBot'] };
  const gate = gateway({ sources: { acme, yandex: {} } });
  const { data, stdout } = await gate.json('sources');
  const row = (name) => data.sources.find((each) => each.name === name);
  expect(stdout).not.toContain('secret');
  expect(row('acme')).toMatchObject({
    agents: ['AcmeBot'],
    url: 'https://acme.example/ips',
    proof: 'partial',
    enabled: true,
  });
  expect(row('yandex')).toMatchObject({ operator: 'Yandex', url: null, proof: 'complete', enabled: true });
  expect(row('anthropic')).toMatchObject({ proof: 'complete', partialAgents: ['Claude-User'], enabled: false });
  expect(row('bytespider')).toMatchObject({ proof: 'none', dnsMasks: [] });
  expect(data.sources.filter(({ agents, basis }) => agents.length > 0 && !basis)).toEqual([row('acme')]);
  expect((await gate.run('sources', 'bingbot')).stdout).toMatch(/url +https:\/\/www.bing.com.*widestNewIpv4 +22/s);
});

test("--block-ai names a user's own AI crawler", async () => {
  const gate = gateway({ sources: { acme: { agents: [{ token: 'AcmeBot', ai: true }] } } });
  expect((await gate.run('robots', 'generate', '--block-ai')).stdout).toContain('User-agent: AcmeBot\nDisallow: /');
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

  test.each(OTHERS.filter((name) => name !== 'goog'))('the usual networks of %s hold its file', (name) => {
    expect(subtract(coverageOf(cidrsOf(name)), coverageOf(CATALOGUE.get(name).networks))).toEqual([]);
  });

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

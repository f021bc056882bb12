import { readFileSync, writeFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatAddress } from '../../../src/base/ip/address.js';
import { prefixOf } from '../../../src/base/ip/prefix.js';
import { DAY, HOUR } from '../../../src/base/time.js';
import { AGENTS } from '../../../src/catalogue/agents.js';
import { runPass } from '../../../src/sync/pass.js';
import { claimOf } from '../../../src/verdict/claim.js';
import { SAMPLE } from '../../support/feeds.js';
import { until } from '../../support/host.js';
import { FIREFOX, GOOGLEBOT, seeded, YETI } from '../../support/logs.js';
import { codeBlocks } from '../../support/manual.js';
import { needs } from '../../support/needs.js';
import { startNginx } from './nginx.js';
import { CRAWLER, laptop, STRANGER } from './support.js';

needs('nginx');

const EXPORTERS = [{ type: 'nginx-verdict' }];
const FILE = 'nginx-verdict/verdict.conf';
const iso = (time: number) => new Date(time).toISOString();

function request(dir: string, address: string, agent: string) {
  const options = { socketPath: join(dir, 'socket'), headers: { 'user-agent': agent, 'x-forwarded-for': address } };
  return new Promise<IncomingMessage>((resolve, reject) =>
    get(options, (reply) => resolve(reply.resume())).on('error', reject),
  );
}

/** nginx with the gateway's file. `ask` gives the reply's `verdict` and `agent` headers. */
async function serve({ dir, stateDir }) {
  const { output } = await startNginx(
    dir,
    `include ${stateDir}/out/${FILE};
    server {
      listen unix:${dir}/socket; set_real_ip_from unix:; real_ip_header X-Forwarded-For;
      add_header verdict $crawlgate_verdict; add_header agent $crawlgate_agent; return 204;
    }`,
  );
  return { output, ask: async (address: string, agent: string) => (await request(dir, address, agent)).headers };
}

test('nginx agrees with verify on 2,000 pairs, with held changes, stale ranges, sources that are off and mentions', async () => {
  const others = {
    naverbot: ['125.209.235.0/24'],
    bingbot: ['157.55.39.0/24', '66.249.1.16/28'],
    gptbot: ['20.171.206.0/24'],
    'chatgpt-user': ['20.171.206.128/25', '20.171.207.0/28'],
    anthropic: ['216.73.216.0/22'],
    goog: ['66.249.0.0/16'],
  };
  const held = ['45.1.1.0/27', '2a00:1450:1::/64', '45.2.2.0/27'];
  const gate = laptop({
    exporters: EXPORTERS,
    sources: Object.fromEntries(Object.keys(others).map((name) => [name, {}])),
  });
  gate.publish(others);
  gate.publish({ anthropic: others.anthropic }, iso(Date.now() - 400 * DAY));
  await gate.run('sync');
  gate.publish({
    'common-crawlers': [...SAMPLE['common-crawlers'], ...held.slice(0, 2)],
    naverbot: [...others.naverbot, held[2]],
  });
  expect((await gate.run('sync')).exitCode).toBe(3);
  const { ask, output } = await serve(gate);

  const random = seeded(16);
  const pick = (items) => items[random(items.length)];
  const pools = [
    ...Object.values(SAMPLE),
    ...Object.values(others),
    held,
    ['10.0.0.0/8', 'fc00::/7', '203.0.113.0/24'],
  ];
  const address = () => {
    const { first, last } = prefixOf(pick(pick(pools)));
    const text = formatAddress(pick([first - 1n, first, first + 1n, last, last + 1n]));
    return random(8) === 0 && !text.includes(':') ? `::ffff:${text}` : text;
  };
  const agents = [
    ...[
      GOOGLEBOT,
      GOOGLEBOT.toUpperCase(),
      YETI,
      'AdsBot-Google-Mobile',
      'Feedfetcher-Google;',
      'Google-Agent',
      'Daumoa/4.0',
    ],
    ...[
      'bingbot/2.0',
      'adidxbot/2.0',
      'Applebot/0.1',
      'GPTBot/1.2',
      'OAI-SearchBot/1.0',
      'ChatGPT-User/1.0',
      'ClaudeBot/1.0',
    ],
    ...[FIREFOX, 'Acme (like Googlebot)', 'Acme/4 (Following Mediapartners-Google)', 'Claude-User (claude-code/2.0)'],
    ...['Acme/1 (like bingbot) Googlebot/2.1', 'Acme/1 (+https://acme.test/googlebot)'],
  ];
  const reasons = new Set();
  for (const agent of agents) {
    const addresses = Array.from({ length: 100 }, address);
    const { data } = await gate.json('verify', '--no-dns', '--agent', agent, ...addresses);
    if (!data.results) expect(data.error).toContain('claims no crawler');
    for (const [index, each] of addresses.entries()) {
      const { verdict, reason = 'no claim' } = data.results?.[index] ?? {};
      expect((await ask(each, agent)).verdict, `${each} ${agent}`).toBe(verdict);
      reasons.add(reason === 'listed' ? verdict : reason);
    }
  }
  expect([...reasons].sort().join()).toBe('customer,genuine,held,no claim,private,ranges-stale,source-off,unlisted');
  expect(output()).toBe('');
});

test('nginx finds the same claim as verify, for every agent and in any text', async () => {
  const gate = laptop({ exporters: EXPORTERS });
  await gate.run('sync');
  const { ask, output } = await serve(gate);
  const random = seeded(7);
  const tokens = AGENTS.map(({ token }) => token);
  const words = [
    'like',
    'Gecko',
    'not',
    'and',
    'compatible',
    'Acme',
    'https://a.test',
    'www',
    '2.1',
    'claude-code',
    'é',
  ];
  const gaps = [' ', ' ', ' ', ', ', '; ', ' (', ') ', '/', '-', '.', '@', '_', ' "', '\t', '\xa0', ''];
  const piece = () =>
    (random(3) === 0 ? tokens[random(tokens.length)] : words[random(words.length)]) + gaps[random(gaps.length)];
  const texts = Array.from({ length: 1500 }, () => `${Array.from({ length: 1 + random(6) }, piece).join('')}!`);
  const long = ['like a, ', 'Googlebot-', 'a', 'like ', 'www.'].map(
    (text) => `${text.repeat(7000 / text.length)} (Yeti/1.1)`,
  );
  for (const text of [...tokens, ...texts, ...long]) {
    expect((await ask(STRANGER, text)).agent?.toString(), text).toBe(claimOf(text)?.token);
  }
  expect(tokens.map((token) => claimOf(token)?.token)).toEqual(tokens);
  expect(output()).toBe('');
});

test.each([
  [19, 'fake'],
  [21, 'unknown'],
  [300, 'unknown'],
])('a file that was written %i days ago calls a stranger %s, and still knows a crawler', async (days, verdict) => {
  const gate = laptop({ exporters: EXPORTERS, sources: { anthropic: {}, bingbot: {} } });
  const then = iso(Date.now() - days * DAY);
  gate.publish({ ...SAMPLE, anthropic: ['216.73.216.0/22'], bingbot: ['157.55.39.0/24'] }, then);
  await runPass(await gate.config(), () => then);
  const { ask } = await serve(gate);
  for (const agent of [GOOGLEBOT, 'ClaudeBot', 'bingbot']) expect((await ask(STRANGER, agent)).verdict).toBe(verdict);
  expect((await ask(CRAWLER, GOOGLEBOT)).verdict).toBe('genuine');
});

test('a trusted proxy is unknown, to nginx as to verify', async () => {
  const gate = laptop({ exporters: EXPORTERS, trustedProxies: ['45.9.0.0/24', 'cloudflare'] });
  gate.publish({ cloudflare: ['104.16.0.0/20'] });
  await gate.run('sync');
  const { ask } = await serve(gate);
  const addresses = ['45.9.0.7', '104.16.1.1', '45.9.1.7'];
  const { results } = (await gate.json('verify', '--no-dns', '--agent', 'Googlebot', ...addresses)).data;
  expect(results.map(({ verdict }) => verdict)).toEqual(['unknown', 'unknown', 'fake']);
  for (const { address, verdict } of results) expect((await ask(address, GOOGLEBOT)).verdict).toBe(verdict);
});

test('while the ranges stay the same, the file changes once a day', async () => {
  const gate = laptop({ exporters: EXPORTERS, sources: { bingbot: {} } });
  const config = await gate.config();
  const versions = new Set();
  for (let hours = 0; hours < 48; hours += 4) {
    const time = iso(Date.parse('2026-08-20T00:17:00Z') + hours * HOUR);
    gate.publish({ ...SAMPLE, bingbot: ['157.55.39.0/24'] }, time);
    await runPass(config, () => time);
    versions.add(gate.out(FILE));
  }
  expect(versions.size).toBe(2);
});

test("the manual's example refuses a fake behind a proxy, limits a browser, and never limits a crawler", async () => {
  const gate = laptop({ exporters: EXPORTERS });
  await gate.run('sync');
  const { dir } = gate;
  writeFileSync(join(dir, 'index.html'), 'hello');
  const example = codeBlocks('live.md', 'nginx')[0]
    .replace('/var/lib/crawlgate', gate.stateDir)
    .replace(/\/var\/(www\/html|log\/nginx)/g, dir)
    .replace('listen 80;', `listen unix:${dir}/socket; set_real_ip_from unix:;`)
    .replace('10r/s', '1r/m');
  await startNginx(dir, example);
  const statuses = async (address: string, agent: string) => {
    const seen = new Set();
    for (let count = 0; count < 60; count++) seen.add((await request(dir, `${address}, 10.0.0.1`, agent)).statusCode);
    return [...seen];
  };
  expect(await statuses(CRAWLER, GOOGLEBOT)).toEqual([200]);
  expect(await statuses(`${CRAWLER}, ${STRANGER}`, GOOGLEBOT)).toEqual([503]);
  expect(await statuses(STRANGER, FIREFOX)).toEqual([200, 429]);
  await until(() => /^203\.0\.113\.9 .* 503 .* verdict=fake$/m.test(readFileSync(join(dir, 'access.log'), 'utf8')));
});

import { formatAddress } from '../../src/base/ip/address.js';
import { prefixOf } from '../../src/base/ip/prefix.js';
import { DAY } from '../../src/base/time.js';
import { AGENTS } from '../../src/catalogue/agents.js';
import { openVerifier } from '../../src/index.js';
import { runPass } from '../../src/sync/pass.js';
import { later } from '../support/cleanup.js';
import { SAMPLE } from '../support/feeds.js';
import { FIREFOX, GOOGLEBOT, seeded, YETI } from '../support/logs.js';
import { laptop } from '../tools/verify/support.js';

export const iso = (time: number) => new Date(time).toISOString();
export const sync = async (gate, time = iso(Date.now())) => runPass(await gate.config(), () => time);

/** A gateway with held changes, stale ranges, sources that are off, a crawler of its own and proxies, and its library. */
export async function variedGateway(type: string) {
  const others = {
    naverbot: ['125.209.235.0/24'],
    bingbot: ['157.55.39.0/24', '66.249.1.16/28'],
    gptbot: ['20.171.206.0/24'],
    'chatgpt-user': ['20.171.206.128/25', '20.171.207.0/28'],
    anthropic: ['216.73.216.0/22'],
    own: ['45.3.3.0/27'],
    cloudflare: ['104.16.0.0/20'],
    goog: ['66.249.0.0/16'],
  };
  const held = ['45.1.1.0/27', '2a00:1450:1::/64', '45.2.2.0/27'];
  const gate = laptop({
    exporters: [{ type }],
    trustedProxies: ['45.9.0.0/24', 'cloudflare'],
    sources: {
      ...Object.fromEntries(Object.keys(others).map((name) => [name, {}])),
      own: { url: 'https://own.test/ranges.json', agents: ['Own Reader.x'], proof: 'complete' },
    },
  });
  gate.publish(others);
  gate.publish({ anthropic: others.anthropic }, iso(Date.now() - 400 * DAY));
  await sync(gate);
  gate.publish({
    'common-crawlers': [...SAMPLE['common-crawlers'], ...held.slice(0, 2)],
    naverbot: [...others.naverbot, held[2]],
  });
  await sync(gate);
  const verifier = await openVerifier({ config: gate.file, dns: false });
  later(() => verifier.close());

  const random = seeded(16);
  const pick = (items) => items[random(items.length)];
  const pools = [
    ...Object.values(SAMPLE),
    ...Object.values(others),
    held,
    ['10.0.0.0/8', 'fc00::/7', '203.0.113.0/24', '45.9.0.0/24'],
  ];
  const address = () => {
    const { first, last } = prefixOf(pick(pick(pools)));
    const text = formatAddress(pick([first - 1n, first, first + 1n, last, last + 1n]));
    return random(8) === 0 && !text.includes(':') ? `::ffff:${text}` : text;
  };
  const agents = [
    ...[
      'Own Reader.x/1',
      'Own Reader-x/1',
      'Amazonbot/0.1',
      'Claude-User',
      'Acme/1, GoogleOther',
      'Yeti Pro',
      'facebookexternalhit/1.1; Acme',
    ],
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
  const paths = [
    '/page',
    '/page',
    '/page',
    '/page',
    '/robots.txt',
    '/robots.txt?a',
    '/robots.txt/../page',
    '/%72obots.txt',
  ];
  const pairs = Array.from({ length: 2000 }, () => ({ address: address(), agent: pick(agents), path: pick(paths) }));
  return { gate, verifier, pairs };
}

/** Every token, and headers that put tokens among the words and marks on which a claim turns. */
export function oddHeaders() {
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
  return { tokens, texts: [...texts, ...long] };
}

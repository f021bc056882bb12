import type { Control, GuardLimits, Source } from '../sources/source.js';

type CatalogueEntry = Pick<Source, 'url' | 'operator'> &
  Partial<Omit<Source, 'name' | 'guard'>> & { guard?: Partial<GuardLimits> };

export const SOURCE_DEFAULTS = {
  control: 'operator',
  listable: true,
  dnsMasks: [],
  networks: [],
  widestIpv4: 16,
  widestIpv6: 32,
  staleAfterDays: 0,
  guard: {
    maxRemovedPercent: 5,
    maxAddedPercent: 25,
    widestNewIpv4: 24,
    widestNewIpv6: 56,
    holdNewNetworks: true,
    watched: [],
  },
} as const satisfies Omit<Source, 'name' | 'url' | 'operator'>;

function google(name: string, control: Control, dnsMasks: string[]): [string, CatalogueEntry] {
  const url = `https://developers.google.com/static/crawling/ipranges/${name}.json`;
  // Anyone can rent a neighbouring address in 34.0.0.0/7. The customers' file lives there anyway.
  const watched = control === 'customers' ? [] : ['34.0.0.0/7'];
  return [name, { url, operator: 'Google', control, dnsMasks, staleAfterDays: 21, guard: { watched } }];
}

function slash16s(starts: string): string[] {
  return starts.split(' ').map((start) => `${start}.0.0/16`);
}

/** The sources that are on unless the configuration says otherwise. */
export const DEFAULT_SOURCES: ReadonlyMap<string, CatalogueEntry> = new Map([
  google('common-crawlers', 'operator', ['crawl-*.googlebot.com', 'geo-crawl-*.geo.googlebot.com']),
  google('special-crawlers', 'operator', ['rate-limited-proxy-*.google.com']),
  google('user-triggered-fetchers', 'customers', ['*.gae.googleusercontent.com']),
  google('user-triggered-fetchers-google', 'users', ['google-proxy-*.google.com']),
  google('user-triggered-agents', 'users', []),
]);

/**
 * These feeds are short, so one prefix is a large share of each. The limits let one of a feed's usual prefixes come
 * or go within its known networks, and hold the loss of half. Their creationTime moves only with the list, or never,
 * so its age is checked only where the addresses are rented and change often.
 */
const OTHER_SOURCES: Record<string, CatalogueEntry> = {
  naverbot: {
    url: 'https://searchadvisor.naver.com/doc/naverbot.json',
    operator: 'Naver',
    dnsMasks: ['*.naver.com'],
    networks: slash16s('110.93 114.111 125.209 211.249'),
    guard: { maxRemovedPercent: 15 },
  },
  daumbot: {
    url: 'https://webmaster.daum.net/crawler/daumbot.json',
    operator: 'Daum',
    networks: slash16s('211.249 220.64'),
    guard: { maxRemovedPercent: 15 },
  },
  bingbot: {
    url: 'https://www.bing.com/toolbox/bingbot.json',
    operator: 'Microsoft',
    dnsMasks: ['*.search.msn.com'],
    networks: slash16s(
      '13.66 13.67 13.69 13.71 20.15 20.36 20.43 20.74 20.79 20.125 40.77 40.79 51.105 52.167 52.231 65.55 139.217 157.55 191.233 199.30 207.46',
    ),
    guard: { maxRemovedPercent: 25, maxAddedPercent: 30, widestNewIpv4: 22 },
  },
  applebot: {
    url: 'https://search.developer.apple.com/applebot.json',
    operator: 'Apple',
    dnsMasks: ['*.applebot.apple.com'],
    networks: ['17.0.0.0/8'],
    // It has gone from 33 prefixes to 24 in one step.
    guard: { maxRemovedPercent: 35 },
  },
  gptbot: { url: 'https://openai.com/gptbot.json', operator: 'OpenAI', guard: { maxRemovedPercent: 20 } },
  'oai-searchbot': { url: 'https://openai.com/searchbot.json', operator: 'OpenAI', guard: { maxRemovedPercent: 20 } },
  'chatgpt-user': {
    url: 'https://openai.com/chatgpt-user.json',
    operator: 'OpenAI',
    control: 'users',
    staleAfterDays: 365,
    // /28s in over a hundred networks, so a new network is no news. Its one /17 makes 5% about a hundred /28s.
    guard: { maxRemovedPercent: 20, maxAddedPercent: 5, widestNewIpv4: 28, holdNewNetworks: false },
  },
  anthropic: {
    url: 'https://claude.com/crawling/bots.json',
    operator: 'Anthropic',
    staleAfterDays: 365,
    guard: { maxRemovedPercent: 20, widestNewIpv4: 28 },
  },
  perplexitybot: {
    url: 'https://www.perplexity.com/perplexitybot.json',
    operator: 'Perplexity',
    guard: { maxRemovedPercent: 30, maxAddedPercent: 50, widestNewIpv4: 29 },
  },
  duckduckbot: {
    url: 'https://duckduckgo.com/duckduckbot.json',
    operator: 'DuckDuckGo',
    staleAfterDays: 365,
    // Single addresses in over a hundred networks.
    guard: { maxRemovedPercent: 15, widestNewIpv4: 32, holdNewNetworks: false },
  },
  ccbot: {
    url: 'https://index.commoncrawl.org/ccbot.json',
    operator: 'Common Crawl',
    dnsMasks: ['*.crawl.commoncrawl.org'],
    guard: { maxRemovedPercent: 30, maxAddedPercent: 50, widestNewIpv4: 29 },
  },
  goog: {
    url: 'https://www.gstatic.com/ipranges/goog.json',
    operator: 'Google',
    control: 'customers',
    listable: false,
    widestIpv4: 8,
    widestIpv6: 20,
    staleAfterDays: 21,
    // It admits no one, so only a change in bulk is worth a person's time.
    guard: { maxRemovedPercent: 20, widestNewIpv4: 8, widestNewIpv6: 20, holdNewNetworks: false },
  },
  cloudflare: {
    // Both families in one file. Cloudflare also publishes each as a plain list, which `url` may name.
    url: 'https://api.cloudflare.com/client/v4/ips',
    format: undefined,
    operator: 'Cloudflare',
    control: 'customers',
    listable: false,
    // It has listed a /12 and a /29.
    widestIpv4: 12,
    widestIpv6: 28,
  },
};

/** The sources that list a CDN's proxies. Naming one in `trustedProxies` turns it on. */
export const PROXY_SOURCES: readonly string[] = ['cloudflare'];

/** Every built-in source, on or off. */
export const CATALOGUE: ReadonlyMap<string, Source> = new Map(
  [...DEFAULT_SOURCES, ...Object.entries(OTHER_SOURCES)].map(([name, entry]) => [
    name,
    { ...SOURCE_DEFAULTS, format: 'google', ...entry, name, guard: { ...SOURCE_DEFAULTS.guard, ...entry.guard } },
  ]),
);

export const DEFAULT_LISTS: ReadonlyMap<string, readonly string[]> = new Map([
  ['google_crawlers', ['common-crawlers', 'special-crawlers']],
  ['google_user_fetchers', ['user-triggered-fetchers-google', 'user-triggered-agents']],
  ['google_customer_fetchers', ['user-triggered-fetchers']],
]);

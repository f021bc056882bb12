import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { cidrsOf } from '../../src/base/ip/prefix.js';
import { CATALOGUE } from '../../src/catalogue/catalogue.js';
import { PUBLISHED } from '../../src/catalogue/published.js';
import { resolveSources } from '../../src/config/sources.js';
import { checkChange } from '../../src/guard/guard.js';
import { toFeed } from '../../src/sources/feed.js';
import { readPublished } from '../../src/sources/read.js';
import { checkPath } from '../../src/sources/select.js';
import { toSource } from '../../src/sources/source.js';
import { DATA } from '../support/machine.js';
import { needs } from '../support/needs.js';

const NOW = '2027-01-01T00:00:00.000Z';

test.each(Object.keys(PUBLISHED))('%s is open to any customer, and its paths are JSONPath', async (name) => {
  const { control, select } = CATALOGUE.get(name);
  expect([control, ...(await Promise.all(select.map(checkPath))).filter(Boolean)]).toEqual(['customers']);
});

test('a url of its own makes a source inherit nothing from a built-in name', async () => {
  const settings = { url: 'https://partner.example/ips.txt' };
  const { sources } = await resolveSources({ fastly: settings }, []);
  expect(sources.at(-1)).toEqual(toSource('fastly', settings));
});

test('naming a CDN in trustedProxies turns it on', async () => {
  const { sources } = await resolveSources({}, ['cloudfront', 'fastly', 'pingdom']);
  expect(sources.slice(5).map(({ name }) => name)).toEqual(['cloudfront', 'fastly']);
});

const aws = (service) =>
  `(.prefixes + .ipv6_prefixes)[] | select(.service == "${service}") | .ip_prefix // .ipv6_prefix`;
const GOOGLE = '.prefixes[] | .ipv4Prefix // .ipv6Prefix';

/** The start of a file's name, a built-in name or settings, and how jq reads the same file. */
const REAL = [
  ['aws-ip-ranges', 'cloudfront', aws('CLOUDFRONT_ORIGIN_FACING')],
  ['aws-ip-ranges', 'route53-health-checks', aws('ROUTE53_HEALTHCHECKS')],
  ['fastly', 'fastly', '.[][]'],
  ['stripe-webhooks', 'stripe-webhooks', '.WEBHOOKS[]'],
  ['datadog', 'datadog-synthetics', '.synthetics | (.prefixes_ipv4 + .prefixes_ipv6)[]'],
  ['newrelic-synthetics', 'newrelic-synthetics', '.[][]'],
  ...['betterstack', 'pingdom', 'sentry-uptime', 'uptimerobot'].map((name) => [name, name, '.']),
  ['telegram', {}, '.'],
  ['digitalocean-geofeed', { format: 'geofeed' }, 'split(",")[0]'],
  [
    'atlassian',
    { select: "$.items[?@.direction[?@=='egress']].cidr" },
    '.items[] | select(.direction | index("egress")).cidr',
  ],
  ['cdn77', { select: '$.prefixes[*].prefix' }, '.prefixes[].prefix'],
  ['circleci', { select: '$.IPRanges.*' }, '.IPRanges[][]'],
  ['google-cloud', { widestIpv4: 13 }, GOOGLE],
  ['hcp-terraform', { select: '$.notifications' }, '.notifications[]'],
  ['imperva', { select: ['$.ipRanges', '$.ipv6Ranges'], widestIpv6: 29 }, '(.ipRanges + .ipv6Ranges)[]'],
  ['microsoft-365', { select: '$[*].ips[*]', widestIpv4: 13 }, '.[].ips[]?'],
  ['okta', { select: '$.*.ip_ranges[*]' }, '.[].ip_ranges[]'],
  ['zendesk', { select: '$.ips.egress.all' }, '.ips.egress.all[]'],
  ...['ahrefs', 'amazonbot', 'amzn-searchbot', 'amzn-user', 'duckassistbot', 'mistral-ai-index', 'mistral-ai-user']
    .concat('oai-adsbot', 'parallel-shapbot', 'perplexity-user')
    .map((name) => [name, {}, GOOGLE]),
];

describe('with the real files', () => {
  needs('data', 'jq');
  const dir = join(DATA, 'published');
  const pathOf = (start) =>
    join(
      dir,
      readdirSync(dir).find((name) => name.startsWith(`${start}.`)),
    );
  const read = (start, source) => readPublished(source, [{ origin: start, body: readFileSync(pathOf(start)) }], NOW);

  test.each(REAL)('%s, as %j, gives what jq takes from it', async (start, settings, filter) => {
    const feed = await read(start, CATALOGUE.get(settings) ?? toSource('own', settings));
    const { stdout } = await execa('jq', [pathOf(start).endsWith('.json') ? '-r' : '-rR', filter, pathOf(start)]);
    const expected = stdout.split('\n').map((text) => {
      const [address, length = address.includes(':') ? 128 : 32] = text.split('/');
      return `${address.includes(':') ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address}/${length}`;
    });
    expect(new Set(cidrsOf(feed.prefixes))).toEqual(new Set(expected));
  });

  test.each(REAL.filter(([, name]) => CATALOGUE.has(name)))(
    '%s, as %s, is held when half of it goes',
    async (start, name) => {
      const before = await read(start, CATALOGUE.get(name));
      const after = toFeed([{ entries: before.prefixes.filter((_, index) => index % 2) }]);
      expect(checkChange({ before, after }, CATALOGUE.get(name).guard)).not.toEqual([]);
    },
  );
});

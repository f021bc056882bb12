import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { cidrsOf } from '../../src/base/ip/prefix.js';
import { parseAt } from '../../src/config/problem.js';
import { resolveSources } from '../../src/config/sources.js';
import { checkChange } from '../../src/guard/guard.js';
import { parseFeed } from '../../src/sources/feed.js';
import { readMirrored, readOwn, readPublished } from '../../src/sources/read.js';
import { sourceSchema } from '../../src/sources/schema.js';
import { toSource } from '../../src/sources/source.js';
import { feedText } from '../support/feeds.js';

const NOW = '2027-01-01T00:00:00.000Z';
const fileOf = (content, index = 0) => ({
  origin: `file${index + 1}`,
  body: Buffer.from(typeof content === 'string' ? content : JSON.stringify(content)),
});
const sourceOf = (settings, count = 1) => toSource('cdn', { url: Array(count).fill('https://a.example'), ...settings });
const read = (settings, ...contents) => readPublished(sourceOf(settings, contents.length), contents.map(fileOf), NOW);
const prefixes = async (feed) => cidrsOf((await feed).prefixes);

const CLOUD = {
  token: '1',
  prefixes: [
    { net: '45.1.0.0/24', service: 'EDGE' },
    { net: '45.2.0.0/16', service: 'VM' },
    { net: '45.1.1.7', service: 'EDGE' },
  ],
  v6: ['2a01:1::/48'],
  none: [],
  keys: ['ssh-ed25519 AAAA'],
};
const EDGE = "$.prefixes[?@.service=='EDGE'].net";

describe('select', () => {
  test.each([
    [EDGE, ['45.1.0.0/24', '45.1.1.7/32']],
    ['$.v6', ['2a01:1::/48']],
    [
      ['$.prefixes[0].net', '$.v6[*]', '$.none[*]'],
      ['45.1.0.0/24', '2a01:1::/48'],
    ],
  ])('%s picks its addresses', async (select, expected) => {
    expect(await prefixes(read({ select }, CLOUD))).toEqual(expected);
  });

  test.each([
    ['$.renamed[*]', 'select picks nothing from {"token":"1","prefixes":"...","v6":"..."'],
    ['$.none', 'select picks nothing'],
    [[EDGE, '$.renamed[*]'], 'file1 is invalid: the select $.renamed[*] picks nothing'],
    [[EDGE, '$.keys[*]'], 'the value at $.keys[0], "ssh-ed25519 AAAA", is not an address'],
    ['$.prefixes[*]', 'the value at $.prefixes[0], {"net":"45.1.0.0/24","service":"EDGE"}, is not an address'],
  ])('%s makes the file invalid, and shows what was found', async (select, cause) => {
    await expect(read({ select }, CLOUD)).rejects.toThrow(cause);
  });

  test('what is stored is the selection alone, whatever changes beside it', async () => {
    const feed = await read({ select: EDGE }, CLOUD);
    const later = await read({ select: EDGE }, { token: '2', prefixes: CLOUD.prefixes.toReversed() });
    expect(later.file).toBe(feed.file);
    expect(parseFeed(feed.bytes).digest).toBe(feed.digest);
  });

  test('a mirror is not selected twice, and a copy of the published file is selected once', async () => {
    const google = {
      creationTime: '2026-08-21T01:05:42.583377',
      prefixes: ['45.1.0.0/24', '45.1.1.0/24', '45.1.2.0/24'].map((ipv4Prefix) => ({ ipv4Prefix, a: 1 })),
    };
    const source = sourceOf({ select: '$.prefixes[1:].ipv4Prefix' });
    const copy = await readMirrored(source, fileOf(google), NOW);
    expect(await prefixes(copy)).toEqual(['45.1.1.0/24', '45.1.2.0/24']);
    expect((await readMirrored(source, { origin: 'hub', body: copy.bytes }, NOW)).file).toBe(copy.file);
  });

  test('a copy of a file that holds only prefixes is selected too, but not a conversion of another schema', async () => {
    const copy = fileOf(feedText(['45.1.0.0/24', '2a01:1::/48'], null));
    const mirrored = (select) => prefixes(readMirrored(sourceOf({ select }), copy, NOW));
    expect(await mirrored('$.prefixes[*].ipv4Prefix')).toEqual(['45.1.0.0/24']);
    expect(await mirrored(EDGE)).toEqual(['45.1.0.0/24', '2a01:1::/48']);
  });

  test('a list longer than the stack is deep is read', async () => {
    expect(await prefixes(read({ select: '$[*]' }, Array(150_000).fill('45.1.1.1')))).toEqual(['45.1.1.1/32']);
  });
});

describe('several URLs', () => {
  test('are one source, in which each file may have keys of its own', async () => {
    const feed = read({ select: ['$.v4[*]', '$.v6[*]'] }, { v4: ['45.1.1.1'] }, { v6: ['2a01:1::1'] });
    expect(await prefixes(feed)).toEqual(['45.1.1.1/32', '2a01:1::1/128']);
  });

  test('are valid only together', async () => {
    await expect(read({}, '45.1.1.1\n', '')).rejects.toThrow('file2 is invalid: it is empty');
  });

  test('are held if one is cut inside its last address', async () => {
    const [before, after] = await Promise.all(
      ['45', '4'].map((end) => read({}, `45.1.1.1\n45.1.1.${end}`, '2a01:1::1\n')),
    );
    expect(checkChange({ before, after }, sourceOf({}).guard).join()).toContain('It ends in 45.1.1.4,');
  });
});

test('a geofeed gives its first column', async () => {
  const text =
    '\ufeff# prefix,country\r\n45.1.0.0/24,KR,KR-11,"Seoul, Jung-gu",\r\n\r\n"2A01:1::/48",DE\r\n45.1.1.7,,,,';
  const feed = await read({ format: 'geofeed' }, text);
  expect(cidrsOf(parseFeed(feed.bytes).prefixes)).toEqual(['45.1.0.0/24', '45.1.1.7/32', '2a01:1::/48']);
});

test("Google's schema may hold bare addresses", async () => {
  expect(await prefixes(read({}, feedText(['45.1.1.7', '2a01:1::1'], null)))).toEqual(['45.1.1.7/32', '2a01:1::1/128']);
});

test.each([
  ['45.2.0.0/15\n46.0.0.0/13\n', 'set sources.cdn.widestIpv4 to 13', { widestIpv4: 13 }],
  ['2a01::/29\n', 'set sources.cdn.widestIpv6 to 29', { widestIpv6: 29 }],
  ['10.0.0.0/8\n', 'set sources.cdn.allowPrivate to true', { allowPrivate: true }],
  ['45.1.0.0/24,KR,,,\n', 'set format: geofeed', { format: 'geofeed' }],
  [CLOUD, 'set sources.cdn.select', { select: EDGE }],
  [['45.1.1.1'], 'set sources.cdn.select', { select: '$[*]' }],
])('the refusal of %j names the setting that lifts it', async (content, advice, setting) => {
  await expect(read({}, content)).rejects.toThrow(advice);
  expect(await prefixes(read(setting, content))).not.toEqual([]);
});

test('no setting admits half of the internet', async () => {
  await expect(read({ allowPrivate: true, widestIpv4: 8 }, '0.0.0.0/1\n')).rejects.toThrow('cannot be below 8');
});

test('a plain list may start with two colons', async () => {
  await expect(read({ allowPrivate: true }, '::ffff:45.1.1.1\n')).rejects.toThrow('holds IPv4 addresses in IPv6 form');
});

describe('addresses', () => {
  test('one that YAML takes for a key is told to be quoted', () => {
    expect(() => parseAt([], sourceSchema, parse('addresses:\n  - 2a01:1::\n'))).toThrow('put quotes round');
  });

  const resolve = async (office) => (await resolveSources({ office }, [])).sources.at(-1);

  test('may be private, and ranges', async () => {
    const { addresses } = await resolve({
      addresses: ['10.0.0.0/8', '203.0.113.4 - 203.0.113.8', 'fd00::/8', '45.1.1.1'],
    });
    const expected = ['10.0.0.0/8', '45.1.1.1/32', '203.0.113.4/30', '203.0.113.8/32', 'fd00::/8'];
    expect(await prefixes(readOwn(addresses))).toEqual(expected);
  });

  test.each([
    [{ addresses: ['45.1.1.1', '192.168.1.0/2'] }, 'sources.office.addresses[1]: "192.168.1.0/2" has host bits set'],
    [{ addresses: ['192.0.0.0/2'] }, 'is wider than /16'],
    [{ addresses: ['45.1.0.1-45.2.255.9'] }, 'set sources.office.widestIpv4 to 15'],
    [{ addresses: ['45.1.1.9-45.1.1.1'] }, 'is not a range'],
    [{ addresses: ['::ffff:10.0.0.5'] }, 'holds IPv4 addresses in IPv6 form'],
    [{ addresses: ['::/32'] }, 'holds IPv4 addresses in IPv6 form'],
    [{ addresses: ['office.example'] }, 'is not an address'],
    [{ addresses: [], url: 'https://a.example' }, 'expected addresses or url, not both'],
    [{ url: 'https://a.example', select: 'ips[]' }, 'sources.office.select: expected a JSONPath'],
  ])('%j is refused', async (settings, cause) => {
    await expect(resolve(settings)).rejects.toThrow(cause);
  });
});

import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { cidrsOf } from '../../src/base/ip/prefix.js';
import { CATALOGUE } from '../../src/catalogue/catalogue.js';
import { parseFeed, validateFeed } from '../../src/sources/feed.js';
import { toSource } from '../../src/sources/source.js';
import { feedText } from '../support/feeds.js';

const NOW = '2027-01-01T00:00:00.000Z';
const GOOD = ['66.249.64.0/27', '66.249.100.0/27', '2001:4860:4801:10::/64'];
const file = (prefixes: string[], created = NOW) => feedText(prefixes, created);
const read = (content: string | Buffer) => validateFeed(Buffer.from(content), CATALOGUE.get('common-crawlers'), NOW);
const cloudflare = (ipv4_cidrs, ipv6_cidrs, success = true) =>
  JSON.stringify({ result: { ipv4_cidrs, ipv6_cidrs, etag: 'a1' }, success, errors: [], messages: [] });

test.each([
  ['nothing', '', 'it is empty'],
  [
    'a challenge page',
    '\n<!DOCTYPE html><title>Just a moment\u001b[2J</title>',
    'an HTML page, not JSON, titled "Just a moment\\u001b[2J"',
  ],
  ['a cut-off file', file(GOOD).slice(0, 90), 'not JSON, or is cut off'],
  ['UTF-16', Buffer.from(`\ufeff${file(GOOD)}`, 'utf16le'), 'not UTF-8'],
  [
    'a notice',
    '{"Action needed":"fetch from elsewhere"}',
    'no "prefixes" list; it says {"Action needed":"fetch from elsewhere"}',
  ],
  ['null', 'null', 'no "prefixes" list'],
  ['deep nesting', `${'['.repeat(200_000)}${']'.repeat(200_000)}`, 'no "prefixes" list'],
  ['no prefixes', file([]), '"prefixes" list is empty'],
  [
    'a bare string',
    '{"prefixes":["66.249.64.0/27"]}',
    'entry 1, "66.249.64.0/27", is not one ipv4Prefix or one ipv6Prefix',
  ],
  [
    'both families at once',
    '{"prefixes":[{"ipv4Prefix":"66.249.64.0/27","ipv6Prefix":"2001:4860::/64"}]}',
    'is not one ipv4Prefix',
  ],
  ['the wrong family', '{"prefixes":[{"ipv6Prefix":"66.249.64.0/27"}]}', 'is not IPv6'],
  ['octal', file([...GOOD, '010.0.0.0/24']), 'entry 4, {"ipv4Prefix":"010.0.0.0/24"}, is not a CIDR prefix'],
  ['a command', file(['66.249.64.0/27 }; flush ruleset']), 'is not a CIDR prefix'],
  ['host bits', file(['66.249.64.1/27']), 'has host bits set (its network is 66.249.64.0/27)'],
  ['everything', file(['0.0.0.0/0']), 'is wider than /16'],
  ['a wide IPv6 prefix', file(['2001:4860::/31']), 'is wider than /32'],
  ['a private range', file(['192.168.0.0/24']), 'is not public unicast'],
  [
    'the future',
    file(GOOD, '2027-01-03T00:01:00.000Z'),
    "is in the future: this host's clock says 2027-01-01 00:00 UTC",
  ],
  ['a zero-width space', file(['66.249.64.0/27\u200b']), '{"ipv4Prefix":"66.249.64.0/27<U+200B>"}, is not a CIDR'],
  ['a no-break space', file(['\u00a066.249.64.0/27']), '"<U+00A0>66.249.64.0/27"'],
  ['a tag character', file(['66.249.64.0/27\u{e0001}']), '/27<U+E0001>"'],
  ['a plain list in place of JSON', GOOD.join('\n'), "it is a plain list, and this source publishes JSON in Google's"],
  [
    "Cloudflare's file in place of Google's",
    cloudflare(GOOD.slice(0, 2), GOOD.slice(2)),
    "in Cloudflare's schema, and",
  ],
  ['a time before the year 0', file(GOOD).replace(/\d{4}-[^"]+/, '0000-01-01T00:00+09:00'), 'is not a date'],
  ['30 February', file(GOOD, '2026-02-30T00:00:00.000Z'), 'is not a date'],
])('%s is refused, with the cause', (_, content, cause) => {
  expect(() => read(content)).toThrow(cause);
});

test.each([
  ['a byte order mark', `\ufeff${file(GOOD)}`],
  ['CRLF and indentation', JSON.stringify(JSON.parse(file(GOOD)), null, '\t').replaceAll('\n', '\r\n')],
  ['another order, with repeats', file([...GOOD.toReversed(), ...GOOD])],
  ['IPv6 in capitals and in full', file([GOOD[0], GOOD[1], '2001:4860:4801:0010:0:0:0:0/64'])],
  ['unknown keys', file(GOOD).replaceAll('{"', '{"scope":{"a":1},"')],
  ['no creationTime', feedText(GOOD, null)],
])('a file with %s has the same prefixes and digest', (_, content) => {
  expect(cidrsOf(read(content).prefixes)).toEqual(GOOD);
  expect(read(content).digest).toBe(read(file(GOOD)).digest);
});

test('creationTime is UTC wherever the host is', () => {
  vi.stubEnv('TZ', 'Asia/Seoul');
  expect(read(file(GOOD, '2026-08-21T14:45:42.000Z')).created).toBe('2026-08-21T14:45:42.000Z');
  vi.unstubAllEnvs();
});

test('a mangled file is refused in one printable line, or gives only prefixes that stand in it', () => {
  const original = Buffer.from(file(GOOD));
  const edits = fc.array(
    fc.tuple(fc.nat(original.length - 1), fc.oneof(fc.nat(255), fc.integer({ min: 46, max: 58 }))),
    { minLength: 1, maxLength: 3 },
  );
  fc.assert(
    fc.property(edits, (changes) => {
      const bytes = Buffer.from(original);
      for (const [at, byte] of changes) bytes[at] = byte;
      let found: string[];
      try {
        found = cidrsOf(read(bytes).prefixes);
      } catch (error) {
        expect(error.message).toMatch(/^(it|its|entry) \P{Cc}+$/u);
        return;
      }
      for (const cidr of found.filter((text) => text.includes('.'))) expect(bytes.toString()).toContain(`"${cidr}"`);
    }),
    { seed: 7, numRuns: 5000 },
  );
});

describe("a source of one's own", () => {
  const own = (content) => validateFeed(Buffer.from(content), toSource('partner', {}), NOW);

  test.each([
    ['a final line end', `${GOOD.join('\n')}\n`],
    ['no final line end', GOOD.join('\n')],
    ['a byte order mark and CRLF', `\ufeff${GOOD.join('\r\n')}\r\n`],
    ['IPv6 first', GOOD.toReversed().join('\r')],
    [
      'comments, blanks and repeats',
      `\n# 10.0.0.0/8\n\n${[...GOOD, GOOD[0]].map((cidr) => `\t${cidr}  # x\n`).join('')}`,
    ],
  ])('reads a plain list with %s as it reads JSON, and again once stored', (_, content) => {
    expect(cidrsOf(own(content).prefixes)).toEqual(GOOD);
    expect(parseFeed(Buffer.from(content)).digest).toBe(read(file(GOOD)).digest);
  });

  test('reads an address as a prefix of one', () => {
    const { prefixes } = own('66.249.64.1\n66.249.65.0/24\n2001:4860::1');
    expect(cidrsOf(prefixes)).toEqual(['66.249.64.1/32', '66.249.65.0/24', '2001:4860::1/128']);
  });

  test.each([
    ['only comments', '# moved\n', 'it has only comments'],
    ['a notice', 'Service unavailable', 'it is not JSON'],
    ['a notice after the entries', `${GOOD[0]}\n\nTimeout\n`, 'line 3, "Timeout", is not an address or a CIDR prefix'],
    ['two entries on a line', `${GOOD[0]} ${GOOD[1]}\n`, 'is not a CIDR prefix'],
    ['an invisible character', `\u200b${GOOD[0]}\n`, 'line 1, "<U+200B>66.249.64.0/27", is not a CIDR prefix'],
    ['host bits', '66.249.64.1/27\n', 'has host bits set'],
    ['a wide prefix', '66.0.0.0/8\n', 'is wider than /16'],
    ['a private address', '10.0.0.1\n', 'is not public unicast'],
    ['a prefix cut before its slash', `${GOOD[0]}\n66.249.65.12`, 'line 2, "66.249.65.12", looks cut off'],
  ])('refuses a plain list with %s', (_, content, cause) => {
    expect(() => own(content)).toThrow(cause);
  });

  test('wherever a list of prefixes is cut, it is refused or gives only whole entries', () => {
    const cidrs = [GOOD[0], '66.249.65.128/25', '2001:4860:4801:10::/124', '2001:4860::/64', '66.249.0.0/24'];
    const text = cidrs.join('\n');
    const accepted = Array.from(text.slice(GOOD[0].length - 1), (_, at) => {
      try {
        return [cidrsOf(own(text.slice(0, GOOD[0].length + at)).prefixes)];
      } catch {
        return [];
      }
    }).flat();
    expect(accepted).toHaveLength(cidrs.length * 2 - 1);
    expect(new Set(accepted.flat())).toEqual(new Set(cidrs));
  });

  test('wherever JSON is cut, it is never taken for a plain list', () => {
    const text = JSON.stringify(JSON.parse(file(GOOD)), null, 1);
    for (let end = 1; end < text.length; end++) expect(() => own(text.slice(0, end))).toThrow('is cut off');
  });
});

describe("Cloudflare's file", () => {
  const proxies = (content) => validateFeed(Buffer.from(content), CATALOGUE.get('cloudflare'), NOW);

  test('gives both families, wide as they are', () => {
    const { prefixes } = proxies(cloudflare(['104.16.0.0/13'], ['2a06:98c0::/29']));
    expect(cidrsOf(prefixes)).toEqual(['104.16.0.0/13', '2a06:98c0::/29']);
  });

  test.each([
    [cloudflare(['104.16.0.0/13'], ['2a06:98c0::/29'], false), '"success":false'],
    [cloudflare(['104.16.0.0/13'], []), 'its "ipv6_cidrs" list is empty or missing'],
    [cloudflare(['104.0.0.0/8'], ['2a06:98c0::/29']), 'entry 1, "104.0.0.0/8", is wider than /12'],
  ])('%s is refused', (content, cause) => {
    expect(() => proxies(content)).toThrow(cause);
  });
});

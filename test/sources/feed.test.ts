import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { cidrsOf } from '../../src/ip/prefix.js';
import { CATALOGUE } from '../../src/sources/catalogue.js';
import { validateFeed } from '../../src/sources/feed.js';
import { feedText } from '../support/feeds.js';

const NOW = '2027-01-01T00:00:00.000Z';
const GOOD = ['66.249.64.0/27', '66.249.100.0/27', '2001:4860:4801:10::/64'];
const file = (prefixes: string[], created = NOW) => feedText(prefixes, created);
const read = (content: string | Buffer) => validateFeed(Buffer.from(content), CATALOGUE.get('common-crawlers'), NOW);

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

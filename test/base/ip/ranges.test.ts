import { BlockList, isIP } from 'node:net';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatAddress, IPV6_START, parseAddress, unmapped } from '../../../src/base/ip/address.js';
import { cidrsOf, parsePrefix, parseRange, prefixAround, prefixOf, toPrefixes } from '../../../src/base/ip/prefix.js';
import { isPublic } from '../../../src/base/ip/public.js';
import { covers, intersect, merge, overlaps, sizeOf, subtract } from '../../../src/base/ip/ranges.js';

const seeded = { seed: 20270101, numRuns: 150 };

/** Membership as node:net sees it, from text alone. */
function oracle(cidrs: string[], family) {
  const list = new BlockList();
  for (const [address, length] of cidrs.map((cidr) => cidr.split('/'))) list.addSubnet(address, Number(length), family);
  return (address: string) => list.check(address, family);
}

describe.each([
  ['ipv4', 32, 0n],
  ['ipv4', 32, 0x42f94000n],
  ['ipv4', 32, 0xffffff00n],
  ['ipv6', 128, IPV6_START + (0x20014860n << 96n)],
  ['ipv6', 128, IPV6_START * 2n - 256n],
])('in 256 %s addresses (%i bits) from %s', (family, bits, base) => {
  const prefixes = fc.array(
    fc.tuple(fc.bigInt(0n, 255n), fc.nat(7)).map(([offset, host]) => prefixAround(base + offset, bits - host)),
    { maxLength: 12 },
  );
  const universe = Array.from({ length: 256 }, (_, offset) => formatAddress(base + BigInt(offset)));
  const members = (set) => universe.filter(oracle(cidrsOf(toPrefixes(set)), family));

  test('merge, subtract, intersect and size agree with BlockList', () => {
    fc.assert(
      fc.property(prefixes, prefixes, (a, b) => {
        const [inA, inB] = [oracle(cidrsOf(a), family), oracle(cidrsOf(b), family)];
        const expected = universe.filter(inA);
        expect(members(merge(a))).toEqual(expected);
        expect(sizeOf(merge(a))).toBe(BigInt(expected.length));
        expect(members(subtract(merge(a), merge(b)))).toEqual(expected.filter((address) => !inB(address)));
        expect(members(intersect(merge(a), merge(b)))).toEqual(expected.filter(inB));
        for (const prefix of b) {
          const inside = universe.slice(Number(prefix.first - base), Number(prefix.last - base) + 1);
          expect([covers(merge(a), prefix), overlaps(merge(a), prefix)]).toEqual([inside.every(inA), inside.some(inA)]);
        }
      }),
      { ...seeded, numRuns: 60 },
    );
  });

  test('merged prefixes are in order, and no two could be one', () => {
    fc.assert(
      fc.property(prefixes, (input) => {
        const merged = toPrefixes(merge(input));
        const parents = merged.map(({ first, length }) => prefixAround(first, length - 1).cidr);
        expect(new Set(parents).size).toBe(merged.length);
        expect(merged.every((prefix, index) => index === 0 || merged[index - 1].last < prefix.first)).toBe(true);
        expect(toPrefixes(merge(input.toReversed()))).toEqual(merged);
      }),
      seeded,
    );
  });
});

test('the families never merge, even when each is whole', () => {
  expect(cidrsOf(toPrefixes(merge(['::/0', '0.0.0.0/0'].map(prefixOf))))).toEqual(['0.0.0.0/0', '::/0']);
});

test('every spelling of an IPv6 address is read and written as the URL standard does it', () => {
  const edges = fc.constantFrom('::', '::1', '1::', '::1.2.3.4', '1:0:0:2:0:0:0:3', '1:0:2:3:4:5:6:7');
  fc.assert(
    fc.property(fc.oneof(fc.ipV6(), edges), (text) => {
      expect(`[${formatAddress(parseAddress(text))}]`).toBe(new URL(`http://[${text}]`).hostname);
    }),
    { ...seeded, numRuns: 3000 },
  );
});

test('text is an address exactly when node:net says so', () => {
  const pieces = fc.constantFrom(
    '1',
    '0',
    '00',
    '255',
    '256',
    '00000',
    'ffff',
    'g',
    '.',
    '.',
    ':',
    ':',
    '::',
    '1.2.3.4',
    '1:2:3:',
    ' ',
    '0x1',
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 9 }), (parts) => {
      expect(parseAddress(parts.join('')) !== undefined).toBe(isIP(parts.join('')) !== 0);
    }),
    { ...seeded, numRuns: 30_000 },
  );
});

test.each([
  '010.0.0.0/8',
  '66.249/16',
  '0x42.249.0.0/16',
  '66.249.0.0',
  '66.249.0.0/33',
  '66.249.0.0/016',
  '66.249.0.0/16\n',
  '2001:4860::%eth0/32',
  '2001:4860::/129',
])('%j is not a prefix', (text) => expect(parsePrefix(text)).toBe('is not a CIDR prefix'));

test('only an IPv4-mapped address is unmapped', () => {
  const texts = ['::ffff:66.249.66.1', '::ffff:42f9:4201', '::66.249.66.1', '64:ff9b::42f9:4201'];
  expect(texts.map((text) => formatAddress(unmapped(parseAddress(text))))).toEqual([
    '66.249.66.1',
    '66.249.66.1',
    '::42f9:4201',
    '64:ff9b::42f9:4201',
  ]);
});

test('a range runs upwards, within one family', () => {
  expect(parseRange('1.0.0.1-1.0.0.9')).toEqual({ first: 0x1000001n, last: 0x1000009n });
  expect(['1.0.0.9-1.0.0.1', '1.0.0.1-2001::1', '1.0.0.1-1.0.0.2-1.0.0.3'].map(parseRange)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test.each([
  '10.1.0.0/16',
  '127.0.0.0/24',
  '100.64.0.0/24',
  '169.254.0.0/24',
  '198.51.0.0/16',
  '224.0.0.0/24',
  '240.0.0.0/24',
  'fd00::/64',
  'fe80::/64',
  '2001:db8::/64',
  '::ffff:4200:0/120',
  '4000::/64',
  '2002::/48',
  '2001::/48',
  '3fff::/48',
  '192.88.0.0/16',
])('%s is not public', (cidr) => expect(isPublic(prefixOf(cidr))).toBe(false));

test('IPv6 text is accepted exactly where Node accepts it', () => {
  const piece = fc.constantFrom(
    ':',
    ':',
    ':',
    '::',
    '0',
    'a1',
    'FFFF',
    '1:2:3',
    '12345',
    'g',
    '.',
    '1.2.3.4',
    '1.2.3',
    '01.2.3.4',
  );
  const text = fc.array(piece, { maxLength: 12, size: 'max' }).map((pieces) => pieces.join(''));
  const examples = [
    '',
    '::',
    '1:2:3:4:5:6:7::',
    '::2:3:4:5:6:7:8',
    '1:2:3:4::5:6:7:8',
    '1:2:3:4:5:6:1.2.3.4',
    '1:2:3:4:5:6::1.2.3.4',
  ];
  fc.assert(
    fc.property(text, (candidate) => (parseAddress(candidate) !== undefined) === (isIP(candidate) !== 0)),
    { numRuns: 50_000, examples: examples.map((example) => [example]) },
  );
});

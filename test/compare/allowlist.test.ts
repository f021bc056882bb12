import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllowlist } from '../../src/compare/allowlist.js';
import { formatAddress, IPV6_START } from '../../src/ip/address.js';
import { cidrsOf, prefixAround, toPrefixes } from '../../src/ip/prefix.js';
import { merge } from '../../src/ip/ranges.js';

function read(text: string) {
  const { entries, faults } = parseAllowlist(text);
  return { allowed: cidrsOf(toPrefixes(merge(entries.flatMap(({ ranges }) => ranges)))), faults };
}

const [A, B] = ['66.249.64.0/27', '66.249.66.0/24'];

test.each([
  ['comments', `# Google, not 9.9.9.9\n${A} # since 2026.01.05\n\n; old 8.8.8.8\n${B}\t// was 7.7.7.7`],
  ['a byte order mark and CRLF', `\ufeff${A}\r\n${B}\r\n`],
  ['bare carriage returns', `# 구글\r${A}\r${B}`],
  ['one line', `${A}, ${B};`],
  ['a JSON array', JSON.stringify({ updated: '2026-08-21T14:45:42Z', allow: [A, B] })],
  ['YAML', `allow:\n  - ${A}\n  - "${B}"`],
  ['a numbered list', `1. ${A}\n2) ${B}.`],
  ['netmasks', '66.249.64.0/255.255.255.224\n66.249.66.0 255.255.255.0'],
  ["Cisco's inverted masks", 'permit 66.249.64.0 0.0.0.31\n! 9.9.9.9\npermit 66.249.66.0 0.0.0.255'],
  ['ranges', '66.249.64.0-66.249.64.31\n66.249.66.0 \u2013 66.249.66.255'],
  ['a short range and a wildcard', '66.249.64.0~31\n66.249.66.*'],
  ['text pasted from a document', '６６.２４９.６４.０／２７\u00a0\n\u200b66.249.66.0 / 24'],
  ['Korean words around entries', `구글봇:${A}(신규)\n대역${B}허용`],
  ['labels before entries', `googlebot:${A}\nip4:${B}`],
  ['a mapped prefix', `::FFFF:66.249.64.0/123\n${B}`],
  ['a CSV with a title', `Allowlist v1.2.3,,\n,,\nNo,IP range,Note\n1,${A},"was 9.9.9.9,\nonce"\n,,\n2,"${B}",8.8.8.8`],
  ['semicolons and Korean', `허용 목록;;\n번호;출발지 IP;목적지 IP;등록일\n1;${A};10.0.0.1;2026.1.5\n2;${B};10.0.0.1;`],
  ['columns for the two ends', 'Start IP\tEnd IP\n66.249.64.0\t66.249.64.31\n66.249.66.0\t66.249.66.255'],
  ['the end before the start', 'To,From\n66.249.64.31,66.249.64.0\n66.249.66.255,66.249.66.0'],
  ['columns in camel case', 'StartAddress,EndAddress\n66.249.64.0,66.249.64.31\n66.249.66.0,66.249.66.255'],
  ['a column for the mask', 'Network,Subnet mask\n66.249.64.0,255.255.255.224\n66.249.66.0,24'],
  ['a mask in the next cell, with no header', '66.249.64.0,255.255.255.224\n66.249.66.0;255.255.255.0'],
  ['a header that starts with #', `#,IP,Note\n1,${A},was 9.9.9.9\n2,${B},`],
  ['a Markdown table', `| Range | Note |\n| --- | --- |\n| ${A} | not 9.9.9.9 |\n| ${B} | |`],
  ['nginx', `server { listen 10.0.0.1:80; allow ${A}; # allow 9.9.9.9;\n allow ${B};\n deny all; }`],
  ['nginx with a deny first', `deny 66.249.64.32/27;\nallow 66.249.64.0/26;\nallow ${B};\ndeny 66.249.66.1;`],
  ['Apache', `<RequireAny>\nRequire ip ${A} ${B}\n</RequireAny>`],
])('%s', (_, text) => {
  expect(read(text)).toEqual({ allowed: [A, B], faults: [] });
});

test.each([
  ['66.249.300.0/27', 'is not an address'],
  ['66.249.64', 'is not an address'],
  ['66.249/16', 'is not an address'],
  ['66.249.64.0.1', 'is not an address'],
  ['66.249..64.0', 'is not an address'],
  ['66.249.64.O/27', 'is not an address'],
  ['2001:4860:::1/64', 'is not an address'],
  ['2001:486g::/64', 'is not an address'],
  ['066.249.064.000', 'leading zeros'],
  ['66.249.64.0/33', 'no valid prefix length'],
  ['66.249.64.0/', 'no valid prefix length'],
  ['66.249.64.0/255.0.255.0', 'no valid prefix length'],
  ['66.249.64.9-66.249.64.1', 'ends before it starts'],
  ['66.249.64.9-2001:db8::1', 'does not end in an address'],
  ['66.249.64.9/27', `it was read as ${A}`],
])('%s gets its line number', (text, fault) => {
  for (const file of [`# list\n\n${B}\n${text}\n`, `IP,Note\n${B},"two\nlines"\n${text},x\n`]) {
    expect(read(file).faults).toEqual([{ line: 4, text, fault: expect.stringContaining(fault) }]);
  }
});

test('"allow all" lets in everything', () => {
  expect(read(`allow ${A};\nallow all;`).allowed).toEqual(['0.0.0.0/0', '::/0']);
});

const RUNS = { seed: 5, numRuns: 500 };
const prefix = fc.oneof(
  fc.tuple(fc.bigInt(1n << 24n, (224n << 24n) - 1n), fc.integer({ min: 8, max: 32 })),
  fc.tuple(fc.bigInt(IPV6_START + (1n << 125n), IPV6_START + (2n << 125n) - 1n), fc.integer({ min: 16, max: 128 })),
);
const SPELLINGS = [
  ({ cidr }) => cidr,
  ({ cidr }) => cidr.toUpperCase(),
  ({ first, last }) => `${formatAddress(first)}-${formatAddress(last)}`,
];
const LAYOUTS = [
  (entries) => entries.map((entry) => `${entry} # 메모`).join('\r\n'),
  (entries) => entries.join(', '),
  (entries) => entries.map((entry) => `allow ${entry};`).join('\n'),
  (entries) => entries.map((entry) => `add bots ${entry} timeout 0`).join('\n'),
  (entries) => ['List;', 'IP;Note', ...entries.map((entry) => `"${entry}";9.9.9.9`)].join('\n'),
];

test('any prefixes, in any spelling and layout, are read back exactly', () => {
  const list = fc.array(fc.tuple(prefix, fc.constantFrom(...SPELLINGS)), { minLength: 1 });
  const property = fc.property(list, fc.constantFrom(...LAYOUTS), (items, layout) => {
    const prefixes = items.map(([[address, length]]) => prefixAround(address, length));
    const text = layout(prefixes.map((each, index) => items[index][1](each)));
    expect(read(text)).toEqual({ allowed: cidrsOf(toPrefixes(merge(prefixes))), faults: [] });
  });
  fc.assert(property, RUNS);
});

test('any jumble gives entries and faults on lines that exist, and ranges that stay in one family', () => {
  const unit = fc.constantFrom(
    ...'\n ,;"|\t/-~*.:#0',
    '::',
    '255',
    '1.2.3.4',
    '::ffff:',
    '/96',
    'IP',
    'end',
    'mask',
    'allow ',
  );
  const property = fc.property(fc.string({ unit, maxLength: 40, size: 'max' }), (text) => {
    const { entries, faults } = parseAllowlist(text);
    for (const { line } of [...entries, ...faults]) expect(text.split('\n')[line - 1]).toBeTruthy();
    for (const { first, last } of entries.flatMap(({ ranges }) => ranges)) {
      expect([first <= last, first < IPV6_START]).toEqual([true, last < IPV6_START]);
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 5000 });
});

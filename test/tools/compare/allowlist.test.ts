import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAddress, IPV6_START } from '../../../src/base/ip/address.js';
import { cidrsOf, prefixAround, toPrefixes } from '../../../src/base/ip/prefix.js';
import { merge } from '../../../src/base/ip/ranges.js';
import { parseAllowlist } from '../../../src/tools/compare/allowlist.js';

function read(text: string) {
  const { entries, faults, unjudged } = parseAllowlist(text);
  return { allowed: cidrsOf(toPrefixes(merge(entries.map(({ range }) => range)))), faults: [...faults, ...unjudged] };
}

const [A, B] = ['66.249.64.0/27', '66.249.66.0/24'];

test.each([
  ['comments', `# Google, not 9.9.9.9\n${A} # since 2026.01.05\n\n; old 8.8.8.8\n${B}\t// was 7.7.7.7`],
  ['a byte order mark and CRLF', `\ufeff${A}\r\n${B}\r\n`],
  ['bare carriage returns', `# 구글\r${A}\r${B}`],
  ['one line', `${A}, ${B};`],
  ['a JSON array', JSON.stringify([A, B])],
  ['YAML', `allow:\n  - ${A}\n  - "${B}"`],
  ['a numbered list', `1. ${A}\n2) ${B}.`],
  ['netmasks', '66.249.64.0/255.255.255.224\n66.249.66.0 255.255.255.0'],
  ['inverted masks', '66.249.64.0 0.0.0.31\n66.249.66.0 0.0.0.255'],
  ['names beside entries', `== Crawlers ==\n-----\nGooglebot ${A}\n${B}\tGoogle (since 2026-01-05)`],
  ['a partial address in Apache', `Require ip ${A} 66.249.66`],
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
  ['nginx', `allow ${A}; # allow 9.9.9.9;\n allow ${B};\n deny all;`],
  ['nginx with spaces before its semicolons', `allow ${A} ; allow ${B} ;`],
  ['numbered labels', `Rule #1: ${A}\nRule #2: ${B} # was 9.9.9.9`],
  ['a title', `Googlebot, v1.2. Do not edit\n${A}\n${B}`],
  ['a header of two lines', `"시작\nIP","끝\nIP"\n66.249.64.0,66.249.64.31\n66.249.66.0,66.249.66.255`],
  [
    'lengths with a point, and errors of formulas',
    'No,IP,Length,Cost\n#N/A,66.249.64.0,27.0,\n2,66.249.66.0,24,#DIV/0!',
  ],
  ['two tables', `IP,Owner\n${A},Kim\n\nNo,Start,End\n1,66.249.66.0,66.249.66.255`],
  ['an action column', `IP,Allow/Deny,Note\n${A},allow,do not delete\n${B},허용,`],
  ['Apache', `<RequireAny>\nRequire ip ${A} ${B}\n</RequireAny>`],
])('%s', (_, text) => {
  expect(read(text)).toEqual({ allowed: [A, B], faults: [] });
});

test.each([
  ['66.249.300.0/27', 'is not an address'],
  ['66.249.64', 'is not an address'],
  ['66.249', 'is not an address'],
  ['34.22.85', 'is not an address'],
  ['2001:4860/32', 'is not an address'],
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

const X = '66.249.70.0/24';

test.each([
  ['nginx', `allow ${A};\ndeny ${X};`],
  ['nginx after "deny all"', `allow ${A};\ndeny all;\nallow ${X};`],
  ['Apache 2.4', `Require ip ${A}\nRequire not ip ${X}`],
  ['ipset', `add bots ${A}\nadd bots ${X} nomatch`],
  ['Korean', `${A} 허용\n${X} 차단`],
  ['a CSV with no header', `${A};allow\n${X};deny`],
  ['an action column', `IP,Action\n${A},allow\n${X},deny`],
  ['a yes-or-no column', `IP,Allowed\n${A},Y\n${X},N`],
  ["a column's heading", `Allowed IP,Blocked IP\n${A},${X}`],
  ["a table's title", `IP,Owner\n${A},Kim\n차단 목록,\n${X},Lee`],
])('an address that %s refuses is listed, and not allowed', (_, text) => {
  const line = text.split('\n').findIndex((each) => each.includes(X)) + 1;
  expect(read(text)).toEqual({ allowed: [A], faults: [{ line, text: X, fault: expect.stringContaining('is under') }] });
});

test.each([
  [`geo $bot {\n ${A} 1;\n ${X} 0;\n}`, [X]],
  [`${A}\nsshd: 66.249.`, ['66.249']],
  [`${A}\n66.249.70.0,24`, ['66.249.70.0']],
  [`${A}\n66.249.70.0\t66.249.70.255`, ['66.249.70.0', '66.249.70.255']],
  [`${A}\n66.249.70.0/24-66.249.80.0/24`, ['66.249.70.0/24', '66.249.80.0/24']],
  [`IP,Mask\n${A},27\n66.249.70.0,NaN`, ['66.249.70.0/NaN']],
  [`IP,Owner\n${A},Kim\n#REF!,Lee`, ['#REF!']],
  [`IP,Mask\n${A},27\n66.249.64.0,`, ['66.249.64.0']],
  [`IP,Note\n,${B}\n${A},x`, [B]],
  [`Source IP,Destination IP\nany,${B}\n${A},10.0.0.1`, ['any']],
  [`${A}\n66. 249. 70. 1\n66\u3002249\u300270\u30022`, ['66. 249. 70. 1', '66\u3002249\u300270\u30022']],
  [`IP,Gateway\n${A},10.0.0.1`, ['10.0.0.1']],
  [`IP,Owner\n${A},Kim\n66249700,Lee`, ['66249700']],
])('what is in doubt in %j is listed, and not allowed', (text, listed) => {
  const { allowed, faults } = read(text);
  expect([allowed, faults.map((fault) => fault.text)]).toEqual([[A], listed]);
});

test('an IPv6 prefix in brackets keeps its length', () => {
  expect(read('sshd: [2001:4860::]/32')).toEqual({ allowed: ['2001:4860::/32'], faults: [] });
});

test('an address in a note is not counted, and a warning says so', () => {
  const { entries, warnings } = parseAllowlist(`IP,Note\n${A},was 9.9.9.9`);
  expect([entries.length, warnings]).toEqual([1, ['The addresses in column "Note" are not counted (1 line: 2).']]);
});

test('a quote that is never closed does not hide the rows after it', () => {
  expect(() => read(`IP,Note\n${A},x\n${A},"open\n${B},x`)).toThrow('it is not valid CSV');
});

test('20,000 deny lines are each listed', () => {
  const lines = Array.from({ length: 20_000 }, (_, index) => `deny 9.9.${index >> 7}.${(index & 127) * 2};`);
  const { allowed, faults } = read([...lines, `allow ${A};`].join('\n'));
  expect([allowed, faults.length]).toEqual([[A], 20_000]);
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
    fc.pre(!/(^|[\n,;|\t])\s*"/.test(text));
    const { entries, faults } = parseAllowlist(text);
    for (const { line } of [...entries, ...faults]) expect(text.split('\n')[line - 1]).toBeTruthy();
    for (const { first, last } of entries.map(({ range }) => range)) {
      expect([first <= last, first < IPV6_START]).toEqual([true, last < IPV6_START]);
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 5000 });
});

test('an address outside a comment is never passed over, whatever stands around it', () => {
  const unit = fc.constantFrom(
    ...'\n\n ,{}[]!=:<>-',
    ';\n',
    'deny ',
    'allow ',
    'all',
    'Require ip ',
    'IP',
    '1.5 ',
    '\\',
  );
  const noise = fc.string({ unit, maxLength: 12 });
  const property = fc.property(noise, noise, (before, after) => {
    const { entries, faults } = parseAllowlist(`${before} ${X} ${after}`);
    expect([...entries, ...faults].map(({ text }) => text).join()).toContain('66.249.70.0');
  });
  fc.assert(property, { ...RUNS, numRuns: 3000 });
});

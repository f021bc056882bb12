import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ipsetXml } from '../../../src/kernel/firewalld/permanent.js';
import { parseAllowlist } from '../../../src/tools/compare/allowlist.js';
import { SAMPLE } from '../../support/feeds.js';
import { namespace } from '../../support/host.js';
import { needs } from '../../support/needs.js';
import { quickLaptop } from '../audit/in-process.js';
import { laptop } from '../verify/support.js';

const PUBLISHED = [...SAMPLE['common-crawlers'], ...SAMPLE['special-crawlers']];

test('names what is missing, unpublished, open to customers and invalid', async () => {
  const entries = ['203.0.113.9', '107.178.1.0/26', '142.250.1.0/27', '66.249.300.1', ...PUBLISHED.slice(1)];
  const { stdout, exitCode } = await laptop().pipe(entries.join('\n'), 'compare', '-');
  expect(stdout).toBe(`standard input (162 entries) does not match google_crawlers.

Missing: published, but not allowed (1)
  66.249.0.0/27

Allowed, but not published in google_crawlers (3)
  line 1: 203.0.113.9
  line 2: 107.178.1.0/26, namely 107.178.1.32/27
  line 3: 142.250.1.0/27; see user-triggered-fetchers-google

Allowed, and controlled by customers: anyone can send requests from there (1)
  line 2: 107.178.1.0/26, namely 107.178.1.0/27

Not understood (1)
  line 4: "66.249.300.1" is not an address`);
  expect(exitCode).toBe(4);
});

test('the same addresses match however they are split, and --list names another list', async () => {
  const gate = quickLaptop();
  const file = gate.save('허용 목록.txt', ['66.249.0.0/28', '66.249.0.8-66.249.0.31', ...PUBLISHED.slice(1)]);
  expect(await gate.json('compare', file)).toMatchObject({ exitCode: 0, data: { matches: true, missing: [] } });
  const other = await gate.json('compare', '--list', 'google_customer_fetchers', file);
  expect(other.data.missing).toEqual(SAMPLE['user-triggered-fetchers']);
  expect(await gate.run('compare', '--list', 'google', file)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('google_crawlers'),
  });
});

test.each([
  ['no address', '# empty\n', 'it holds no address'],
  [
    'UTF-16',
    Buffer.from(`\ufeff${PUBLISHED[0]}`, 'utf16le'),
    'it is not UTF-8 text; name its encoding with --encoding',
  ],
  ['the old Excel format', Buffer.from('d0cf11e0a1b11ae1', 'hex'), 'save it as a plain .xlsx or CSV'],
  ['over 16 MiB', '\n'.repeat(17 << 20), 'the limit is 16 MiB'],
  ['too many addresses', '1.1.1.1 ::1\n'.repeat(250_001), 'the limit is 500,000 addresses'],
  ['too many lines', '\n'.repeat(500_001), 'the limit is 500,000 lines'],
  ['a line over 1 MiB', 'a'.repeat(2 << 20), 'line 1 is over 1 MiB'],
])('a file with %s is refused', async (_, content, cause) => {
  const gate = quickLaptop();
  const { stdout, stderr, exitCode } = await gate.run('compare', gate.save('list.txt', content));
  expect([exitCode, stdout, stderr]).toEqual([1, '', expect.stringContaining(cause)]);
});

test('CSV from Korean Excel is refused by name, and with --encoding gives the result of UTF-8', async () => {
  const gate = quickLaptop();
  const rows = '\r\n66.249.0.0,66.249.0.31,\r\n107.178.1.0,107.178.1.31,';
  // The last two bytes are a syllable that Windows has and EUC-KR lacks.
  const korean = Buffer.concat([
    Buffer.from('bdc3c0db2cb3a12cbaf1b0ed', 'hex'),
    Buffer.from(rows),
    Buffer.from('b041', 'hex'),
  ]);
  const clean = await gate.json('compare', gate.save('utf8.csv', `시작,끝,비고${rows}`));
  expect(clean.data).toMatchObject({ entries: 2, invalid: [], customer: [{ line: 3, prefixes: ['107.178.1.0/27'] }] });
  const file = gate.save('excel.csv', korean);
  expect(await gate.run('compare', file)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('euc-kr') });
  expect((await gate.json('compare', '--encoding', 'cp949', file)).data).toEqual(clean.data);
  expect((await gate.run('compare', '--encoding', 'korean-ish', file)).exitCode).toBe(2);
});

test.each([
  ...' 1:",;{[<*',
  '1.',
  'a:',
  '1\\.',
  '.*',
  '1.1.1.1 ',
  'allow ',
  'Allow from ',
  'comment "',
  '<!--',
  ' /* ',
  '{}',
  'negat',
  '-',
  'any ',
  '$a drop ',
  '{ a;}',
])('a line of %j, over and over, is read without a stall', (piece) => {
  const { entries } = parseAllowlist(`${PUBLISHED[0]},\n1.1.1.1${piece.repeat(300_000 / piece.length)}x`);
  expect(entries[0].text).toBe(PUBLISHED[0]);
});

test('a firewall does not match, since its rules are not judged, but its addresses can', async () => {
  const gate = quickLaptop();
  const objects = PUBLISHED.map((cidr, index) => `  edit "net-9.9.${index}.0-24"\n    set subnet ${cidr}\n  next`);
  const file = gate.save('firewall.conf', ['config firewall address', ...objects, 'end']);
  const { data, stderr, exitCode } = await gate.json('compare', file);
  expect(data).toMatchObject({ matches: false, judged: false, missing: [], extra: [] });
  expect([exitCode, data.invalid[0].line, stderr]).toEqual([4, 1, expect.stringContaining('--addresses-only')]);
  expect(await gate.run('compare', '--addresses-only', file)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/ matches google_crawlers\.\nIts rules were not judged/),
  });
});

test("crawlgate's own exports are read exactly", async () => {
  const types = [
    'nginx',
    'apache',
    'text',
    'terraform',
    'aws-wafv2',
    'cloudflare',
    'cloud-armor',
    'azure-app-gateway',
    'azure-front-door',
    'ncloud-acg',
    'json',
    'mirror',
  ];
  const gate = laptop({
    exporters: [...types.map((type) => ({ type })), ...['nftables', 'ipset'].map((type) => ({ type, apply: false }))],
  });
  expect(await gate.run('sync')).toMatchObject({ exitCode: 0 });
  const files = Object.keys(gate.exported()).map((path) => [path, gate.out(path)]);
  const firewalld = ipsetXml({ name: 'bots_v4', family: 'ipv4', prefixes: [PUBLISHED[0]] } as never);
  const lists = [...files, ['firewalld', firewalld]].filter(([, text]) => /\d(?:\/|%2F)\d\d/.test(text));
  expect(new Set(lists.map(([path]) => path.split('/')[0])).size).toBe(types.length + 3);
  for (const [path, text] of lists) {
    const { entries, faults, unjudged } = parseAllowlist(text);
    expect([entries.length, faults, unjudged], path).toEqual([text.match(/[\d:](?:\/|%2F)\d\d/g).length, [], []]);
  }
});

test('ranges that cannot be read are a failure, not a list of extras', async () => {
  const gate = quickLaptop();
  rmSync(join(gate.feeds, 'special-crawlers.json'));
  const { stdout, stderr, exitCode } = await gate.run('compare', gate.save('list.txt', PUBLISHED));
  expect([exitCode, stdout, stderr]).toEqual([1, '', expect.stringContaining('special-crawlers: ')]);
});

describe("a kernel's own listing", () => {
  needs('namespace', 'nft', 'ipset');
  const [v4, v6] = ['.', ':'].map((mark) => PUBLISHED.filter((prefix) => prefix.includes(mark)));

  async function expectListings(script: string[], listings: string[], expected) {
    const host = await namespace();
    await host.sh(script.join('\n'));
    for (const listing of listings) {
      const { stdout } = await quickLaptop().pipe(await host.sh(listing), 'compare', '--json', '-');
      const { missing, extra, invalid } = JSON.parse(stdout);
      expect([missing, extra.flatMap(({ prefixes }) => prefixes), invalid.map(({ text }) => text)], listing).toEqual([
        expected.missing,
        ['203.0.113.9/32'],
        expected.invalid,
      ]);
    }
  }

  test('from ipset, with comments, timeouts and nomatch', async () => {
    await expectListings(
      [
        'ipset create bots4 hash:net comment counters timeout 600',
        'ipset create bots6 hash:net family inet6',
        ...v4.map((prefix) => `ipset add bots4 ${prefix}`),
        ...v6.map((prefix) => `ipset add bots6 ${prefix}`),
        'ipset add bots4 66.249.0.0 nomatch',
        'ipset add bots4 203.0.113.9 comment "#7, was 9.9.9.9"',
      ],
      ['ipset save', 'ipset list'],
      { missing: [], invalid: ['66.249.0.0'] },
    );
  });

  test('from nft, with ranges, comments and counters', async () => {
    const elements = ['66.249.0.1-66.249.0.31', '203.0.113.9 comment "#7, was 9.9.9.9"', ...v4.slice(1)];
    await expectListings(
      [
        'nft add table inet filter',
        `nft 'add set inet filter bots4 { type ipv4_addr; flags interval; counter; elements = { ${elements} } }'`,
        `nft 'add set inet filter bots6 { type ipv6_addr; flags interval; elements = { ${v6} } }'`,
      ],
      ['nft list set inet filter bots4; nft list set inet filter bots6', 'nft -a list table inet filter'],
      { missing: ['66.249.0.0/32'], invalid: [] },
    );
  });
});

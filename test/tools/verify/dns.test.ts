import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { local } from '../../support/host.js';
import { combined, YETI } from '../../support/logs.js';
import { CLI } from '../../support/machine.js';
import { needs } from '../../support/needs.js';
import { nameServer } from './name-server.js';
import { both, CRAWLER, KNOWN_CRAWLER, laptop, ptr, reverse, STRANGER, silence, withDns } from './support.js';

needs('namespace', 'dnsmasq', 'script');

const name = (host: number) => `crawl-192-0-2-${host}.googlebot.com`;

/** What it is, the address, its records, and the verdict, reason and source. None is in the ranges. */
const CASES: [string, string, string[], string][] = [
  ['a true crawler', '192.0.2.1', [both(name(1), '192.0.2.1')], 'genuine confirmed common-crawlers'],
  ['a forged PTR', '192.0.2.2', [ptr('192.0.2.2', name(2))], 'fake unconfirmed'],
  ["a PTR that borrows a true crawler's name", '192.0.2.3', [ptr('192.0.2.3', name(1))], 'fake unconfirmed'],
  ['a look-alike domain', '192.0.2.4', [both('crawl-4.notgooglebot.com', '192.0.2.4')], 'fake unconfirmed'],
  ['the domain as a subdomain', '192.0.2.5', [both(`${name(5)}.evil.test`, '192.0.2.5')], 'fake unconfirmed'],
  ['a rented VM', '192.0.2.6', [both('6.2.0.192.bc.googleusercontent.com', '192.0.2.6')], 'fake unconfirmed'],
  ['another Google host', '192.0.2.7', [both('mail-7.google.com', '192.0.2.7')], 'fake unconfirmed'],
  [
    'several PTRs, of which one holds',
    '192.0.2.8',
    [...['a.test', name(80), name(8), name(81)].map((each) => ptr('192.0.2.8', each)), both(name(8), '192.0.2.8')],
    'genuine confirmed common-crawlers',
  ],
  [
    'several forward answers',
    '192.0.2.9',
    ['192.0.2.90', '192.0.2.9', '192.0.2.91'].map((address) => both(name(9), address)),
    'genuine confirmed common-crawlers',
  ],
  [
    'IPv6',
    '2001:db8::a',
    [both('crawl-2001-db8--a.googlebot.com', '2001:db8::a')],
    'genuine confirmed common-crawlers',
  ],
  ['IPv6 with no name', '2001:db8::b', [], 'fake unconfirmed'],
  ['IPv4 mapped into IPv6', '::ffff:192.0.2.1', [], 'genuine confirmed common-crawlers'],
  ['a missing name', '192.0.2.10', [], 'fake unconfirmed'],
  ['a reverse timeout', '192.0.2.11', [silence(reverse('192.0.2.11'))], 'unknown dns-failed'],
  ['a forward timeout', '192.0.2.12', [ptr('192.0.2.12', name(12)), silence(name(12))], 'unknown dns-failed'],
  [
    'a special crawler',
    '192.0.2.13',
    [both('rate-limited-proxy-192-0-2-13.google.com', '192.0.2.13')],
    'genuine confirmed special-crawlers',
  ],
  [
    'App Engine',
    '192.0.2.14',
    [both('14.2.0.192.gae.googleusercontent.com', '192.0.2.14')],
    'customer confirmed user-triggered-fetchers',
  ],
  ['Yeti', '192.0.2.15', [both('crawl.192-0-2-15.web.naver.com', '192.0.2.15')], 'genuine confirmed naverbot'],
  ['Bingbot', '192.0.2.17', [both('msnbot-192-0-2-17.search.msn.com', '192.0.2.17')], 'genuine confirmed bingbot'],
  ['a look-alike of Naver', '192.0.2.16', [both('crawl.notnaver.com', '192.0.2.16')], 'fake unconfirmed'],
];

test('each kind of DNS answer gets its verdict', async () => {
  const gate = await withDns(CASES.flatMap(([, , records]) => records));
  const { data, exitCode } = await gate.json('verify', ...gate.resolver, ...CASES.map(([, address]) => address));
  const found = data.results.map(({ verdict, reason, source }) => `${verdict} ${reason} ${source ?? ''}`.trim());
  expect(CASES.map(([what], index) => [what, found[index]])).toEqual(CASES.map(([what, , , wanted]) => [what, wanted]));
  expect(data.results.find(({ address }) => address === '192.0.2.11').dns[0].error).toBe('timed out');
  expect(exitCode).toBe(1);
  expect(gate.queries()).not.toContain(`${name(5)}.evil.test`);
});

test("DNS cannot call Google's agent fake while its ranges, which have no mask, are off", async () => {
  const gate = await withDns([KNOWN_CRAWLER], { sources: { 'user-triggered-agents': { enabled: false } } });
  const verdict = async (agent: string) =>
    (await gate.json('verify', ...gate.resolver, '--agent', agent, '74.125.1.1')).data.results[0].verdict;
  expect([await verdict('Google-Agent'), await verdict('Googlebot')]).toEqual(['unknown', 'fake']);
});

test('a listed address needs no DNS, and --dns shows the steps without overruling the ranges', async () => {
  const gate = await withDns([both('crawl-66-249-1-1.googlebot.com', CRAWLER)]);
  expect((await gate.run('verify', ...gate.resolver, CRAWLER)).exitCode).toBe(0);
  await gate.run('verify', ...gate.resolver, '--no-dns', STRANGER);
  expect(gate.queries()).toEqual([]);
  const { stdout } = await gate.run('verify', ...gate.resolver, '--dns', CRAWLER, '66.249.1.2');
  expect(stdout.split('\n')).toEqual([
    '66.249.1.1       genuine   common-crawlers 66.249.1.0/27: Google common crawler, obeys robots.txt',
    '  PTR  1.1.249.66.in-addr.arpa -> crawl-66-249-1-1.googlebot.com',
    '  A    crawl-66-249-1-1.googlebot.com -> 66.249.1.1',
    '66.249.1.2       genuine   common-crawlers 66.249.1.0/27: Google common crawler, obeys robots.txt',
    '  PTR  2.1.249.66.in-addr.arpa -> no record',
  ]);
});

test('an audit asks once an address, and blocks neither a confirmed crawler nor one that timed out', async () => {
  const gate = await withDns(CASES.flatMap(([, , records]) => records));
  const strangers = Array.from({ length: 200 }, (_, index) => `198.51.100.${index}`);
  const visits = [
    ...['192.0.2.1', '::ffff:192.0.2.1', '192.0.2.11', CRAWLER, ...strangers].map((client) => ({ client })),
    { client: '192.0.2.15', agent: YETI },
    { client: '192.0.2.2', agent: YETI },
  ];
  const log = gate.save('access.log', [...visits, ...visits, ...visits].map(combined));
  const { stdout, stderr, exitCode } = await gate.run('audit', ...gate.resolver, '--fakes', log);
  expect(stdout.split('\n')).toEqual(['192.0.2.2', ...strangers]);
  expect(stderr).toContain('3 requests unknown: DNS gave no answer');
  expect(exitCode).toBe(0);
  const asked = gate.queries().filter((query) => query !== reverse('192.0.2.11'));
  expect(asked.filter((query) => query.endsWith('.arpa')).sort()).toEqual(
    ['192.0.2.1', '192.0.2.2', '192.0.2.15', ...strangers].map(reverse).sort(),
  );
});

test("one operator's name does not vouch for a claim to be another's crawler", async () => {
  const gate = await withDns([both('crawl.web.naver.com', STRANGER)]);
  const { data } = await gate.json('verify', ...gate.resolver, '--agent', 'Googlebot', STRANGER);
  expect(data.results[0].verdict).toBe('fake');
});

test('a resolver that answers once and dies is given up on, makes no fake, and a terminal shows the progress', async () => {
  const server = Object.assign(await nameServer(), { repliesLeft: 1 });
  const gate = laptop();
  const addresses = Array.from({ length: 10_000 }, (_, index) => `45.0.${index >> 8}.${index & 255}`);
  const verify = `'${process.execPath}' '${CLI}' verify --config config.yaml --resolver ${server.address} --agent Yeti`;
  gate.save('in.txt', addresses);
  const { stdout, exitCode } = await local.exec(['script', '-qec', `${verify} < in.txt > out.txt`, '/dev/null'], {
    cwd: gate.dir,
  });
  expect(readFileSync(join(gate.dir, 'out.txt'), 'utf8').match(/^\S+ +unknown /gm)).toHaveLength(10_000);
  expect(exitCode).toBe(1);
  // Three rounds of 50 addresses, each asked twice, take 12 seconds.
  expect(server.queries).toBeLessThanOrEqual(450);
  expect(stdout).toMatch(/Asking DNS: 1 of \d,\d{3}/);
  expect(stdout.endsWith('\r\x1b[K')).toBe(true);
});

test('"no such name" proves nothing from a resolver that denies a known crawler too', async () => {
  const [open, closed] = [await withDns([KNOWN_CRAWLER]), await withDns([])];
  const resultOf = async (gate, agent) =>
    (await gate.json('verify', ...gate.resolver, '--agent', agent, STRANGER)).data.results[0];
  expect(await resultOf(open, YETI)).toMatchObject({ verdict: 'fake', reason: 'unconfirmed' });
  expect(await resultOf(closed, YETI)).toMatchObject({ verdict: 'unknown', reason: 'source-off' });
  expect(await resultOf(closed, 'Googlebot')).toMatchObject({ verdict: 'fake', reason: 'unlisted' });
});

test('a resolver that is not there gives unknown, with the cause', async () => {
  const gate = await withDns([]);
  const { stdout, exitCode } = await gate.run('verify', '--resolver', '127.0.0.1:5354', STRANGER);
  expect(stdout).toMatch(/unknown .*\n.*the resolver cannot be reached/);
  expect(exitCode).toBe(1);
});

test.each(['dns.test', '127.0.0.1:99999', '127.0.0.1:0', '127.1', ''])('--resolver %j is bad usage', async (text) => {
  const { stderr, exitCode } = await (await withDns([])).run('verify', '--resolver', text, STRANGER);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('--resolver: expected an address')]);
});

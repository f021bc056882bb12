import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SAMPLE } from '../../support/feeds.js';
import { fingerprint } from '../../support/gateway.js';
import { combined } from '../../support/logs.js';
import { CRAWLER, CUSTOMER, FETCHER, laptop, STRANGER } from './support.js';

const VERIFY = ['verify', '--no-dns'];
const verdicts = ({ results }) => results.map(({ address, verdict, source }) => `${address} ${verdict} ${source}`);

test('each source gives its verdict, to the last address of a prefix and no further', async () => {
  const addresses = ['66.249.1.31', '66.249.1.32', '108.177.1.0', CUSTOMER, FETCHER, '2001:4860:4801:2::1', '10.1.1.1'];
  const gate = laptop();
  await gate.run('sync');
  const { data, exitCode } = await gate.json(...VERIFY, ...addresses);
  expect(verdicts(data)).toEqual([
    '66.249.1.31 genuine common-crawlers',
    '66.249.1.32 fake null',
    '108.177.1.0 genuine special-crawlers',
    '107.178.1.1 customer user-triggered-fetchers',
    '142.250.1.1 genuine user-triggered-fetchers-google',
    '2001:4860:4801:2::1 genuine common-crawlers',
    '10.1.1.1 unknown null',
  ]);
  expect(data.results[2]).toMatchObject({
    prefix: '108.177.1.0/27',
    class: 'special-case crawler',
    robots: 'own-group',
  });
  expect(exitCode).toBe(4);
});

test("a user's fetch that calls itself Googlebot is a customer", async () => {
  const { data, exitCode } = await laptop().json(...VERIFY, '--agent', 'googlebot', FETCHER);
  expect([data.results[0].verdict, exitCode]).toEqual(['customer', 0]);
});

test('a mapped address, a port, brackets and capitals change nothing', async () => {
  const spellings = ['::ffff:66.249.1.1', '::FFFF:42f9:101', '66.249.1.1:443', '[::ffff:66.249.1.1]:443'];
  const { data } = await laptop().json(...VERIFY, ...spellings);
  expect(verdicts(data)).toEqual(spellings.map(() => '66.249.1.1 genuine common-crawlers'));
});

test.each([
  ['a byte order mark and CRLF', `\ufeff${CRAWLER}\r\n${STRANGER}\r\n`],
  ['bare carriage returns', `# from the log\r${CRAWLER}\r${STRANGER}\r`],
  ['blank rows, comments and no last line feed', `# 크롤러\n\n ${CRAWLER}\t# real\n\n${STRANGER}`],
  ['the counts of uniq -c', `    120 ${CRAWLER}\n      7 ${STRANGER}\n`],
  ['quotes and separators', `"${CRAWLER}";"${STRANGER}",\n`],
])('standard input may have %s', async (_, input) => {
  const { stdout, stderr } = await laptop().pipe(input, ...VERIFY, '--json');
  expect(verdicts(JSON.parse(stdout))).toEqual([`${CRAWLER} genuine common-crawlers`, `${STRANGER} fake null`]);
  expect(stderr).toBe('');
});

test('a long list keeps its order, and stays valid JSON', async () => {
  const gate = laptop();
  const addresses = Array.from({ length: 30_000 }, (_, index) => `66.249.${index >> 8}.${index & 255}`);
  const { results } = JSON.parse((await gate.pipe(addresses.join('\r\n'), ...VERIFY, '--json')).stdout);
  expect(results.map(({ address }) => address)).toEqual(addresses);
  expect(results.filter(({ verdict }) => verdict === 'genuine')).toHaveLength(40 * 32);
});

test('no address at all is no success', async () => {
  const { stdout, stderr, exitCode } = await laptop().pipe('\n', ...VERIFY, '--json');
  expect([exitCode, JSON.parse(stdout), stderr]).toEqual([2, { results: [] }, expect.stringContaining('no address')]);
});

test('a bad line is named, harmlessly, and the rest are judged', async () => {
  const { stdout, stderr, exitCode } = await laptop().pipe(`66.249.1\n${CRAWLER}\n\x1b[2J\n`, ...VERIFY);
  expect(stdout).toMatch(/^66\.249\.1\.1 +genuine/);
  expect(stderr.split('\n')).toEqual([
    'crawlgate: line 1: "66.249.1" is not an IP address',
    'crawlgate: line 3: "\\u001b[2J" is not an IP address',
  ]);
  expect(exitCode).toBe(2);
});

test.each([
  [['066.249.1.1'], 'is not an IP address'],
  [['66.249.1.0/27'], 'use crawlgate compare'],
  [['--at', '01/02/2027', CRAWLER], 'is not a date'],
  [['--at', '2027-02-30', CRAWLER], 'is not a date'],
  [['--agent', 'curl/8', CRAWLER], 'claims no crawler'],
])('%j is bad usage', async (args, message) => {
  const { stdout, stderr, exitCode } = await laptop().run(...VERIFY, ...args);
  expect([exitCode, stdout, stderr]).toEqual([2, '', expect.stringContaining(message)]);
});

test("with goog on, another Google address is a fake on Google's network; with naverbot on, Yeti needs no DNS", async () => {
  const gate = laptop({ sources: { goog: {}, naverbot: {} } });
  gate.publish({ goog: ['66.249.0.0/16'], naverbot: ['125.209.235.0/24'] });
  await gate.run('sync');
  const { data } = await gate.json(...VERIFY, '66.249.200.1', CRAWLER, '125.209.235.169');
  expect(data.results).toMatchObject([
    { verdict: 'fake', source: null, network: 'Google' },
    { verdict: 'genuine', source: 'common-crawlers' },
    { verdict: 'genuine', source: 'naverbot' },
  ]);
});

test('a claim to an operator whose source is off is unknown, with the line that turns it on', async () => {
  const gate = laptop();
  const { stdout, exitCode } = await gate.run(...VERIFY, '--agent', 'GPTBot/1.2', STRANGER);
  expect([exitCode, stdout]).toEqual([1, expect.stringMatching(/unknown .* is off.* sources: \{gptbot: \{\}\}$/)]);

  gate.configure(parse(stdout.slice(stdout.indexOf('sources:'))));
  gate.publish({ gptbot: ['20.171.206.0/24'] });
  const { data } = await gate.json(...VERIFY, '--agent', 'GPTBot/1.2', STRANGER, '20.171.206.1');
  expect(verdicts(data)).toEqual([`${STRANGER} fake null`, '20.171.206.1 genuine gptbot']);
});

test('with no claim, a fake names the operators whose ranges were checked', async () => {
  const gate = laptop({ sources: { naverbot: {} } });
  gate.publish({ naverbot: ['125.209.235.0/24'] });
  expect((await gate.run(...VERIFY, STRANGER)).stdout).toMatch(/ fake .* \(checked: Google, Naver\)$/);
});

test("with no claim, an address in a search engine's network is unknown while its source is off", async () => {
  const { data, exitCode } = await laptop().json(...VERIFY, '157.55.39.1', '125.209.235.169', STRANGER);
  expect(data.results.map(({ reason, sourcesOff }) => [reason, sourcesOff])).toEqual([
    ['source-off', ['bingbot']],
    ['source-off', ['naverbot']],
    ['unlisted', undefined],
  ]);
  expect(exitCode).toBe(1);
  const claimed = await laptop().json(...VERIFY, '--agent', 'Googlebot/2.1', '157.55.39.1');
  expect(claimed.data.results[0].verdict).toBe('fake');
});

test("the sources of trusted proxies are no crawler's", async () => {
  const cdn = { url: 'https://cdn.example/ranges.json' };
  const gate = laptop({ sources: { cdn }, trustedProxies: ['cloudflare', 'cdn'] });
  gate.publish({ cloudflare: ['104.16.0.0/13'], cdn: ['45.1.1.0/24'] });
  const { data } = await gate.json(...VERIFY, '104.16.0.1', '45.1.1.1');
  expect(data.results).toEqual(
    ['104.16.0.1', '45.1.1.1'].map((address) => ({ address, verdict: 'unknown', source: null, reason: 'proxy' })),
  );
});

test('with no snapshot, all three commands read the feeds and write nothing', async () => {
  const gate = laptop();
  const log = gate.save('access.log', [combined({ client: CRAWLER })]);
  const list = gate.save('list.txt', [...SAMPLE['common-crawlers'], ...SAMPLE['special-crawlers']]);
  const before = fingerprint(gate.dir);
  for (const args of [
    [...VERIFY, CRAWLER],
    ['audit', '--no-dns', log],
    ['compare', list],
  ]) {
    expect((await gate.run(...args)).exitCode).toBe(0);
  }
  expect(fingerprint(gate.dir)).toEqual(before);
});

test('a source that cannot be read is a failure, and makes no fake; a snapshot needs no feed', async () => {
  const [fresh, synced] = [laptop(), laptop()];
  await synced.run('sync');
  for (const { feeds } of [fresh, synced]) rmSync(join(feeds, 'special-crawlers.json'));
  const { data, stderr, exitCode } = await fresh.json(...VERIFY, CRAWLER, STRANGER);
  expect(data.results.map(({ reason }) => reason)).toEqual(['listed', 'ranges-missing']);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('special-crawlers: ')]);
  expect((await synced.run(...VERIFY, '108.177.1.1')).exitCode).toBe(0);
});

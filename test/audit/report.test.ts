import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { caddyJson, combined, FIREFOX, GOOGLEBOT, nginxJson, YETI } from '../support/logs.js';
import { CRAWLER, CUSTOMER, FETCHER, laptop, STRANGER } from '../verify/support.js';
import { audited } from './support.js';

const time = Date.now();
const VISITS = [
  ...[200, 403, 403, 404, 429, 503].map((status) => ({ client: CRAWLER, status, path: '/news?id=1', time })),
  { client: CUSTOMER, status: 403 },
  { client: FETCHER },
  { client: FETCHER, agent: 'FeedFetcher-Google' },
  { client: '45.0.0.1', status: 403 },
  ...['/a', '/login', '/login'].map((path) => ({ client: STRANGER, path })),
  { client: '125.209.235.169', agent: YETI },
  { client: '45.0.0.2', agent: FIREFOX, referrer: GOOGLEBOT, path: '/Googlebot' },
  { client: '45.0.0.3', agent: 'TelegramBot (like Googlebot)' },
];

test.each([combined, nginxJson, caddyJson])('totals, refusals and fakes from %o', async (format) => {
  const { data, exitCode } = await audited(VISITS.map(format));
  expect(exitCode).toBe(0);
  expect(data).toMatchObject({ lines: 16, unparsed: 0, requests: { genuine: 7, customer: 2, fake: 4, unknown: 1 } });
  expect(data.crawlers).toEqual([
    { crawler: 'Googlebot', genuine: 6, customer: 2, fake: 4, unknown: 0 },
    { crawler: 'FeedFetcher-Google', genuine: 1, customer: 0, fake: 0, unknown: 0 },
    { crawler: 'Yeti', genuine: 0, customer: 0, fake: 0, unknown: 1 },
  ]);
  expect(data.refused).toMatchObject([
    { status: 403, requests: 2, addresses: [CRAWLER], paths: ['/news'] },
    { status: 429, requests: 1 },
    { status: 503, requests: 1 },
  ]);
  expect(Math.abs(Date.parse(data.refused[0].last) - time)).toBeLessThan(1000);
  expect(data.clients[1]).toMatchObject({ address: STRANGER, agents: [GOOGLEBOT], paths: ['/login', '/a'] });
});

test('the text names the refused and the fakes, and --fakes gives the fakes alone, busiest first', async () => {
  const [gate, log] = [laptop(), VISITS.map(combined).join('\n')];
  const { stdout } = await gate.pipe(log, 'audit', '--no-dns');
  expect(stdout).toContain('Genuine crawlers were refused 4 times');
  expect(stdout).toContain('Googlebot got 403 2 times');
  expect(stdout).toMatch(/203\.0\.113\.9 {2}3 requests.*\n +agent {2}Mozilla.*Googlebot.*\n +paths {2}\/login {2}\/a/);
  expect((await gate.pipe(log, 'audit', '--no-dns', '--fakes')).stdout).toBe(`${STRANGER}\n45.0.0.1`);
});

test("one operator's crawler that claims to be another's stays off the blocklist", async () => {
  const gate = laptop({ sources: { naverbot: {} } });
  gate.publish({ naverbot: ['125.209.235.0/24'] });
  const { stdout, stderr } = await gate.pipe(
    combined({ client: CRAWLER, agent: YETI }),
    'audit',
    '--no-dns',
    '--fakes',
  );
  expect([stdout, stderr]).toEqual(['', expect.stringContaining(`a crawler uses them today: ${CRAWLER}`)]);
});

test.each([
  [
    'the hop next to the proxy, not the forged one before it',
    '10.0.0.7',
    `${CRAWLER}, ${STRANGER}`,
    `${STRANGER} fake`,
  ],
  ['the client behind two proxies', '10.0.0.7', `${STRANGER}, ${CRAWLER}:443, 10.0.0.8`, `${CRAWLER} genuine`],
  ['a peer that is no proxy', STRANGER, CRAWLER, `${STRANGER} fake`],
  ['a public proxy that names no client', '198.51.100.7', '-', '198.51.100.7 unknown'],
  ['nobody beyond a hop that is no address', '10.0.0.7', `${CRAWLER}, unknown`, '10.0.0.7 unknown'],
  ['the last of very many hops', '10.0.0.7', `${`${CRAWLER}, `.repeat(900)}${STRANGER}`, `${STRANGER} fake`],
])('--trust-proxy judges %s', async (_, client, forwarded, wanted) => {
  const lines = [combined, nginxJson, caddyJson].map((format) => format({ client, forwarded }));
  const { clients } = await audited(lines, '--trust-proxy', '10.0.0.0/8', '--trust-proxy', '198.51.100.7');
  expect(clients).toEqual([`${wanted} 3`]);
});

test.each(['10.0.0.7', '198.51.100.7'])('a log whose clients are all the balancer %s gets the hint', async (client) => {
  const browsers = Array.from({ length: 30 }, (_, index) => ({ client, agent: FIREFOX, forwarded: `45.0.0.${index}` }));
  const { clients, stderr } = await audited([{ client, forwarded: CRAWLER }, ...browsers].map(combined));
  expect([clients, stderr]).toEqual([[`${client} unknown 1`], expect.stringContaining('--trust-proxy')]);
});

test('a fake cannot pass for a proxy by sending X-Forwarded-For', async () => {
  const visits = Array.from({ length: 30 }, (_, index) => ({ client: STRANGER, forwarded: `66.249.1.${index}` }));
  expect((await audited(visits.map(combined))).clients).toEqual([`${STRANGER} fake 30`]);
});

test.each([
  ['en', 'Fake crawlers sent 5 requests from 2 addresses.'],
  ['ko', '주소 2개에서 크롤러 사칭 요청 5건이 들어왔습니다.'],
])('the page in %s has findings, chart and digests, and log text stays text', async (language, finding) => {
  const gate = laptop();
  const hostile = "<script>alert(1)</script><img src=x onerror='alert(1)'>\x1b[2J\u202e";
  const lines = [...VISITS, { client: STRANGER, agent: `Googlebot ${hostile}`, path: '/<i>' }].map(combined);
  const [log, file] = [gate.save('<b>.log', [...lines, `Googlebot ${hostile}`]), join(gate.dir, 'report.html')];
  const { stdout } = await gate.run('audit', '--no-dns', '--html', file, '--lang', language, log);
  const page = readFileSync(file, 'utf8');
  expect(page).toContain(`<html lang="${language}">`);
  expect(page.slice(0, page.indexOf('<svg'))).toContain(finding);
  expect(page).toContain('<rect class="fake"');
  expect(page).toContain((await gate.json('sync')).data.sources['common-crawlers'].digest);
  expect(page).toContain('&#60;script&#62;');
  expect(page).not.toMatch(/<script|<img|<i>|<b>\.log|NaN|undefined/);
  for (const char of ['\x1b', '\u202e']) expect(page + stdout).not.toContain(char);
});

test('--html with its name forgotten does not replace a log', async () => {
  const gate = laptop();
  const line = combined({ client: CRAWLER });
  const logs = ['access.log', 'access.log.1'].map((name) => gate.save(name, line));
  expect((await gate.run('audit', '--no-dns', '--html', ...logs)).exitCode).toBe(2);
  expect(readFileSync(logs[0], 'utf8')).toBe(line);
});

test.each([
  [['--trust-proxy', '10.0.0.1/8'], 'has host bits set'],
  [['--trust-proxy', 'balancer'], 'is not a CIDR'],
  [['--fakes', '--json'], 'choose one'],
  [['--lang', 'fr'], 'en, ko'],
])('%j is bad usage', async (flags, message) => {
  const { stderr, exitCode } = await laptop().pipe('', 'audit', '--no-dns', ...flags);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

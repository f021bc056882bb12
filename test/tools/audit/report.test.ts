import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../../src/catalogue/agents.js';
import { refusalOf } from '../../../src/tools/audit/layout/status.js';
import { shownLine } from '../../../src/tools/audit/report/log-text.js';
import { local } from '../../support/host.js';
import { caddyJson, combined, FIREFOX, GOOGLEBOT, nginxJson, YETI } from '../../support/logs.js';
import { CRAWLER, CUSTOMER, FETCHER, laptop, STRANGER } from '../verify/support.js';
import { quickLaptop } from './in-process.js';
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
  { client: '45.0.0.3', agent: 'Acme (like Googlebot)' },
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
  const [gate, log] = [quickLaptop(), VISITS.map(combined).join('\n')];
  const { stdout } = await gate.pipe(log, 'audit', '--no-dns');
  expect(stdout).toContain('Genuine crawlers were refused 4 times');
  expect(stdout).toContain('Log layout: combined.');
  expect(stdout).toContain('Googlebot got 403 2 times');
  expect(stdout).toMatch(/203\.0\.113\.9 {2}3 requests.*\n +agent {2}Mozilla.*Googlebot.*\n +paths {2}\/login {2}\/a/);
  expect((await gate.pipe(log, 'audit', '--no-dns', '--fakes')).stdout).toBe(`${STRANGER}\n45.0.0.1`);
});

test('--fakes has the fakes of the whole report, whichever agent each claims', async () => {
  const gate = quickLaptop({ sources: { gptbot: {} } });
  gate.publish({ gptbot: ['20.171.207.0/24'] });
  const log = AGENTS.map(({ token }, index) => combined({ client: `45.0.1.${index + 1}`, agent: `${token}/1.0` }));
  const file = gate.save('access.log', log);
  const { data } = await gate.json('audit', '--no-dns', file);
  const fakes = data.clients.filter(({ verdict }) => verdict === 'fake').map(({ address }) => address);
  expect(data.addresses).toMatchObject({ fake: fakes.length, unknown: AGENTS.length - fakes.length });
  expect(data.crawlers).toContainEqual(expect.objectContaining({ crawler: 'GPTBot', fake: 1 }));
  expect(data.crawlers).toContainEqual(expect.objectContaining({ crawler: 'OAI-SearchBot', unknown: 1 }));
  expect((await gate.run('audit', '--no-dns', '--fakes', file)).stdout.split('\n')).toEqual(fakes);
});

test('--all-sources downloads the files of the crawlers that a log claims, and of no other', async () => {
  const gate = quickLaptop({ sources: { acme: { agents: ['Acme Go'] } } });
  gate.publish({ gptbot: ['20.171.207.0/24'] });
  const visits = [
    ...['20.171.207.1', STRANGER].map((client) => ({ client, agent: 'GPTBot/1.2' })),
    ...['Amazonbot/0.1', 'Acme Go/1.0'].map((agent) => ({ client: '45.0.0.1', agent })),
  ];
  const { data, stderr } = await gate.json(
    'audit',
    '--no-dns',
    '--all-sources',
    gate.save('a.log', visits.map(combined)),
  );
  expect(data).toMatchObject({ requests: { genuine: 1, fake: 1, unknown: 2 }, problems: [] });
  expect(data.ranges.map(({ source }) => source)).toContain('gptbot');
  expect(stderr).toContain('2 requests unknown: the operator offers no usable way');
  const failed = await gate.pipe(
    combined({ client: STRANGER, agent: 'CCBot/2.0' }),
    'audit',
    '--no-dns',
    '--all-sources',
  );
  expect([failed.exitCode, failed.stderr]).toEqual([1, expect.stringContaining('ccbot: ')]);
});

test("one operator's crawler that claims to be another's stays off the blocklist", async () => {
  const gate = quickLaptop({ sources: { naverbot: {} } });
  gate.publish({ naverbot: ['125.209.235.0/24'] });
  const { stdout, stderr } = await gate.pipe(
    combined({ client: CRAWLER, agent: YETI }),
    'audit',
    '--no-dns',
    '--fakes',
  );
  expect([stdout, stderr]).toEqual(['', expect.stringContaining(`a crawler uses them today: ${CRAWLER}`)]);
});

test.each([401, 403, 406, 429, 444, 451, 500, 503])('%i is a refusal', (status) => {
  const refusals = [status, 200, 301, 400, 404, 499].map((each) =>
    refusalOf({ status: `${each}`, action: '' } as never),
  );
  expect(refusals).toEqual([status, 0, 0, 0, 0, 0]);
});

test('a crawler whose source is off is unknown, with the line that turns it on and no all-clear', async () => {
  const visits = [{ client: CRAWLER }, { client: STRANGER, agent: 'GPTBot/1.2', status: 403 }];
  const { stdout } = await quickLaptop().pipe(visits.map(combined).join('\n'), 'audit', '--no-dns');
  expect(stdout).toContain('add to the configuration: sources: {gptbot: {}}');
  expect(stdout).toContain('1 unknown request got a refusal');
  expect(stdout).not.toMatch(/^No /m);
});

test('an unknown request that got no response rules out the all-clear on refusals', async () => {
  const haproxy = (agent, status, state) =>
    `${CRAWLER}:50 [22/Aug/2026:10:00:00.655] in web/s1 1/0/3/6/9 ${status} 0 - - ${state} 1/1/1/1/0 0/0 {${agent}} "GET / HTTP/1.1"`;
  const log = [haproxy(GOOGLEBOT, 200, '----'), haproxy('GPTBot/1.2', -1, 'PR--')].join('\n');
  const { stdout } = await quickLaptop().pipe(log, 'audit', '--no-dns');
  expect(stdout).toContain('1 unknown request got a refusal');
  expect(stdout).not.toMatch(/^No /m);
});

test('good news needs the field that would show bad news', async () => {
  const textOf = async (log) => (await quickLaptop().pipe(log, 'audit', '--no-dns')).stdout;
  expect(await textOf(combined({ client: CRAWLER }))).toContain(
    'No genuine crawler was refused.\nNo request was shown to be fake.',
  );
  const common = combined({ client: STRANGER }).split(' "-"')[0];
  const mixed = await textOf([common, common, combined({ client: CRAWLER })].join('\n'));
  expect([mixed.includes('Most lines of standard input fit no layout'), /^No /m.test(mixed)]).toEqual([true, false]);
  const withoutStatus = await textOf(`{"ip":"${CRAWLER}","agent":"Googlebot"}`);
  expect(withoutStatus).toContain('no status for 1 request');
  expect(withoutStatus).not.toContain('No genuine crawler');
});

test('no output shows a query or a session ID, from an unread line either', async () => {
  const gate = quickLaptop();
  const paths = [
    '/a;jsessionid=SECRET?pw=SECRET',
    '/(S(SECRET))/a.aspx',
    '/a%3Bjsessionid%3DSECRET',
    '/a&PHPSESSID=SECRET',
    '/a#SECRET',
  ];
  const unread = [
    '"GET /login?q=a b SECRET HTTP/1.1"',
    '/login pw=SECRET',
    '"a=b; JSESSIONID=SECRET"',
    '{"session_id":"SECRET"',
    'Bearer SECRET',
  ];
  const lines = [
    ...paths.flatMap((path) =>
      [STRANGER, CRAWLER].map((client) => combined({ client, path, status: 403, agent: `${GOOGLEBOT} /?k=SECRET` })),
    ),
    ...unread.map((text) => `${STRANGER} ${text} ${GOOGLEBOT}`),
  ];
  const [log, page] = [gate.save('access.log', lines), join(gate.dir, 'report.html')];
  const json = await gate.json('audit', '--no-dns', '--html', page, log);
  const refusal = await gate.pipe(`${STRANGER} ${unread[0]}`, 'audit', '--no-dns');
  expect([json.data.unparsedLines.length, json.data.refused[0].paths, refusal.exitCode]).toEqual([
    5,
    ['/a', '/(...)/a.aspx'],
    1,
  ]);
  expect(
    json.all + readFileSync(page, 'utf8') + (await gate.run('audit', '--no-dns', log)).all + refusal.all,
  ).not.toContain('SECRET');
});

test.each([
  ['"GET /a?q="b"&SECRET HTTP/1.1" 200', '"GET /a?... HTTP/1.1" 200'],
  ['"GET /a?q=" "SECRET" HTTP/1.1" 200', '"GET /a?... HTTP/1.1" 200'],
  ['"/a?q="b" SECRET" "curl/8"', '"/a?..." "curl/8"'],
  ['"/a\\x3FSECRET" 200 1', '"/a\\x3F..." 200 1'],
  ['{"uri":"/a\\u003fSECRET","n":1}', '{"uri":"/a\\u003f...","n":1}'],
  ['/a q="b"&SECRET 200', '/a q=... 200'],
  ['GET /a SECRET 443', 'GET /a ... 443'],
  ['GET\ta.test\t/a\t200 GET /a - 443', 'GET\ta.test\t/a\t200 GET /a - 443'],
])('the unread line %s is shown as %s', (line, shown) => {
  expect(shownLine(line)).toBe(shown);
});

test("the page shows Korean paths as Korean, and times on the host's clock", async () => {
  const gate = laptop();
  const paths = [encodeURI('/공지'), '/\\xEB\\xB3\\xB4\\xEB\\x8F\\x84', '/민원', '/%B0%F8'];
  const log = gate.save(
    'access.log',
    paths.map((path, index) => combined({ client: `45.0.0.${index}`, path, time: '2026-08-21T20:30Z' })),
  );
  const file = join(gate.dir, 'report.html');
  await local.crawlgate(['--config', gate.file, 'audit', '--no-dns', '--html', file, '--lang', 'ko', log], {
    env: { TZ: 'Asia/Seoul' },
  });
  const page = readFileSync(file, 'utf8');
  for (const text of [
    '>/공지<',
    '>/보도<',
    '>/민원<',
    '>/%B0%F8<',
    '>2026-08-22 05:30<',
    '>08-22 05:00<',
    'Asia/Seoul (UTC+09:00)',
  ])
    expect(page).toContain(text);
});

test.each([
  ['en', 'Fake crawlers sent 5 requests from 2 addresses.'],
  ['ko', '주소 2개에서 크롤러 사칭 요청 5건이 들어왔습니다.'],
])('the page in %s has findings, chart and digests, and log text stays text', async (language, finding) => {
  const gate = quickLaptop();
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
  const gate = quickLaptop();
  const line = combined({ client: CRAWLER });
  const logs = ['access.log', 'access.log.1'].map((name) => gate.save(name, line));
  expect((await gate.run('audit', '--no-dns', '--html', ...logs)).exitCode).toBe(2);
  expect(readFileSync(logs[0], 'utf8')).toBe(line);
});

test.each([
  [['--trust-proxy', '10.0.0.1/8'], 'has host bits set'],
  [['--trust-proxy', 'balancer'], 'is not a CIDR'],
  [['--not-proxy', 'office'], 'is not a CIDR'],
  [['--since', '2027-01-02', '--until', '2027-01-01'], 'is later than'],
  [['--log-format', 'apache'], 'nor one of combined'],
  [['--log-format', '%h %t'], 'no field for the User-Agent'],
  [['--fakes', '--json'], 'choose one'],
  [['--lang', 'fr'], 'en, ko'],
])('%j is bad usage', async (flags, message) => {
  const { stderr, exitCode } = await quickLaptop().pipe('', 'audit', '--no-dns', ...flags);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

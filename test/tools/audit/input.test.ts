import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { local, until } from '../../support/host.js';
import { combined, FIREFOX, GOOGLEBOT, generateLog, IIS_HEADER, iis, nginxJson } from '../../support/logs.js';
import { CLI } from '../../support/machine.js';
import { needs } from '../../support/needs.js';
import { CRAWLER, laptop, STRANGER } from '../verify/support.js';
import { quickLaptop } from './in-process.js';
import { audited, clientsOf } from './support.js';

const VISITS = [{ client: CRAWLER }, { client: '45.0.0.1', agent: FIREFOX }, { client: STRANGER }];
const LINES = VISITS.map(combined);
const CLEAN = [`${CRAWLER} genuine 1`, `${STRANGER} fake 1`];

describe.each([combined, nginxJson])('a log from %o', (format) => {
  const lines = VISITS.map(format);
  const text = `${lines.join('\n')}\n`;
  test.each([
    ['a byte order mark and CRLF', `\ufeff${lines.join('\r\n')}\r\n`],
    ['a title, blank rows and no last line feed', `# 접속 기록\n\n${lines.join('\n \n')}`],
    ['indents and trailing spaces', lines.map((line) => `  ${line} \t`)],
    ['the hole that copytruncate leaves', '\0'.repeat(3_000_000) + text],
    ['bytes that are not UTF-8', Buffer.from(text.replaceAll('GET /', 'GET /\xc7\xd1\xff'), 'latin1')],
    ['a path of many megabytes', text.replace('GET /', `GET /${'a'.repeat(9_000_000)}`)],
    ['two gzip members', Buffer.concat([gzipSync(text.slice(0, 50)), gzipSync(text.slice(50))])],
  ])('may have %s', async (_, content) => {
    expect(await audited(content)).toMatchObject({ clients: CLEAN, exitCode: 0, data: { unparsed: 0 } });
  });
});

test('JSON lines may be the rows of an array', async () => {
  expect((await audited(['[', VISITS.map(nginxJson).join(',\r\n'), ']'])).clients).toEqual(CLEAN);
});

test('an empty log is said to be so', async () => {
  expect(await audited('')).toMatchObject({ exitCode: 0, stderr: 'The logs are empty.' });
});

test('cut-off lines are counted, the first five are shown, and none lends its client to the next', async () => {
  const cut = LINES[0].slice(0, -9);
  const joined = combined({ client: '45.0.0.2', agent: FIREFOX }).slice(0, 60) + LINES[0];
  const { data, clients, exitCode } = await audited([
    ...LINES,
    joined,
    'odd',
    ...Array(6).fill(cut),
    ...Array(5).fill(LINES[0]),
  ]);
  expect([clients, data.lines, data.unparsed, exitCode]).toEqual([[`${CRAWLER} genuine 6`, CLEAN[1]], 16, 7, 0]);
  expect(data.unparsedLines.map(({ line }) => line)).toEqual([4, 6, 7, 8, 9]);
  expect(data.unparsedLines[1].text).toBe(cut);
});

test('a log whose claims are mostly unreadable is a failure, with no good news', async () => {
  const log = [LINES[0], ...Array(3).fill(LINES[2].replace(' 200 ', ' ok '))].join('\n');
  const { stdout, exitCode } = await quickLaptop().pipe(log, 'audit', '--no-dns');
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('3 of the 4 lines that name a crawler')]);
  expect(stdout).not.toMatch(/^No /m);
});

test.each(['"', '\\', '[', ' ', '{', 'Googlebot ', 'like Googlebot, ', '1.2.3.4 - - ['])(
  'a line of many megabytes of %j does no harm',
  async (piece) => {
    const long = piece.repeat(6_000_000 / piece.length);
    const lines = [
      LINES[0],
      `${long} Googlebot`,
      combined({ client: '45.0.0.1', agent: FIREFOX, path: long }),
      LINES[2],
    ];
    expect(await audited(lines)).toMatchObject({ clients: CLEAN, exitCode: 0 });
  },
);

const [HEAD] = LINES[2].split(' "-"');
test.each([
  ['the common format', [HEAD], 'no User-Agent field'],
  ['JSON with no agent', ['{"remote_addr":"45.0.0.1","status":200}'], 'no User-Agent field'],
  ["a referrer in the agent's place", [`${HEAD} "${GOOGLEBOT}" "https://a.test/"`], 'in the usual place'],
  ['the agent before an empty referrer', [`${HEAD} "${GOOGLEBOT}" "-"`], 'always empty'],
  ['W3C lines with no header', VISITS.map(iis), 'no #Fields line'],
  ['W3C lines with no agent', ['#Fields: date c-ip', `2027-01-01 ${STRANGER}`], 'add the field cs(User-Agent)'],
  [
    'HAProxy lines with no capture',
    [`${STRANGER}:50 [22/Aug/2026:10:00:00.655] in web/s1 1/0/3/6/9 200 27 - - ---- 1/1/1/1/0 0/0 "GET / HTTP/1.1"`],
    'capture request header',
  ],
  ['JSON with unknown keys', ['{"who":"45.0.0.1","what":"Googlebot"}'], 'no key of its JSON'],
  ['one JSON array', [`[${VISITS.map(nginxJson)}]`], "jq -c '.[]'"],
  ['an error log', ['2027/01/01 00:00:00 [error] 7#7: open() failed'], 'it is an error log'],
  ['UTF-16', Buffer.from(`\ufeff${LINES.join('\r\n')}`, 'utf16le'), 'not UTF-8'],
  ['bare carriage returns', `${LINES.join('\r')}\r`, 'end in carriage returns alone'],
])('a log with %s is an error, never "0 fakes"', async (_, content, cause) => {
  expect(await audited(content)).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining(cause) });
});

test('plain, gzipped, empty and piped logs add up, and one named twice counts once', async () => {
  const gate = laptop();
  const zipped = gzipSync(LINES.join('\n'));
  const logs = [gate.save('a.log', LINES), gate.save('a.log.2.gz', zipped), gate.save('empty.log', '')];
  const { stdout, exitCode } = await gate.pipe(zipped, 'audit', '--no-dns', '--json', ...logs, logs[0], '-');
  expect([clientsOf(JSON.parse(stdout)), exitCode]).toEqual([[`${CRAWLER} genuine 3`, `${STRANGER} fake 3`], 0]);
});

test('a damaged or foreign log among good ones is reported with what could be read', async () => {
  const gate = quickLaptop();
  const logs = [gate.save('cut.gz', gzipSync(LINES.join('\n')).subarray(0, 40)), gate.save('error.log', ['odd'])];
  const { data, exitCode } = await gate.json('audit', '--no-dns', ...logs, gate.save('a.log', LINES));
  expect([clientsOf(data), exitCode]).toEqual([CLEAN, 1]);
  expect(data.problems).toEqual([expect.stringMatching(/cut.gz: .* to its end/), expect.stringMatching(/error.log: /)]);
});

test('a log that is not there is named', async () => {
  const { stderr, exitCode } = await quickLaptop().run('audit', '--no-dns', '/absent.log');
  expect([exitCode, stderr]).toEqual([1, 'crawlgate: cannot read /absent.log: no such file or directory']);
});

test('a folder is read to any depth, each file once, and its error logs are passed over by name', async () => {
  const gate = quickLaptop();
  mkdirSync(join(gate.dir, 'logs/2026'), { recursive: true });
  const log = gate.save('logs/access.log', LINES);
  gate.save('logs/2026/access.log.gz', gzipSync(LINES.join('\n')));
  const errors = gate.save('logs/error.log.1', ['2027/01/01 00:00:00 [error] 7#7: open() failed']);
  const { data, exitCode } = await gate.json('audit', '--no-dns', join(gate.dir, 'logs'), log);
  expect([clientsOf(data), data.skipped, exitCode]).toEqual([
    [`${CRAWLER} genuine 2`, `${STRANGER} fake 2`],
    [errors],
    0,
  ]);
});

describe.each(['zstd', 'bzip2', 'xz'])('a log packed by %s', (program) => {
  needs(program);

  test('is refused with a pipe that reads it', async () => {
    const gate = quickLaptop();
    await local.sh(`${program} < '${gate.save('plain', LINES)}' > "${gate.dir}/it's packed"`);
    const { stderr, exitCode } = await gate.run('audit', '--no-dns', join(gate.dir, "it's packed"));
    const pipe = /read it with: (.*)\| crawlgate audit$/.exec(stderr)?.[1];
    expect([exitCode, await local.sh(pipe)]).toEqual([1, LINES.join('\n')]);
  });
});

test('--since and --until choose requests by their time, and say so when a line has none', async () => {
  const times = ['2026-08-20T23:59:59Z', '2026-08-21T00:00:00Z', '2026-08-22T23:59:59Z', '2026-08-23T00:00:00Z'];
  const window = ['--since', '2026-08-21', '--until', '2026-08-22'];
  const dated = await audited(
    times.map((time) => combined({ client: STRANGER, time })),
    ...window,
  );
  expect([dated.clients, dated.data.first, dated.exitCode]).toEqual([
    [`${STRANGER} fake 2`],
    '2026-08-21T00:00:00.000Z',
    0,
  ]);
  const undated = await audited([`{"ip":"${STRANGER}","agent":"Googlebot"}`], ...window);
  expect([undated.exitCode, undated.stderr]).toEqual([1, expect.stringContaining('1 claim with no readable time')]);
});

test('a file that threads share gives the report of the same bytes in one stream', async () => {
  const gate = laptop();
  const log = join(gate.dir, 'access.log');
  generateLog(log, { bytes: 2.6e6, genuine: [CRAWLER, '2001:4860:4801:2::1'] });
  const text = readFileSync(log, 'latin1').repeat(10);
  writeFileSync(log, text, 'latin1');
  const shared = (await gate.json('audit', '--no-dns', log)).data;
  const piped = JSON.parse((await quickLaptop().pipe(text, 'audit', '--no-dns', '--json')).stdout);
  // Which of many rare texts are kept depends on the order in which they are counted.
  const exact = (data) =>
    JSON.stringify([data.requests, data.clients, data.refused, data.hours], (key, value) =>
      key === 'paths' || key === 'agents' ? value.length : value,
    );
  expect(exact(shared) === exact(piped)).toBe(true);
  expect(shared.lines).toBe(text.split('\n').length - 1);
  expect(shared.requests.genuine + shared.requests.fake).toBe(text.match(/google(bot|-).*\n|adsbot.*\n/gi).length);
});

test('threads share gzipped files and many clients, and each reads a W3C log by the #Fields line before its chunk', async () => {
  const gate = laptop();
  const clients = Array.from(
    { length: 80_000 },
    (_, index) => `45.${index >> 16}.${(index >> 8) & 255}.${index & 255}`,
  );
  const path = `/${'a'.repeat(150)}`;
  const swapped = clients.map((client) => `${CRAWLER} ${client} Googlebot/2.1 ${path}`);
  const template = iis({ client: 'CLIENT', path });
  const before = [IIS_HEADER, ...clients.map((client) => template.replace('CLIENT', client))].join('\r\n');
  const log = gate.save('u_ex.log', [before, '#Fields: s-ip c-ip cs(User-Agent) cs-uri-stem', swapped.join('\n')]);
  writeFileSync(`${log}.gz`, gzipSync(before, { level: 1 }));
  const { stdout } = await gate.run('audit', '--no-dns', log, `${log}.gz`);
  expect(stdout).toContain('Fake crawlers sent 240,000 requests from 80,000 addresses.');
  expect(stdout).toContain('Found 240,000 claims to be a crawler in 240,003 lines.');
});

test('a plain file whose first #Fields line comes late is refused with a pipe that reads it', async () => {
  const gate = quickLaptop();
  const [before, after] = [Array(3000).fill(LINES[1]), Array(40_000).fill(iis({ client: STRANGER }))];
  const log = gate.save('late.log', [...before, IIS_HEADER, ...after]);
  const { stderr, exitCode } = await gate.run('audit', '--no-dns', '--fakes', log);
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/#Fields line .*: cat .*late.log'? \| crawlgate audit/),
  ]);
  const piped = await gate.pipe(readFileSync(log), 'audit', '--no-dns', '--json');
  expect([piped.exitCode, clientsOf(JSON.parse(piped.stdout))]).toEqual([0, [`${STRANGER} fake 40000`]]);
});

test('a log with one more field before the agent is a failure that asks for the format', async () => {
  const { exitCode, stderr } = await audited(
    VISITS.map(({ client, agent = GOOGLEBOT }) => `${combined({ client, agent: 'HIT' })} "${agent}"`),
  );
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/2 of the 2 lines .* --log-format/)]);
});

test.each([
  [64, true],
  [100, true],
  [128, true],
  [256, false],
])('HAProxy agents captured with len %i look cut off: %s', async (length, isCut) => {
  const phone = `Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X Build/MMB29P) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.6778.85 Mobile Safari/537.36 ${GOOGLEBOT.slice(12)}`;
  const log = [GOOGLEBOT, `${FIREFOX} SomeApp`, phone].map(
    (agent) =>
      `${CRAWLER}:50 [22/Aug/2026:10:00:00.655] in web/s1 1/0/3/6/9 200 27 - - ---- 1/1/1/1/0 0/0 {${agent.slice(0, length)}} "GET / HTTP/1.1"`,
  );
  const { stdout } = await quickLaptop().pipe(log.join('\n'), 'audit', '--no-dns');
  expect([/look cut off.* len 256/.test(stdout), /^No /m.test(stdout)]).toEqual([isCut, !isCut]);
});

describe('on a terminal', () => {
  needs('script');

  test('a long run shows progress', async () => {
    const gate = quickLaptop();
    const fifo = join(gate.dir, 'fifo');
    await local.exec(['mkfifo', fifo]);
    const command = `'${process.execPath}' '${CLI}' --config '${gate.file}' audit --no-dns --fakes '${fifo}'`;
    const { child, output } = local.start(['script', '-qec', command, '/dev/null']);
    const writer = local.start(['sh', '-c', 'exec cat > "$0"', fifo]).child;
    await until(() => output().includes('Read 0 MB'));
    writer.stdin.end(LINES.join('\n'));
    expect((await child).stdout).toContain(`\r\x1b[K${STRANGER}`);
  });
});

test.each([
  ['a host name', 'www.example.com'],
  ['a duration', '0.003'],
])("a log with %s in the agent's place is an error", async (_, agent) => {
  const { exitCode, stderr } = await audited([`${combined({ agent })} "Googlebot/2.1"`]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('no User-Agent field in the usual place')]);
});

test('lines that end in carriage returns are not taken for more fields of the first', async () => {
  const { exitCode, stderr } = await audited(`${combined({ agent: 'curl/8' })} 0.003\r${combined({})} 0.003\r`);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('carriage returns')]);
});

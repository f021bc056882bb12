import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { local, until } from '../support/host.js';
import { combined, FIREFOX, GOOGLEBOT, generateLog, nginxJson } from '../support/logs.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { CRAWLER, laptop, STRANGER } from '../verify/support.js';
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
  const { data, clients, exitCode } = await audited([...LINES, joined, 'odd', ...Array(6).fill(cut)]);
  expect([clients, data.lines, data.unparsed, exitCode]).toEqual([CLEAN, 11, 7, 0]);
  expect(data.unparsedLines.map(({ line }) => line)).toEqual([4, 6, 7, 8, 9]);
  expect(data.unparsedLines[1].text).toBe(cut);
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
  ['host names', [combined({ client: 'crawl-1.googlebot.com' })], 'host names'],
  ['IIS', ['#Fields: date c-ip cs(User-Agent)', `2027-01-01 ${STRANGER} Googlebot/2.1`], 'format is unknown'],
  ['an error log', ['2027/01/01 00:00:00 [error] 7#7: open() failed'], 'format is unknown'],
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
  const gate = laptop();
  const logs = [gate.save('cut.gz', gzipSync(LINES.join('\n')).subarray(0, 40)), gate.save('error.log', ['odd'])];
  const { data, exitCode } = await gate.json('audit', '--no-dns', ...logs, gate.save('a.log', LINES));
  expect([clientsOf(data), exitCode]).toEqual([CLEAN, 1]);
  expect(data.problems).toEqual([expect.stringMatching(/cut.gz: .* to its end/), expect.stringMatching(/error.log: /)]);
});

test.each([
  ['absent.log', 'no such file'],
  ['feeds', 'it is a folder'],
])('%s cannot be read', async (name, cause) => {
  const gate = laptop();
  const { stderr, exitCode } = await gate.run('audit', '--no-dns', join(gate.dir, name));
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(cause)]);
});

test('a file that threads share gives the report of the same bytes in one stream', async () => {
  const gate = laptop();
  const log = join(gate.dir, 'access.log');
  generateLog(log, { bytes: 60e6, genuine: [CRAWLER, '2001:4860:4801:2::1'] });
  const text = readFileSync(log, 'latin1');
  const shared = (await gate.json('audit', '--no-dns', log)).data;
  const piped = JSON.parse((await gate.pipe(text, 'audit', '--no-dns', '--json')).stdout);
  for (const key of ['requests', 'clients', 'refused', 'hours']) expect(shared[key]).toEqual(piped[key]);
  expect(shared.lines).toBe(text.split('\n').length - 1);
  expect(shared.requests.genuine + shared.requests.fake).toBe(text.match(/google(bot|-).*\n|adsbot.*\n/gi).length);
});

describe('on a terminal', () => {
  needs('script');

  test('a long run shows progress', async () => {
    const gate = laptop();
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

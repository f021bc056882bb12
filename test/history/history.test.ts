import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseAddress } from '../../src/base/ip/address.js';
import { entriesCsv } from '../../src/history/csv.js';
import { addressHistory, listsAt } from '../../src/history/lookup.js';
import { renderPage } from '../../src/history/page.js';
import { timelineOf } from '../../src/history/periods.js';
import { makeReport } from '../../src/history/report.js';
import { recoverState } from '../../src/state/recover.js';
import { snapshotReader } from '../../src/state/snapshots.js';
import { readState } from '../../src/state/state.js';
import { forget } from '../../src/sync/forget.js';
import { approve, rollBack } from '../../src/sync/override.js';
import { runPass } from '../../src/sync/pass.js';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { ROOT } from '../support/machine.js';

const SOURCE = 'common-crawlers';
const COMMON = SAMPLE[SOURCE];
const [IN_FIRST_PREFIX, SPECIAL] = ['66.249.0.1', '108.177.0.1'];
const NOW = '2024-06-01T00:00:00.000Z';
const day = (number, hour = 12) => new Date(Date.UTC(2024, 0, number, hour)).toISOString();
const span = (list, from, until) => ({ list, from, until });

/** A gateway in January 2024, which is in the past for the built program too. */
function host(settings = {}) {
  const gate = gateway({ exporters: [{ type: 'json' }], ...settings });
  gate.publish(SAMPLE, '2023-12-01T00:00:00.000Z');
  const replay = async (now = NOW) => {
    const config = await gate.config();
    return { timeline: timelineOf(readState(config), now), read: snapshotReader(config) };
  };
  return {
    ...gate,
    async pass(time, feed?) {
      if (feed) gate.publish({ [SOURCE]: feed }, '2023-12-01T00:00:00.000Z');
      return (await runPass(await gate.config(), () => time)).outcome.sources[SOURCE];
    },
    async at(time, now?) {
      const { timeline, read } = await replay(now);
      return listsAt(timeline, time, read);
    },
    async address(address, interval = {}) {
      const { timeline, read } = await replay();
      return addressHistory(timeline, parseAddress(address), interval, read);
    },
  };
}

/** The first prefix goes on the 2nd. A sharp change is held on the 3rd, approved on the 4th and undone on the 5th. */
async function eventful() {
  const gate = host();
  await gate.pass(day(1));
  await gate.pass(day(2), COMMON.slice(1));
  const { digest } = await gate.pass(day(3), COMMON.slice(20));
  const config = await gate.config();
  await approve(config, () => day(4), SOURCE, digest, { by: '=Network team', reason: '<b>CHG-42</b>' });
  await rollBack(config, () => day(5), SOURCE);
  return gate;
}

test('history tells who did what, when, why and from where, as text, JSON and CSV', async () => {
  const gate = await eventful();
  const entries = async (...flags) => (await gate.json('history', ...flags)).data.entries;
  const all = await entries('--source', SOURCE, '--prefixes');
  expect(all.map(({ action }) => action)).toEqual(['first', 'accept', 'hold', 'approve', 'rollback']);
  expect(all.map(({ prefixes }) => prefixes)).toEqual([
    { added: COMMON, removed: [] },
    { added: [], removed: COMMON.slice(0, 1) },
    { added: [], removed: COMMON.slice(1, 20) },
    { added: [], removed: COMMON.slice(1, 20) },
    { added: COMMON.slice(1, 20), removed: [] },
  ]);
  expect(await entries('--since', '2024-01-02', '--until', '2024-01-03', '--prefixes')).toEqual(all.slice(1, 3));

  const { username } = userInfo();
  const origin = join(gate.feeds, `${SOURCE}.json`);
  const { stdout } = await gate.run('history', '--prefixes');
  expect(stdout).toMatch(
    new RegExp(`2024-01-03 12:00 UTC +${username} +hold +${SOURCE} +\\w{12} +\\+0 -19 +${origin}\n +It removes`),
  );
  expect(stdout).toContain(`By ${username}, for =Network team: "<b>CHG-42</b>".\n      - 66.249.1.0/27\n`);
  expect(stdout).toContain('List google_crawlers: common-crawlers, special-crawlers.');

  const csv = (await gate.run('history', '--csv')).stdout;
  expect(csv).toMatch(/^seq,time,actor,action,source,target,digest,file,added,removed,reasons,hash,/);
  const rows = parse(csv, { columns: true });
  expect(rows.at(-2)).toMatchObject({ time: day(4), by: "'=Network team", reason: '<b>CHG-42</b>', origin });
  expect(rows.find(({ action }) => action === 'configure').targets).toMatch(/^Exporter json .*google_crawlers/);
});

test('no cell of the CSV is a formula, or breaks its row', () => {
  const entry = { seq: 1, actor: '=cmd|x', action: 'drift', target: ' @a', reasons: ['+1,"2"'], reason: 'a;=1' };
  expect(entriesCsv([entry as never], false).split('\n')[1]).toBe(`1,,'=cmd|x,drift,,'@a,,,,,"'+1,""2""",,,"a;=1",,,,`);
});

test('a question that cannot be meant is refused', async () => {
  const gate = host();
  const questions = [
    '--since 01/02/2027',
    '--until 2027-02-30',
    '--source googlebot',
    '--since 2024-02-01 --until 2024-01-01',
    '--address 66.249.0.0/27',
    '--at 2999-01-01',
    '--at 2024-01-01 --since 2024-01-01',
    '--lang ko',
    `--html ${gate.file}`,
  ];
  for (const words of questions) expect((await gate.run('history', ...words.split(' '))).exitCode, words).toBe(2);
});

test('a day alone covers that whole day for an address, and is its end for the lists', async () => {
  const gate = await eventful();
  const ask = async (...flags) => {
    const { exitCode, data } = await gate.json('history', '--address', `::ffff:${IN_FIRST_PREFIX}`, ...flags);
    return [exitCode, data.spans];
  };
  const allowed = [0, [span('google_crawlers', day(1), day(2))]];
  expect(await ask('--at', '2024-01-01')).toEqual(allowed);
  expect(await ask('--at', '2024-01-02')).toEqual(allowed);
  expect(await ask('--at', day(2))).toEqual([0, []]);
  expect(await ask('--since', '2024-01-03')).toEqual([0, []]);
  expect(await ask('--until', '2023-12-31')).toEqual([1, null]);
  expect((await gate.json('history', '--at', '2024-01-02')).data.lists.google_crawlers.ipv4[0]).toBe(COMMON[1]);
  expect((await gate.address('66.249.1.1')).spans).toEqual([
    span('google_crawlers', day(1), day(4)),
    span('google_crawlers', day(5), null),
  ]);
});

test('an address that moves between two sources of a list in one pass has one span', async () => {
  const gate = host();
  await gate.pass(day(1));
  gate.publish({ 'special-crawlers': [...SAMPLE['special-crawlers'], COMMON[0]] }, day(2));
  await gate.pass(day(2), COMMON.slice(1));
  const config = await gate.config();
  const { digest } = readState(config).entries.at(-1);
  await approve(config, () => day(2), 'special-crawlers', digest);
  const { spans, details } = await gate.address(IN_FIRST_PREFIX);
  expect(spans).toEqual([span('google_crawlers', day(1), null)]);
  expect(details.map(({ sources }) => sources)).toEqual([[SOURCE], ['special-crawlers']]);
});

test('spans follow the definitions, and a list that no exporter gets allows nothing', async () => {
  const gate = host({ exporters: [{ type: 'json', lists: ['google_crawlers'] }] });
  await gate.pass(day(1));
  gate.configure({ exporters: [{ type: 'json' }], lists: { google_crawlers: [SOURCE] } });
  await gate.pass(day(2));
  expect((await gate.address(SPECIAL)).spans).toEqual([span('google_crawlers', day(1), day(2))]);
  expect((await gate.address('107.178.0.1')).spans).toEqual([span('google_customer_fetchers', day(2), null)]);
  expect(Object.keys((await gate.at(day(1))).lists)).toEqual(['google_crawlers']);
});

test('an exporter that left the configuration may keep an address until it is forgotten', async () => {
  const gate = host({ exporters: [{ type: 'json' }, { type: 'nftables' }] });
  await gate.pass(day(1));
  gate.configure({ exporters: [{ type: 'json' }] });
  await gate.pass(day(2), COMMON.slice(1));
  await forget(await gate.config(), () => day(4), 'nftables');
  expect(await gate.address(IN_FIRST_PREFIX, { since: day(3) })).toMatchObject({
    spans: null,
    unknown: Array(2).fill({ from: day(2), until: day(4), reason: 'abandoned' }),
  });
  expect((await gate.address(IN_FIRST_PREFIX, { since: day(4) })).spans).toEqual([]);
  expect((await gate.address('192.0.2.1')).spans).toEqual([]);
  expect((await gate.at(day(3))).abandoned).toEqual([
    expect.stringContaining('the nftables files'),
    'the sets in the table inet filter',
  ]);
});

test('a journal of format 1 gives no answer for the time before it recorded definitions', async () => {
  const gate = gateway({ exporters: [{ type: 'json' }, { type: 'nftables' }] });
  cpSync(join(ROOT, 'test/fixtures/state-1/state'), gate.stateDir, { recursive: true });
  const [before, upgraded] = ['2027-01-01T08:36:37.000Z', '2027-01-01T09:00:00.000Z'];
  const said = /Unknown from 2027-01-01 08:36:35 UTC on: the journal did not yet record what each list was made of/;
  for (const flags of [`--at ${before}`, '--address 192.0.2.1', `--html ${join(gate.dir, 'a.html')}`]) {
    const { exitCode, stdout } = await gate.run('history', ...flags.split(' '));
    expect([exitCode, stdout], flags).toEqual([1, expect.stringMatching(said)]);
  }
  expect((await gate.json('history', '--address', '192.0.2.1')).data.spans).toBeNull();

  const config = await gate.config();
  await runPass(config, () => upgraded);
  const [timeline, read] = [timelineOf(readState(config), upgraded), snapshotReader(config)];
  expect(listsAt(timeline, before, read)).toMatchObject({ lists: null, unknown: [{ until: upgraded }] });
  expect(listsAt(timeline, upgraded, read).lists).toEqual(JSON.parse(gate.out('json/ranges.json')).lists);
});

test('after damage, the old journal and a lost list are unknown, and the other lists are known', async () => {
  const gate = host();
  await gate.pass(day(1));
  const config = await gate.config();
  rmSync(join(gate.stateDir, 'files', `${readState(config).entries[0].file}.json`));
  recoverState(config, day(2));
  const { digest } = await gate.pass(day(3), COMMON.slice(1));
  await approve(config, () => day(4), SOURCE, digest);

  expect(await gate.address(IN_FIRST_PREFIX)).toMatchObject({
    spans: null,
    unknown: [
      { from: null, until: day(2), reason: 'new-journal' },
      { from: day(2), until: day(3), reason: 'no-definitions' },
      { from: day(3), until: day(4), reason: 'lost', subject: 'google_crawlers' },
    ],
  });
  expect((await gate.at(day(3))).lists).toMatchObject({ google_crawlers: null, google_user_fetchers: { ipv4: {} } });
  expect((await gate.address(IN_FIRST_PREFIX, { since: day(4) })).spans).toEqual([]);
});

test('a state that was deleted leaves its past unknown', async () => {
  const gate = host();
  await gate.pass(day(1));
  for (const name of ['state.json', 'journal.jsonl', 'files']) rmSync(join(gate.stateDir, name), { recursive: true });
  await gate.pass(day(2));
  expect(await gate.address('192.0.2.1')).toMatchObject({ spans: null, unknown: [{ reason: 'new-journal' }] });
});

test.each([
  ['set back by days', [day(1), day(10), day(5), day(7)], day(5), day(10)],
  ['years ahead for one pass', [day(1), '2035-01-01T00:00:00.000Z', day(5), day(7)], day(1), day(5)],
])('with a clock that was %s, only the times in doubt are unknown', async (_, times, from, until) => {
  const gate = host();
  for (const [index, time] of times.entries()) await gate.pass(time, [...COMMON, `66.249.0.${index}/32`]);
  expect(readState(await gate.config()).entries.filter(({ action }) => action === 'accept')).toHaveLength(3);
  expect(await gate.at(from)).toMatchObject({ lists: null, unknown: [{ from, until, reason: 'clock' }] });
  expect((await gate.at(day(11))).lists).toEqual(JSON.parse(gate.out('json/ranges.json')).lists);
});

test('while the clock is behind the last entry, the present is not answered with an older list', async () => {
  const gate = host();
  await gate.pass(day(1));
  await gate.pass(day(10), COMMON.slice(1));
  expect(await gate.at(day(5), day(5))).toMatchObject({ lists: null, unknown: [{ reason: 'clock' }] });
});

test("the page has the period's lists, changes, decisions and holds, in the host's zone", async () => {
  const gate = await eventful();
  const config = await gate.config();
  vi.stubEnv('TZ', 'Asia/Seoul');
  onTestFinished(() => vi.unstubAllEnvs());
  const report = makeReport(config, { since: day(3, 18), until: day(4, 18) }, NOW);
  expect(report.history.sizes.get('google_crawlers').map(({ ipv4, ipv6 }) => [ipv4, ipv6])).toEqual([
    [79 * 32, 80],
    [60 * 32, 80],
  ]);
  const page = renderPage(report, 'en');
  const section = (heading) => page.split('<h2>').find((part) => part.startsWith(heading));
  expect(page).toContain(`Host ${hostname()}, from 2024-01-04 03:00 UTC+09:00 to 2024-01-05 03:00 UTC+09:00.`);
  expect(page).toContain('Times are in Asia/Seoul');
  expect(section('Integrity')).toContain(readState(config).entries.at(-1).hash);
  expect(section('Decisions')).toMatch(/2024-01-04 21:00.*Approved.*for =Network team.*&#60;b&#62;CHG-42/);
  expect(section('Held changes')).toMatch(/2024-01-03 21:00.*Approved.*It removes/);
  expect(section('Every change')).toContain('−66.249.19.0/27');
  expect(section('Lists at the start')).toContain('66.249.19.0/27');
  expect(section('Lists at the end')).not.toContain('66.249.19.0/27');
  expect(page).not.toMatch(/Rolled back|<b>|undefined|NaN/);
});

test('the page is written in Korean, shows drift, and shows nothing but the damage of a damaged state', async () => {
  const gate = await eventful();
  appendFileSync(join(gate.stateDir, 'out/json/ranges.json'), ' ');
  await gate.pass(day(6));
  const file = join(gate.dir, 'history.html');
  expect((await gate.run('history', '--html', file, '--lang', 'ko')).exitCode).toBe(0);
  expect(readFileSync(file, 'utf8')).toMatch(
    /lang="ko".*기록이 온전합니다.*임의 변경이 1회.*ranges\.json had been edited/s,
  );

  const [stored] = readdirSync(join(gate.stateDir, 'files'));
  writeFileSync(join(gate.stateDir, 'files', stored), '{}');
  expect((await gate.run('history', '--html', file)).exitCode).toBe(1);
  const page = readFileSync(file, 'utf8');
  expect(page).toContain(`${stored} does not match its hash`);
  expect(page).not.toMatch(/is intact|66\.249/);
});

test('a snapshot is read in any format, and with the digest that it really has', async () => {
  const gate = host({ sources: { office: { url: 'https://example.org/office.txt' } } });
  gate.publish({ office: '# Ours\n8.8.4.0/24\n' });
  await gate.pass(day(1));
  const config = await gate.config();
  const read = snapshotReader(config);
  const entries = readState(config).entries.filter((entry) => entry.file);
  expect(read(entries.find(({ source }) => source === 'office')).prefixes).toMatchObject([{ cidr: '8.8.4.0/24' }]);
  expect(read({ file: entries[0].file, digest: entries[1].digest }).digest).toBe(entries[0].digest);
});

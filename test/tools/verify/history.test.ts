import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAddress } from '../../../src/base/ip/address.js';
import { findAgent } from '../../../src/catalogue/agents.js';
import { runPass } from '../../../src/sync/pass.js';
import { loadRanges } from '../../../src/tools/verify/load-ranges.js';
import { judge } from '../../../src/verdict/verdict.js';
import { SAMPLE } from '../../support/feeds.js';
import { combined } from '../../support/logs.js';
import { laptop, STRANGER } from './support.js';

const [GONE, NEW, HELD] = ['66.249.0.1', '66.249.100.1', '45.1.1.1'];
const DAY = 86_400_000;
const ago = (days: number) => new Date(Date.now() - days * DAY).toISOString();

/** Synced 10 days ago. 5 days ago one prefix went and one came. A new network has been held since yesterday. */
async function withHistory() {
  const gate = laptop({ exporters: [{ type: 'json' }] });
  const config = await gate.config();
  const changed = [...SAMPLE['common-crawlers'].slice(1), '66.249.100.0/27'];
  for (const [days, prefixes] of [
    [10, SAMPLE['common-crawlers']],
    [5, changed],
    [1, [...changed, '45.1.1.0/27']],
  ] as [number, string[]][]) {
    const time = ago(days);
    gate.publish({ ...SAMPLE, 'common-crawlers': prefixes }, time);
    await runPass(config, () => time);
  }
  return gate;
}

test('--at answers from the snapshot then in force, and says when there was none', async () => {
  const gate = await withHistory();
  const at = (days: number) => gate.json('verify', '--no-dns', '--at', ago(days).slice(0, 10), GONE, NEW);
  const verdicts = ({ data }) => data.results.map(({ verdict }) => verdict);
  expect(verdicts(await at(6))).toEqual(['genuine', 'fake']);
  expect(verdicts(await at(5))).toEqual(['fake', 'genuine']);
  const before = await at(20);
  expect(verdicts(before)).toEqual(['unknown', 'unknown']);
  expect(before.stderr).toMatch(/There was no snapshot in force at .* for common-crawlers/);
});

test('an address in a held change is unknown, with exit code 3', async () => {
  const { data, exitCode } = await (await withHistory()).json('verify', '--no-dns', HELD, STRANGER);
  expect([exitCode, data.results[0]]).toMatchObject([3, { verdict: 'unknown', reason: 'held' }]);
});

test('an audit judges each line by the ranges of its time, and says when it could not', async () => {
  const gate = await withHistory();
  const visits = [GONE, NEW, HELD].flatMap((client) => [20, 7, 0].map((days) => ({ client, time: ago(days) })));
  const { data, stderr } = await gate.json('audit', '--no-dns', gate.save('access.log', visits.map(combined)));
  expect(data.clients.map((row) => `${row.address} ${row.verdict} ${row.reason} ${row.requests}`)).toEqual([
    `${HELD} unknown held 3`,
    `${GONE} genuine listed 2`,
    `${NEW} genuine listed 2`,
    `${GONE} fake unlisted 1`,
    `${NEW} unknown listed-later 1`,
  ]);
  expect(data.ranges.filter(({ source }) => source === 'common-crawlers')).toHaveLength(2);
  expect(stderr).toContain('3 requests from before the first snapshot had to be judged by newer ranges');
});

test("before the first snapshot, an address in the operator's network is unknown, and a stranger is fake", async () => {
  const { periodAt } = await loadRanges(await (await withHistory()).config(), { now: ago(0) });
  const reasons = (days: number) =>
    ['66.249.200.1', '2001:4860:ffff::1', STRANGER].map((text) => {
      const period = periodAt(Date.parse(ago(days)));
      return judge({ address: parseAddress(text), claim: findAgent('Googlebot'), period }).reason;
    });
  expect(reasons(11)).toEqual(['before-snapshots', 'before-snapshots', 'unlisted']);
  expect(reasons(9)).toEqual(['unlisted', 'unlisted', 'unlisted']);
});

test('stale ranges still vouch for an address, and condemn only requests from before they went stale', async () => {
  const gate = laptop();
  gate.publish(SAMPLE, ago(30));
  const visits = [{ client: GONE }, { client: NEW }, { client: STRANGER, time: ago(29) }];
  const { data } = await gate.json('audit', '--no-dns', gate.save('access.log', visits.map(combined)));
  expect(data.clients.map(({ reason }) => reason)).toEqual(['listed', 'ranges-stale', 'unlisted']);
});

test('damaged state is an error, and is not passed over for a download', async () => {
  const gate = await withHistory();
  writeFileSync(join(gate.stateDir, 'journal.jsonl'), 'damaged\n');
  const { stdout, stderr, exitCode } = await gate.run('verify', '--no-dns', GONE);
  expect([exitCode, stdout, stderr]).toEqual([1, '', expect.stringContaining('is damaged')]);
});

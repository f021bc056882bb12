import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { historyCsv } from '../../src/status/history.js';
import { rollBack } from '../../src/sync/override.js';
import { SAMPLE } from '../support/feeds.js';
import { timeline } from '../support/timeline.js';

const COMMON = SAMPLE['common-crawlers'];

test('history tells who did what and when, between two days, as text, JSON and CSV', async () => {
  const line = await timeline();
  for (const dropped of [0, 1, 20]) {
    const { status, digest } = await line.pass(COMMON.slice(dropped));
    if (status === 'held') await line.approve(digest);
    line.wait(1.25);
  }
  await rollBack(line.config, line.clock, 'common-crawlers');
  const actions = async (...flags) => (await line.json('history', ...flags)).data.entries.map(({ action }) => action);
  expect(await actions('--source', 'common-crawlers')).toEqual(['first', 'accept', 'hold', 'approve', 'rollback']);
  expect(await actions('--since', '2027-01-02', '--until', '2027-01-03')).toEqual(['accept', 'hold', 'approve']);
  expect(await actions('--source', 'json')).toEqual([]);
  const { username } = userInfo();
  expect((await line.run('history')).stdout).toMatch(
    new RegExp(`2027-01-03 12:00 UTC +${username} +hold +common-crawlers +\\w{12} +\\+0 -19\n +It removes`),
  );
  expect((await line.run('history', '--csv')).stdout.split('\n')[5]).toContain(
    `5,2027-01-03T12:00:00.000Z,${username},approve,common-crawlers,`,
  );
  for (const flags of [
    ['--since', '01/02/2027'],
    ['--until', '2027-02-30'],
    ['--source', 'googlebot'],
  ]) {
    expect((await line.run('history', ...flags)).exitCode).toBe(2);
  }
});

test('no cell of the CSV is a formula, or breaks its row', () => {
  const entry = { seq: 1, actor: '=cmd|x', action: 'drift', target: '@a', reasons: ['+1,"2"'] };
  expect(historyCsv([entry as never])[1]).toBe(`1,,'=cmd|x,drift,,'@a,,,,,"'+1,""2""",`);
});

import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../support/cleanup.js';
import { fingerprint } from '../support/gateway.js';
import { local } from '../support/host.js';

function expectMigrated(dir, format) {
  expect(JSON.parse(readFileSync(join(dir, 'state/state.json'), 'utf8')).format).toBe(3);
  for (const name of ['state.json', 'journal.jsonl', 'alerts.json']) {
    expect(readFileSync(join(dir, `state/format-${format}`, name))).toEqual(
      readFileSync(`test/fixtures/state-${format}/state/${name}`),
    );
  }
}

test('state of format 1 is read untouched, then migrates with a copy kept, and takes a new entry', async () => {
  const dir = tempDir();
  cpSync('test/fixtures/state-1', dir, { recursive: true });
  const untouched = fingerprint(dir);
  const run = async (...words) => {
    const { stdout, all } = await local.crawlgate(['--config', join(dir, 'config.yaml'), ...words]);
    return words.includes('--json') ? JSON.parse(stdout) : all;
  };
  const lists = () => JSON.parse(readFileSync(join(dir, 'state/out/json/ranges.json'), 'utf8')).lists;

  const { sources, undelivered } = await run('status', '--json');
  expect(sources['common-crawlers']).toMatchObject({ status: 'held', ipv4: 5, ipv6: 5 });
  expect(sources['special-crawlers']).toMatchObject({ status: 'unchanged', ipv4: 1, ipv6: 1 });
  expect(sources['user-triggered-agents']).toMatchObject({ status: 'failed', ipv4: 1, ipv6: 1 });
  expect(undelivered.command).toBeGreaterThan(5);
  expect(await run('history')).toMatch(/first.*accept.*hold.*approve.*rollback.*hold.*drift.*retire/s);

  expect(await run('review')).toContain('+ 66.249.9.0/27');
  expect(await run('history', '--verify', '--json')).toMatchObject({ ok: true, head: { seq: 12 } });
  expect(fingerprint(dir)).toEqual(untouched);

  const exported = lists();
  await run('restore');
  expect(lists()).toEqual(exported);
  await run('approve', 'common-crawlers', sources['common-crawlers'].held.digest);
  expect(lists().google_crawlers.ipv4).toEqual([
    ...exported.google_crawlers.ipv4.slice(0, 5),
    '66.249.9.0/27',
    '108.177.0.0/27',
  ]);
  expect((await local.crawlgate(['--config', join(dir, 'config.yaml'), 'history', '--verify'])).exitCode).toBe(0);

  expect((await run('status', '--json')).conditions.map(({ kind }) => kind)).not.toContain('abandoned');
  expectMigrated(dir, 1);
});

test('state of format 2 opens whole, and takes a new entry', async () => {
  const dir = tempDir();
  cpSync('test/fixtures/state-2', dir, { recursive: true });
  const json = async (...words) =>
    JSON.parse((await local.crawlgate(['--config', join(dir, 'config.yaml'), ...words, '--json'])).stdout);

  const { entries } = await json('history');
  expect(entries.map(({ action }) => action).join(' ')).toBe(
    'adopt configure accept configure hold approve rollback hold configure',
  );
  expect(entries.find(({ action }) => action === 'approve')).toMatchObject({ by: 'noc', reason: 'CHG-1' });
  const { sources, conditions } = await json('status');
  expect(sources['common-crawlers']).toMatchObject({ status: 'held', pinned: true, ipv4: 5 });
  expect(conditions.map(({ kind }) => kind)).toContain('abandoned');
  expect(
    (await json('approve', 'common-crawlers', sources['common-crawlers'].held.digest)).sources['common-crawlers'].added,
  ).toEqual(['9.9.9.0/27']);
  expect((await json('history', '--verify')).ok).toBe(true);
  expectMigrated(dir, 2);
});

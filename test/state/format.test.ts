import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { readStatus } from '../../src/health/status.js';
import { verifyState } from '../../src/state/verify.js';
import { approve } from '../../src/sync/override.js';
import { runPass } from '../../src/sync/pass.js';
import { tempDir } from '../support/cleanup.js';
import { keyPair, SOURCE } from '../support/fleet.js';
import { fingerprint } from '../support/gateway.js';
import { local } from '../support/host.js';
import { webhook } from '../support/servers.js';

function expectMigrated(dir, format, sample = `test/fixtures/state-${format}`) {
  expect(JSON.parse(readFileSync(join(dir, 'state/state.json'), 'utf8')).format).toBe(3);
  for (const name of ['state.json', 'journal.jsonl', 'alerts.json']) {
    expect(readFileSync(join(dir, `state/format-${format}`, name))).toEqual(readFileSync(join(sample, 'state', name)));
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

// These samples are from test/fixtures/record.sh. Beside each state is what the program that wrote it gave as its status.
test.each([1, 2, 3])('a hub and a gateway of format %i open whole, deliver their alerts, and go on', async (format) => {
  const [dir, keys, hook] = [tempDir(), keyPair(), await webhook()];
  const sample = `test/fixtures/state-${format}`;
  cpSync(sample, dir, { recursive: true });
  // The sample has no private key, so the fleet changes to a new one.
  cpSync(keys.key, join(dir, 'hub/hub.key'));
  const json = (path) => JSON.parse(readFileSync(join(dir, path), 'utf8'));
  let now = Date.parse(json('hub/status.json').lastPass) + 60_000;
  const clock = () => new Date(now++).toISOString();
  const open = async (host) => {
    const file = join(dir, host, 'config.yaml');
    const text = readFileSync(file, 'utf8').replaceAll('http://127.0.0.1:9', hook.url);
    writeFileSync(file, text.replace('hub.pub', `[hub.pub, ${keys.pub}]`));
    return loadConfig({ config: file });
  };

  const [hub, gate] = [await open('hub'), await open('gateway')];
  for (const [host, config] of Object.entries({ gateway: gate, hub })) {
    const { sources, lists, undelivered } = json(`${host}/status.json`);
    expect(readStatus(config, clock())).toMatchObject({ sources, lists, undelivered });
    const journal = readFileSync(join(sample, host, 'state/journal.jsonl'), 'utf8');
    const queued = Object.values(json(`${host}/state/alerts.json`).outbox)
      .flat()
      .map(({ id, time }) => `${id} ${time}`);
    expect(queued.length).toBeGreaterThan(3);

    hook.received.length = 0;
    const { outcome } = await runPass(config, clock);
    expect(outcome.exporters.filter(({ status }) => status === 'failed')).toEqual([]);
    expect(hook.received.map(({ id, time }) => `${id} ${time}`)).toEqual(expect.arrayContaining(queued));
    expect(Object.values(readStatus(config, clock()).undelivered)).toEqual([0, 0]);
    const after = readFileSync(join(config.stateDir, 'journal.jsonl'), 'utf8');
    expect(after.slice(0, journal.length)).toBe(journal);
    expect(after.slice(journal.length)).not.toMatch(/"action":"(?!configure)/);
    expect(verifyState(config).ok).toBe(true);
    if (format < 3) expectMigrated(join(dir, host), format, join(sample, host));
  }

  const { digest } = json('hub/status.json').sources[SOURCE].held;
  await approve(hub, clock, SOURCE, digest);
  const status = format === 1 ? 'held' : 'changed';
  expect((await runPass(gate, clock)).outcome.sources[SOURCE]).toMatchObject({ status, digest });
});

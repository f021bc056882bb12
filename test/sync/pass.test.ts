import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { fingerprint, gateway, holdLock } from '../support/gateway.js';
import { local } from '../support/host.js';
import { needs } from '../support/needs.js';
import { webhook } from '../support/servers.js';

const COMMON = SAMPLE['common-crawlers'];
const statuses = (results) => Object.values(results).map(({ status }) => status);

test('a second pass over the same ranges, reordered and newer, rewrites status.json alone', async () => {
  const gate = gateway();
  expect(statuses((await gate.json()).data.sources)).toEqual(Array(5).fill('new'));
  const [before, status] = [gate.exported(), gate.out('json/status.json')];
  gate.publish({ 'common-crawlers': COMMON.toReversed() });
  const { exitCode, data } = await gate.json();
  expect([exitCode, ...statuses(data.sources), ...statuses(data.exporters)]).toEqual([
    0,
    ...Array(8).fill('unchanged'),
  ]);
  expect(gate.exported()).toEqual(before);
  expect(gate.out('json/status.json')).not.toBe(status);
});

test('a source that fails keeps its list while the others advance, and 1 outranks 3', async () => {
  const gate = gateway();
  await gate.run();
  gate.publish({
    'common-crawlers': '<html>',
    'special-crawlers': [...SAMPLE['special-crawlers'], '108.177.99.0/27'],
    'user-triggered-fetchers': ['107.178.0.0/27'],
  });
  const { exitCode, data } = await gate.json();
  expect([exitCode, ...statuses(data.sources)]).toEqual([1, 'failed', 'changed', 'held', 'unchanged', 'unchanged']);
  expect(data.sources['special-crawlers']).toMatchObject({ added: ['108.177.99.0/27'], removed: [] });
  expect(JSON.parse(gate.out('json/ranges.json')).lists.google_crawlers.ipv4).toEqual([
    ...COMMON.slice(0, 40),
    ...SAMPLE['special-crawlers'].slice(0, 40),
    '108.177.99.0/27',
  ]);
  const { sources, time } = JSON.parse(gate.out('json/status.json'));
  expect(Object.values(sources).map(({ lastSuccess }) => lastSuccess === time)).toEqual([
    false,
    true,
    false,
    true,
    true,
  ]);
  const status = await gate.run('status');
  expect([status.exitCode, status.stdout]).toEqual([
    1,
    expect.stringMatching(/files only[\s\S]*file refused[\s\S]*change held/),
  ]);
});

test('a list is filled only once all its sources have a snapshot', async () => {
  const gate = gateway();
  gate.publish({ 'special-crawlers': '' });
  await gate.run();
  expect(readdirSync(join(gate.stateDir, 'out/json'))).toEqual(['status.json']);
  expect(gate.out('nftables/sets.nft').match(/.*google_crawlers_v4.*/g)).toEqual([
    'add set inet filter google_crawlers_v4 { type ipv4_addr; flags interval; }',
  ]);
  expect(gate.out('nftables/sets.nft')).toContain('add element inet filter google_user_fetchers_v4');
});

test('a list that gains a source which fails keeps every byte it had', async () => {
  const gate = gateway();
  await gate.run();
  const before = gate.exported();
  gate.configure({
    sources: { naverbot: {} },
    lists: { google_crawlers: ['common-crawlers', 'special-crawlers', 'naverbot'] },
  });
  expect((await gate.run()).exitCode).toBe(1);
  expect(gate.exported()).toEqual(before);
});

test('an exporter that fails stops no other, and the next pass tries it again', async () => {
  const gate = gateway({ exporters: [{ type: 'nftables', dir: 'blocked' }, { type: 'json' }] });
  writeFileSync(join(gate.dir, 'blocked'), '');
  const first = await gate.json();
  expect([first.exitCode, ...statuses(first.data.exporters)]).toEqual([1, 'failed', 'changed']);
  expect(first.stderr).toMatch(/nftables: export failed.*blocked\/sets.nft: not a directory/);
  rmSync(join(gate.dir, 'blocked'));
  const second = await gate.json();
  expect([second.exitCode, ...statuses(second.data.exporters)]).toEqual([0, 'changed', 'unchanged']);
  expect(second.stderr).toContain('Resolved: nftables: export failed');
  expect(second.stderr).not.toContain('drift');
});

test('an edited or deleted export is put back and reported, and a stranger beside it is left alone', async () => {
  const gate = gateway();
  await gate.run();
  const [original, folder] = [gate.out('json/ranges.json'), join(gate.stateDir, 'out')];
  writeFileSync(join(folder, 'json/ranges.json'), '{}');
  writeFileSync(join(folder, 'json/notes.txt'), 'mine');
  rmSync(join(folder, 'ipset'), { recursive: true });
  const { stderr } = await gate.run();
  expect(stderr).toMatch(/ranges.json had been edited[\s\S]*sets.ipset had been deleted/);
  expect([gate.out('json/ranges.json'), gate.out('json/notes.txt')]).toEqual([original, 'mine']);
});

describe('the digests', () => {
  needs('jq');

  test('can be recomputed by the commands in the docs', async () => {
    const gate = gateway();
    await gate.run();
    const commands = readFileSync('docs/exporters.md', 'utf8').match(/^jq .*/gm);
    const outputs = await Promise.all(
      commands.map((command) => local.sh(command, { cwd: join(gate.stateDir, 'out/json') })),
    );
    const { digest, sources } = JSON.parse(gate.out('json/ranges.json'));
    expect(outputs).toEqual([`${sources['common-crawlers'].digest}  -`, `${digest}  -`, 'true']);
  });
});

describe('a dry run', () => {
  test('with no snapshot says so, and creates nothing', async () => {
    const gate = gateway();
    const { exitCode, stdout } = await gate.run('--dry-run');
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('no snapshot to compare with')]);
    expect((await gate.run('--dry-run', 'sync', '--exit-code')).exitCode).toBe(4);
    expect(existsSync(gate.stateDir)).toBe(false);
  });

  test('warns of a stale feed, which changes no exit code', async () => {
    const gate = gateway();
    expect((await gate.json('--dry-run')).data.warnings).toEqual([]);
    gate.publish({ 'common-crawlers': COMMON }, '2024-01-01T00:00:00.000Z');
    const { exitCode, stdout } = await gate.run('--dry-run');
    expect(stdout).toContain('Warning: common-crawlers: feed is stale. Its creationTime, 2024-01-01, is');
    expect(exitCode).toBe(0);
  });

  test('shows the plan that sync then carries out, with no write, lock or alert', async () => {
    const hook = await webhook();
    const gate = gateway({ metrics: {}, alerts: [{ type: 'webhook', url: hook.url }] });
    await gate.run();
    expect((await gate.run('--dry-run', '--exit-code')).exitCode).toBe(0);
    gate.publish({ 'common-crawlers': [...COMMON.slice(1), '66.249.79.0/27'], 'special-crawlers': ['108.177.0.0/27'] });
    const free = await holdLock(gate);
    const [before, alerts] = [fingerprint(gate.stateDir), hook.received.length];
    const { exitCode, stdout } = await gate.run('--dry-run');
    expect(exitCode).toBe(3);
    expect(stdout).toMatch(/the guard passes it\n {4}- 66.249.0.0\/27\n {4}\+ 66.249.79.0\/27\nspecial-crawlers +held/);
    expect(stdout).toMatch(/nftables +would change.*\n +update .*sets.nft/);
    const plan = await gate.json('--dry-run');
    expect([fingerprint(gate.stateDir), hook.received.length]).toEqual([before, alerts]);
    await free();
    expect((await gate.json()).data).toEqual({ ...plan.data, dryRun: false });
  });
});

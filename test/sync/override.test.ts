import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';

const SOURCE = 'common-crawlers';
const BASE = SAMPLE[SOURCE];

async function started() {
  const gate = gateway();
  await gate.run();
  return {
    ...gate,
    /** Publishes the list less its first prefixes, and syncs. */
    async drop(count: number) {
      gate.publish({ [SOURCE]: BASE.slice(count) });
      const { exitCode, stderr, data } = await gate.json();
      return { exitCode, stderr, ...data.sources[SOURCE] };
    },
    dropped: () => 40 - JSON.parse(gate.out('json/ranges.json')).sources[SOURCE].ipv4.length,
  };
}

test('approve takes the start of a digest, needs no feed, and exports at once', async () => {
  const gate = await started();
  const { exitCode, digest } = await gate.drop(20);
  expect([exitCode, gate.dropped()]).toEqual([3, 0]);
  rmSync(gate.feeds, { recursive: true });
  expect((await gate.run()).exitCode).toBe(1);
  expect((await gate.run('approve', SOURCE, digest.slice(0, 6).toUpperCase())).exitCode).toBe(0);
  expect(gate.dropped()).toBe(20);
  gate.publish(SAMPLE);
  expect(await gate.drop(20)).toMatchObject({ exitCode: 0, status: 'unchanged' });
});

test('a newer held change replaces the older, alerts anew, and alone can be approved', async () => {
  const gate = await started();
  const first = await gate.drop(20);
  expect((await gate.drop(20)).stderr).toBe('');
  const second = await gate.drop(25);
  expect(second.stderr).toContain(`approve ${SOURCE} ${second.digest.slice(0, 12)}`);
  const refused = await gate.run('approve', SOURCE, first.digest);
  expect([refused.exitCode, refused.stderr]).toEqual([
    1,
    expect.stringContaining(`has been replaced. The change now held is ${second.digest.slice(0, 12)}`),
  ]);
  expect(gate.dropped()).toBe(0);
});

test('a rollback that names its snapshot withdraws that one, once', async () => {
  const gate = await started();
  const [first, second] = [await gate.drop(1), await gate.drop(2)];
  const rollBack = async (digest) => [(await gate.run('rollback', SOURCE, digest)).exitCode, gate.dropped()];
  expect(await rollBack(first.digest)).toEqual([1, 2]);
  expect(await rollBack('latest')).toEqual([2, 2]);
  expect(await rollBack(second.digest.slice(0, 12))).toEqual([0, 1]);
  expect(await rollBack(second.digest)).toEqual([0, 1]);
});

test('a feed that turns normal ends the hold', async () => {
  const gate = await started();
  const { digest } = await gate.drop(20);
  expect(await gate.drop(0)).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('Resolved') });
  expect((await gate.run('approve', SOURCE, digest)).stderr).toContain('has no held change');
});

test.each([
  [['approve', SOURCE, ''], 2, 'is not a digest'],
  [['approve', 'googlebot', 'abcd'], 2, 'there is no source "googlebot"'],
  [['approve', SOURCE, 'abcd', '--dry-run'], 2, '--dry-run goes with sync only'],
  [['rollback', SOURCE], 1, 'no earlier snapshot'],
])('%j exits %i: %s', async (args, code, message) => {
  const { exitCode, stderr } = await (await started()).run(...args);
  expect([exitCode, stderr]).toEqual([code, expect.stringContaining(message)]);
});

test('each rollback steps further back, and holds every change until the next approval', async () => {
  const gate = await started();
  await gate.drop(1);
  await gate.drop(2);
  await gate.run('rollback', SOURCE);
  expect(gate.dropped()).toBe(1);
  await gate.run('rollback', SOURCE);
  expect(gate.dropped()).toBe(0);

  const again = await gate.drop(2);
  expect(again).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('the list that was rolled back') });
  expect(again.stderr + (await gate.run('status')).stdout).not.toContain('approve common');
  await gate.drop(0);
  gate.publish({ [SOURCE]: [...BASE, '66.249.79.0/27'] });
  const other = (await gate.json()).data.sources[SOURCE];
  expect(other.status).toBe('held');
  await gate.run('approve', SOURCE, other.digest);
  expect((await gate.drop(0)).status).toBe('changed');
});

test('status shows that a source is pinned, and its command ends that once the feed is normal', async () => {
  const gate = await started();
  await gate.drop(1);
  await gate.run('rollback', SOURCE);
  await gate.drop(0);
  const { exitCode, stdout } = await gate.run('status');
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining('every change will be held')]);
  await gate.run('approve', .../ approve (\S+) (\w+)/.exec(stdout).slice(1));
  expect((await gate.drop(2)).status).toBe('changed');
  await gate.run('rollback', SOURCE);
  expect(gate.dropped()).toBe(0);
});

test('review shows a held change from the state alone, merged, with its new networks', async () => {
  const gate = await started();
  expect(await gate.run('review')).toMatchObject({ exitCode: 0, stdout: 'No change is held.' });
  gate.publish({ [SOURCE]: [...BASE.slice(1), '66.249.79.0/27', '66.249.79.32/27', '9.9.9.0/27'] });
  await gate.run();
  rmSync(gate.feeds, { recursive: true });
  const { exitCode, stdout } = await gate.run('review', SOURCE);
  expect(exitCode).toBe(3);
  expect(stdout).toMatch(
    /\n {2}- 66.249.0.0\/27\n {2}\+ 9.9.9.0\/27 +\(new network.*\n {2}\+ 66.249.79.0\/26\nAccept: .* approve common-crawlers \w{12}$/,
  );
  expect((await gate.json('review')).data.held).toMatchObject([{ source: SOURCE, newNetworks: ['9.9.9.0/27'] }]);
});

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { readHealth, statusExitCode } from '../../src/health/health.js';
import { rollBack } from '../../src/sync/override.js';
import { startDaemon } from '../support/daemon.js';
import { feedText, SAMPLE } from '../support/feeds.js';
import { gateway } from '../support/gateway.js';
import { webhook } from '../support/servers.js';
import { timeline } from '../support/timeline.js';

const COMMON = SAMPLE['common-crawlers'];

async function watched(settings = {}) {
  const line = await timeline('common-crawlers', {}, settings);
  const health = () => readHealth(line.config, line.clock());
  return {
    ...line,
    kinds: () => health().conditions.map(({ kind }) => kind),
    code: () => statusExitCode(health()),
    status: () => JSON.parse(line.out('json/status.json')),
  };
}

test('a daily pass is not overdue, and none at all is', async () => {
  const line = await watched();
  expect([line.code(), line.kinds()]).toEqual([1, ['overdue']]);
  await line.pass(COMMON);
  line.wait(1.9);
  expect(line.code()).toBe(0);
  line.wait(0.2);
  expect([line.code(), line.kinds()]).toEqual([1, ['overdue']]);
});

test.each(['SIGTERM', 'SIGKILL'])('a daemon ended by %s is ill health until a pass runs', async (signal) => {
  const gate = gateway();
  const daemon = await startDaemon(gate);
  await gate.run();
  expect((await gate.run('status')).exitCode).toBe(0);
  const sixHoursOn = new Date(Date.now() + 6 * 3600_000).toISOString();
  expect(readHealth(await gate.config(), sixHoursOn).conditions[0].lines[0]).toContain('has not run');
  daemon.child.kill(signal);
  await daemon.child;
  expect(await gate.run('status')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('has stopped') });
  await gate.run();
  expect((await gate.run('status')).exitCode).toBe(0);
});

test('a frozen feed stops the heartbeat and shuts the gate, but sync still exits 0', async () => {
  const hook = await webhook();
  const gate = gateway({ alerts: [{ type: 'heartbeat', url: hook.url }] });
  gate.publish({ 'common-crawlers': COMMON }, new Date(Date.now() - 300 * 86_400_000).toISOString());
  expect([(await gate.run()).exitCode, (await gate.run('status')).exitCode, hook.received]).toEqual([0, 1, []]);
  expect(JSON.parse(gate.out('json/status.json')).ok).toBe(false);
});

test.each([
  ['the same', COMMON],
  ['other', COMMON.slice(1)],
])(
  'an undated file with %s prefixes turns off neither the replay check nor the one for staleness',
  async (_, prefixes) => {
    const line = await watched();
    await line.pass(COMMON);
    await line.pass(feedText(prefixes, null));
    expect((await line.pass(COMMON.slice(2), '2026-12-01T00:00:00.000Z')).reasons.join()).toContain('is older than');
    line.wait(22);
    await line.pass(feedText(prefixes, null));
    expect(line.kinds()).toEqual(['stale']);
  },
);

test('the gate stays open through a long hold and a rollback, and a failed download only runs it out', async () => {
  const line = await watched();
  await line.pass(COMMON);
  line.wait(30);
  await line.pass(COMMON.slice(1));
  await rollBack(line.config, line.clock, 'common-crawlers');
  expect(line.status()).toMatchObject({ ok: true, validUntil: '2027-02-02T00:00:00.000Z' });
  line.wait(30);
  await line.pass(COMMON.slice(1));
  expect([line.code(), line.status()]).toMatchObject([1, { ok: true, validUntil: '2027-03-04T00:00:00.000Z' }]);
  line.wait(5);
  await line.pass('');
  expect(line.status()).toMatchObject({ ok: true, validUntil: '2027-03-04T00:00:00.000Z' });
});

test('a download that a fast clock dated a year ahead does not hold the gate open', async () => {
  const line = await watched();
  line.wait(365);
  await line.pass(COMMON);
  line.wait(-365);
  await line.pass('');
  expect(line.status().validUntil).toBeNull();
});

test('an exporter that fails shuts the gate in the same pass, and status.json keeps to its schema', async () => {
  const gate = gateway({ exporters: [{ type: 'json' }, { type: 'text', dir: 'blocked/text' }] });
  writeFileSync(join(gate.dir, 'blocked'), '');
  await gate.run();
  const status = JSON.parse(gate.out('json/status.json'));
  expect(status).toMatchObject({ ok: false, exporters: { json: { status: 'ok' }, text: { status: 'failed' } } });
  const schema = z.fromJSONSchema(JSON.parse(readFileSync('config/status.schema.json', 'utf8')));
  expect([schema.safeParse(status).error, schema.safeParse({}).success]).toEqual([undefined, false]);
});

test('a channel that has failed for a day is told to the others, and stops the heartbeat', async () => {
  const [dead, live, beat] = [await webhook(), await webhook(), await webhook()];
  dead.status = 500;
  const alerts = [
    { type: 'slack', url: dead.url },
    { type: 'webhook', url: live.url },
    { type: 'heartbeat', url: beat.url },
  ];
  const line = await watched({ alerts });
  await line.pass(COMMON);
  line.wait(0.9);
  await line.pass(COMMON);
  expect([line.code(), beat.received.length]).toEqual([0, 2]);
  line.wait(0.1);
  await line.pass(COMMON);
  expect([line.code(), beat.received.length, live.received.at(-1).id]).toEqual([1, 2, 'channel:slack']);
  expect(line.status().ok).toBe(true);
  dead.status = 200;
  await line.pass(COMMON);
  expect([line.code(), beat.received.length, live.received.at(-1).status]).toEqual([0, 3, 'resolved']);
});

test('a heartbeat that is withheld is not down, and one that is down can recover', async () => {
  const beat = await webhook();
  const line = await watched({ alerts: [{ type: 'heartbeat', url: beat.url }] });
  beat.status = 500;
  await line.pass(COMMON);
  line.wait(3);
  await line.pass(COMMON.slice(20));
  expect(line.kinds()).toEqual(['held']);
  await line.pass(COMMON);
  expect(line.kinds()).toEqual(['channel']);
  beat.status = 200;
  await line.pass(COMMON);
  expect(line.code()).toBe(0);
});

test('a pass that was killed before it had exported is ill health', async () => {
  const gate = gateway({ exporters: [{ module: './die.mjs', apply: true }] });
  const live = "{ read: () => ({ sets: new Map() }), apply: () => process.kill(process.pid, 'SIGKILL') }";
  writeFileSync(join(gate.dir, 'die.mjs'), `export default { type: 'die', render: () => ({ a: '' }), live: ${live} };`);
  expect((await gate.run()).signal).toBe('SIGKILL');
  const { conditions } = readHealth(await gate.config(), new Date(Date.now() + 600_000).toISOString());
  expect(conditions).toMatchObject([
    { kind: 'exporter', lines: expect.arrayContaining(['Cause: the last update was cut short.']) },
  ]);
});

import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { launchDaemon, startDaemon } from '../support/daemon.js';
import { SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall } from '../support/firewall.js';
import { gateway } from '../support/gateway.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { serve, webhook } from '../support/servers.js';

const EVERY_SECOND = '* * * * * *';
const COMMON = SAMPLE['common-crawlers'];

test('it runs a pass at start and on the schedule, and SIGTERM ends it cleanly', async () => {
  const gate = gateway({ schedule: EVERY_SECOND });
  const daemon = await startDaemon(gate);
  gate.publish({ 'common-crawlers': COMMON.slice(1) });
  await until(() => !gate.out('json/ranges.json').includes(COMMON[0]));
  daemon.child.kill('SIGTERM');
  expect((await daemon.child).exitCode).toBe(0);
  expect(daemon.output()).toMatch(/Stopped.\n$/);
});

test('a pass that outlasts the schedule is never joined by another, nor does it hold up SIGTERM', async () => {
  let requests = 0;
  const from = await serve(() => requests++);
  const daemon = launchDaemon(gateway({ from, schedule: EVERY_SECOND, download: { timeoutSeconds: 600 } }));
  await until(() => requests === 5);
  await sleep(3000);
  daemon.child.kill('SIGTERM');
  expect([(await daemon.child).exitCode, requests]).toEqual([0, 5]);
  expect(daemon.output()).not.toMatch(/failed|Warning/);
});

test('passes that fail do not end it, and alert once', async () => {
  const gate = gateway({ schedule: EVERY_SECOND });
  await gate.run();
  const stateFile = join(gate.stateDir, 'state.json');
  const whole = readFileSync(stateFile);
  writeFileSync(stateFile, '{');
  const daemon = launchDaemon(gate);
  await until(() => daemon.output().includes('is damaged'));
  await sleep(3000);
  writeFileSync(stateFile, whole);
  await until(() => daemon.output().includes('Resolved: crawlgate: pass failed'));
  expect(daemon.output().match(/is damaged/g)).toHaveLength(1);
});

test('SIGHUP reloads, and a bad configuration leaves the old one in force', async () => {
  const hook = await webhook();
  const settings = { schedule: EVERY_SECOND, alerts: [{ type: 'webhook', url: hook.url }] };
  const gate = gateway(settings);
  const daemon = await startDaemon(gate);
  gate.configure({ shedule: 'x' });
  daemon.child.kill('SIGHUP');
  await until(() => hook.received.some(({ kind, text }) => kind === 'config' && text.includes('shedule')));
  gate.publish({ 'common-crawlers': COMMON.slice(1) });
  await until(() => !gate.out('json/ranges.json').includes(COMMON[0]));
  gate.configure({ ...settings, exporters: [{ type: 'text' }] });
  daemon.child.kill('SIGHUP');
  await until(() => hook.received.some(({ kind, status }) => kind === 'config' && status === 'resolved'));
  expect(existsSync(join(gate.stateDir, 'out/text'))).toBe(true);
});

test('an approval while it runs takes effect, and stays', async () => {
  const gate = gateway({ schedule: EVERY_SECOND });
  const daemon = await startDaemon(gate);
  gate.publish({ 'common-crawlers': COMMON.slice(20) });
  const digest = await until(() => /approve common-crawlers (\w+)/.exec(daemon.output())?.[1]);
  expect((await gate.run('approve', 'common-crawlers', digest)).exitCode).toBe(0);
  await until(
    () =>
      daemon
        .passes()
        .slice(-2)
        .join()
        .match(/nothing changed/g)?.length === 2,
  );
  expect(gate.out('json/ranges.json')).not.toContain(COMMON[0]);
  expect(daemon.output()).not.toContain('drift');
  expect((await gate.run('history', '--verify')).exitCode).toBe(0);
});

describe('with no download', () => {
  needs(...FIREWALL);

  test('a flushed ruleset, a deleted element and an added one are each repaired with one alert, and deleted state by a pass', async () => {
    const harms = {
      'your rules are not': 'nft flush ruleset',
      'had lost 66.249.3.0/27': 'nft delete element inet filter google_crawlers_v4 { 66.249.3.0/27 }',
      'ever published 9.9.9.9/32': 'nft add element inet filter google_crawlers_v4 { 9.9.9.9 }',
    };
    const trials = Object.entries(harms).map(async ([message, harm]) => {
      const gate = await firewall(['nftables'], { schedule: '0 0 29 2 *' });
      const daemon = await startDaemon(gate, gate.host);
      const whole = await gate.entries('google_crawlers_v4');
      await gate.host.sh(harm);
      await until(() => daemon.output().includes(message), 35);
      expect(await gate.entries('google_crawlers_v4')).toEqual(whole);
      expect(daemon.passes()).toHaveLength(1);
      await daemon.pass();
      daemon.child.kill();
      expect((await daemon.child).all.match(/drift found/g)).toHaveLength(1);
    });
    const deleted = async () => {
      const gate = await firewall(['nftables'], { schedule: '0 0 29 2 *' });
      const daemon = await startDaemon(gate, gate.host);
      const file = gate.out('nftables/sets.nft');
      rmSync(gate.stateDir, { recursive: true });
      await until(() => daemon.output().match(/first snapshot taken/g).length === 10, 45);
      expect(gate.out('nftables/sets.nft')).toBe(file);
    };
    await Promise.all([...trials, deleted()]);
  });
});

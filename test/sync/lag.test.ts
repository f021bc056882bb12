import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall, standIns } from '../support/firewall.js';
import { gateway } from '../support/gateway.js';
import { needs } from '../support/needs.js';

const SOURCE = 'common-crawlers';
const [OLD, NEW] = ['66.249.200', '66.249.201'];
const withPrefixes = (...networks) => ({ [SOURCE]: [...SAMPLE[SOURCE], ...networks.map((each) => `${each}.0/28`)] });

/** Its Cloud Armor policy has room for ten prefixes more than the sample has. */
async function fullPolicy() {
  const gate = gateway({ exporters: [{ type: 'text' }, { type: 'cloud-armor', maxRules: 17 }] });
  gate.publish(withPrefixes(OLD));
  expect((await gate.run('sync')).exitCode).toBe(0);
  const actions = async () => (await gate.json('history', '--source', 'cloud-armor')).data.entries;
  return { ...gate, actions, ask: (network) => gate.json('history', '--address', `${network}.1`) };
}

const tooMany = Array.from({ length: 10 }, (_, index) => `66.249.${210 + index}`);

test('history tells which exporter missed a change, and what it may have kept, until it catches up', async () => {
  const gate = await fullPolicy();
  gate.publish(withPrefixes(NEW, ...tooMany));
  expect((await gate.run('sync')).exitCode).toBe(1);
  await gate.run('sync');
  const [lag, ...others] = await gate.actions();
  expect([lag, others]).toMatchObject([{ action: 'lag', reasons: [expect.stringContaining('the limit is 17')] }, []]);

  const kept = { from: lag.time, until: null, reason: 'lagging', subject: 'cloud-armor' };
  expect((await gate.ask(OLD)).data).toMatchObject({ spans: [{ until: lag.time }], unknown: [kept] });
  expect((await gate.ask(NEW)).data).toMatchObject({ details: [{ targets: ['text'] }], unknown: [] });
  const now = new Date().toISOString();
  const later = await gate.json('history', '--address', `${OLD}.1`, '--at', now);
  expect([later.data.spans, later.exitCode]).toEqual([null, 1]);
  expect((await gate.json('history', '--at', now)).data.lagging).toEqual(['cloud-armor']);

  gate.configure({ exporters: [{ type: 'text' }, { type: 'cloud-armor', maxRules: 18 }] });
  expect((await gate.run('sync')).exitCode).toBe(0);
  const [, resume] = await gate.actions();
  expect(resume.action).toBe('resume');
  expect((await gate.ask(OLD)).data.unknown).toEqual([{ ...kept, until: resume.time }]);
  expect((await gate.ask(NEW)).data.details.at(-1).targets).toEqual(['text', 'cloud-armor']);
  await gate.run('history', '--html', join(gate.dir, 'history.html'));
  expect(readFileSync(join(gate.dir, 'history.html'), 'utf8')).toContain('cloud-armor had missed a change');
});

test('a failure while no list changes is no lag', async () => {
  const gate = await fullPolicy();
  gate.configure({ exporters: [{ type: 'text' }, { type: 'cloud-armor', maxRules: 2 }] });
  expect((await gate.run('sync')).exitCode).toBe(1);
  expect(await gate.actions()).toEqual([]);
});

test('what a target still holds after the state was lost is unknown, and not nothing, while downloads fail', async () => {
  const exporters = [{ type: 'nftables', dir: 'nft' }];
  const gate = gateway({ exporters });
  await gate.run();
  rmSync(gate.stateDir, { recursive: true });
  gate.configure({ exporters, from: 'nowhere' });
  await gate.run();
  const then = new Date().toISOString();
  gate.configure({ exporters });
  await gate.run();
  const { data, exitCode } = await gate.json('history', '--address', '66.249.1.1', '--at', then);
  expect([data.spans, data.unknown, exitCode]).toMatchObject([null, [{ reason: 'lost' }], 1]);
  expect((await gate.json('history', '--at', new Date().toISOString())).exitCode).toBe(0);
});

test('an exporter that writes nothing while one list waits is not named for the others', async () => {
  const gate = gateway({ exporters: [{ type: 'json' }, { type: 'nftables' }] });
  gate.publish({ 'user-triggered-agents': 'not a file of ranges' });
  await gate.run();
  gate.publish(withPrefixes(NEW));
  await gate.run();
  const named = async (address) => (await gate.json('history', '--address', address)).data.details;
  for (const address of ['66.249.1.1', `${NEW}.1`])
    expect(await named(address)).toMatchObject([{ targets: ['nftables'] }]);
  expect((await gate.json('history', '--at', new Date().toISOString())).data.targets.google_crawlers).toEqual([
    'nftables',
  ]);
  gate.publish({ 'user-triggered-agents': SAMPLE['user-triggered-agents'] });
  await gate.run();
  expect((await named(`${NEW}.1`)).at(-1).targets).toEqual(['json', 'nftables']);
});

describe('in the kernel', () => {
  needs(...FIREWALL);

  test('after a kill between record and export, history denies nothing that the kernel kept', async () => {
    const gate = await firewall(['nftables']);
    gate.publish(withPrefixes(OLD));
    await gate.run();
    gate.publish(withPrefixes(NEW));
    const nft = 'case "$*" in *--check*) ;; *"delete element"*) kill -9 $PPID; exit 1;; esac; exec $REAL "$@"';
    const env = standIns({ nft });
    expect((await gate.host.crawlgate(['--config', gate.file], { env })).signal).toBe('SIGKILL');
    expect(await gate.entries('google_crawlers_v4')).toContain(`${OLD}.0/28`);

    const then = new Date().toISOString();
    const ask = async (network, time) => (await gate.json('history', '--address', `${network}.1`, '--at', time)).data;
    const expectUnknown = async () => {
      expect(await ask(OLD, then)).toMatchObject({
        spans: null,
        unknown: [{ reason: 'lagging', subject: 'nftables' }],
      });
      expect((await ask(NEW, then)).details).toMatchObject([{ targets: [] }]);
    };
    await expectUnknown();
    await gate.run();
    await expectUnknown();
    expect(await ask(OLD, new Date().toISOString())).toMatchObject({ spans: [], unknown: [] });
  });
});

import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { FIREWALL, firewall } from '../support/firewall.js';
import { gateway, holdLock } from '../support/gateway.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { webhook } from '../support/servers.js';

test.each([
  [
    { lists: { google_crawlers: ['common-crawlers', 'user-triggered-fetchers'] } },
    "admits every customer of Google's cloud",
  ],
  [
    { sources: { 'special-crawlers': { enabled: false } } },
    'is now made of common-crawlers; it was made of common-crawlers, special-crawlers',
  ],
  [
    { exporters: [{ type: 'text', lists: ['google_crawlers', 'google_customer_fetchers'] }] },
    'get google_crawlers, google_customer_fetchers',
  ],
  [
    { sources: { 'common-crawlers': { guard: { holdNewNetworks: false } } } },
    'For common-crawlers, guard.holdNewNetworks is now false; it was true.',
  ],
  [
    { sources: { 'common-crawlers': { url: 'https://me:hunter2@mirror.example/a.json?token=hunter2' } } },
    'url is now https://mirror.example/a.json (query ',
  ],
])('%j is journalled and alerted, once', async (change, text) => {
  const hook = await webhook();
  const settings = { exporters: [{ type: 'text' }], alerts: [{ type: 'webhook', url: hook.url }] };
  const gate = gateway(settings);
  await gate.run();
  gate.configure({ ...settings, ...change });
  await gate.run();
  await gate.run();
  expect(hook.received.slice(5)).toMatchObject([{ kind: 'configure', text: expect.stringContaining(text) }]);
  expect((await gate.json('history')).data.entries.at(-1).reasons.join()).toContain(text);
  const { stdout } = await gate.run('history');
  expect(stdout).not.toContain('hunter2');
  expect(stdout.match(/user-triggered-agents\.json; /g)).toHaveLength(1);
});

describe('in the kernel', () => {
  needs(...FIREWALL);

  test.each([
    ['replaced', { type: 'ipset', apply: true }],
    ['given another table', { type: 'nftables', apply: true, table: 'inet gate' }],
    ['no longer applied', { type: 'nftables' }],
  ])('the sets of an exporter that is %s are left, and are ill health until forgotten', async (_, exporter) => {
    const gate = await firewall(['nftables']);
    await gate.run();
    await gate.loadRules();
    const whole = await gate.entries('google_crawlers_v4');
    gate.configure({ exporters: [exporter] });
    expect((await gate.run()).stderr).toMatch(
      /nftables: no longer updated.*live nftables sets in the table inet filter[\s\S]*forget nftables/,
    );
    expect([(await gate.run('status')).exitCode, await gate.entries('google_crawlers_v4')]).toEqual([1, whole]);
    expect((await gate.run('forget', 'nftables')).stderr).toContain('Resolved: nftables: no longer updated');
    expect([(await gate.run()).stderr, (await gate.run('status')).exitCode]).toEqual(['', 0]);
  });

  test('an exporter that is configured again is well again', async () => {
    const gate = await firewall(['nftables']);
    await gate.run();
    gate.configure({ exporters: [{ type: 'text', dir: 'text' }] });
    await gate.run();
    gate.configure({
      exporters: [
        { type: 'nftables', apply: true },
        { type: 'text', dir: 'text' },
      ],
    });
    await gate.run();
    expect((await gate.run('status')).exitCode).toBe(0);
  });

  test('until it is forgotten, the sets of an exporter that has left come back at boot', async () => {
    const gate = await firewall(['ipset']);
    await gate.run();
    const whole = await gate.entries('google_crawlers_v4');
    gate.configure({ exporters: [{ type: 'text' }] });
    await gate.host.sh('ipset destroy');
    await gate.run('restore');
    await gate.loadRules();
    expect(await gate.entries('google_crawlers_v4')).toEqual(whole);
  });

  test('a daemon does not undo a list that sync has added', async () => {
    const gate = await firewall(['nftables'], { schedule: '* * * * * *' });
    const daemon = await startDaemon(gate, gate.host);
    gate.configure({ lists: { mine: ['common-crawlers'] } });
    await until(async () => (await gate.run()).exitCode === 0);
    await until(() => /Configuration reloaded[\s\S]*Pass done/.test(daemon.output()));
    expect(await gate.entries('mine_v4')).toHaveLength(40);
    expect(daemon.output()).not.toContain('list removed');
  });

  test.each([
    ['a mistyped key', (gate) => gate.configure({ shedule: 'x' }), 2, 'shedule: unknown key'],
    ['broken YAML', (gate) => writeFileSync(gate.file, '{ stateDir: state, exporters: [\n'), 2, 'invalid YAML'],
    ['a mistyped stateDir', (gate) => writeFileSync(gate.file, 'statedir: state\n'), 2, 'statedir: unknown key'],
    ['a held lock', holdLock, 1, 'state.lock is held by'],
  ])('under %s, restore fills the sets and then reports the fault', async (_, harm, code, message) => {
    const gate = await firewall(['ipset', 'nftables']);
    await gate.run();
    const entries = () => Promise.all(['ipset', 'nftables'].map((type) => gate.entries('google_crawlers_v4', type)));
    const whole = await entries();
    await gate.host.sh('nft flush ruleset; ipset destroy');
    await harm(gate);
    expect(await gate.run('restore')).toMatchObject({ exitCode: code, stderr: expect.stringContaining(message) });
    await gate.loadRules();
    expect(await entries()).toEqual(whole);
  });
});

test.each([
  ['an empty file', '', 'the file is empty'],
  ['a file that moves the state', 'stateDir: elsewhere\nfrom: feeds\n', 'which takes a restart'],
])('the daemon refuses to reload %s, and says so on the old channels', async (_, content, cause) => {
  const hook = await webhook();
  const gate = gateway({ alerts: [{ type: 'webhook', url: hook.url }] });
  const daemon = await startDaemon(gate);
  writeFileSync(gate.file, content);
  daemon.child.kill('SIGHUP');
  await until(() => hook.received.some(({ kind, text }) => kind === 'config' && text.includes(cause)));
  expect(daemon.output()).not.toContain('reloaded');
});

test('a channel hears that a reload has removed it', async () => {
  const hook = await webhook();
  const gate = gateway({ alerts: [{ type: 'webhook', url: hook.url }] });
  const daemon = await startDaemon(gate);
  gate.configure({});
  await daemon.pass();
  expect(hook.received.at(-1).title).toBe('crawlgate: alert channel removed');
});

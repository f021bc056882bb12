import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { EXPORTERS } from '../../src/exporters/registry.js';
import { approve } from '../../src/sync/override.js';
import { runPass } from '../../src/sync/pass.js';
import { tempDir } from '../support/cleanup.js';
import { block, SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall, standIns } from '../support/firewall.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { needs } from '../support/needs.js';

const COMMON = SAMPLE['common-crawlers'];
const HALVED = { 'common-crawlers': COMMON.slice(20) };
const NAVER = block('125.209', '4806', 8);

/** A gateway whose exports lie outside its state, synced once. `pass` gives the sources that are not simply taken. */
async function exported(exporters, settings = {}) {
  const all = { exporters: exporters.map((entry) => ({ dir: `out/${entry.type}`, ...entry })), ...settings };
  const gate = gateway(all);
  const pass = async () => {
    const { sources } = (await runPass(await gate.config(), systemClock)).outcome;
    return Object.fromEntries(
      Object.entries(sources).filter(([, { status }]) => ['held', 'failed', 'changed'].includes(status)),
    );
  };
  await pass();
  return {
    ...gate,
    pass,
    configure: (next) => gate.configure({ ...all, ...next }),
    lose: () => rmSync(gate.stateDir, { recursive: true }),
    files: () => fingerprint(join(gate.dir, 'out'), 'status.json'),
  };
}

test.each([...EXPORTERS.keys()])(
  'with the state lost, the files of %s hold a halved feed, and take the good one',
  async (type) => {
    const gate = await exported([{ type }]);
    const lists = () =>
      Object.entries(gate.files()).filter(([name]) => !name.startsWith('mirror') || name.includes('common'));
    const before = lists();
    gate.lose();
    gate.publish(HALVED);
    expect((await gate.pass())['common-crawlers']?.status).toBe('held');
    if (!type.endsWith('-verdict')) expect(lists()).toEqual(before);
    gate.publish({ 'common-crawlers': COMMON });
    if (!type.endsWith('-verdict')) expect(await gate.pass()).toEqual({});
  },
);

test('a plug-in whose format shows no address is guarded by its bytes', async () => {
  const module = join(tempDir(), 'packed.mjs');
  writeFileSync(module, `export default { type: 'packed', render: (lists) => ({ 'all.bin': btoa(lists[0].ipv4) }) };`);
  const gate = await exported([{ module, dir: 'out/packed' }]);
  gate.lose();
  gate.publish(HALVED);
  expect((await gate.pass())['common-crawlers'].reasons.join()).toContain('It would change the files of packed');
});

test.each([
  ['json', 'ranges.json', ''],
  ['json', 'ranges.json', '{\n  "schemaVersion": 1,'],
  ['mirror', 'common-crawlers.json', ''],
])('with the state lost, a file of %s that was cut short holds a halved feed', async (type, name, rest) => {
  const gate = await exported([{ type }]);
  writeFileSync(join(gate.dir, 'out', type, name), rest);
  gate.lose();
  gate.publish(HALVED);
  expect((await gate.pass())['common-crawlers']?.status).toBe('held');
});

test('a runner that keeps only its output takes an ordinary change, and otherwise rewrites status.json alone', async () => {
  const gate = gateway({ exporters: [{ type: 'json' }, { type: 'aws-wafv2' }] });
  const afresh = () => {
    for (const name of readdirSync(gate.stateDir))
      if (name !== 'out') rmSync(join(gate.stateDir, name), { recursive: true });
    return gate.json();
  };
  await gate.run();
  const before = gate.exported();
  gate.publish(SAMPLE);
  expect(await afresh()).toMatchObject({
    exitCode: 0,
    data: { sources: { 'common-crawlers': { status: 'unchanged' } } },
  });
  expect(gate.exported()).toEqual(before);
  gate.publish({ 'common-crawlers': COMMON.slice(1) }, '2026-01-01T00:00:00.000Z');
  expect((await afresh()).data.sources['common-crawlers'].reasons.join()).toContain('is older than');
  gate.publish({ 'common-crawlers': COMMON.slice(1) });
  expect(await afresh()).toMatchObject({
    exitCode: 0,
    data: { sources: { 'common-crawlers': { removed: [COMMON[0]] } } },
  });
  expect(gate.out('aws-wafv2/google_crawlers_v4.update.json')).not.toContain(COMMON[0]);
});

test('a list is judged as a whole, with the difference and every approval that it needs', async () => {
  const gate = await exported([{ type: 'nftables' }, { type: 'cloud-armor' }]);
  gate.lose();
  gate.publish({ ...HALVED, 'special-crawlers': '' });
  expect((await gate.pass())['common-crawlers'].reasons.join()).toContain('That waits for special-crawlers');
  gate.publish({ 'special-crawlers': SAMPLE['special-crawlers'] });
  const { exitCode, stderr } = await gate.run();
  expect([exitCode, stderr]).toEqual([
    3,
    expect.stringContaining('In nftables, google_crawlers would lose 20 ranges (66.249.0.0/27,'),
  ]);
  const approvals = new Map(
    [...stderr.matchAll(/ approve (\S+) (\w+)/g)].map(([, source, digest]) => [source, digest]),
  );
  expect([...approvals.keys()]).toEqual(['common-crawlers', 'special-crawlers']);

  const rules = () => readdirSync(join(gate.dir, 'out/cloud-armor')).length - 1;
  for (const [source, digest] of approvals) {
    expect(rules()).toBe(16);
    await approve(await gate.config(), systemClock, source, digest);
  }
  expect(rules()).toBe(14);
  expect(readFileSync(join(gate.dir, 'out/nftables/sets.nft'), 'utf8')).not.toContain(COMMON[0]);
  expect(await gate.run()).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining('drift') });
});

test('a ranges.json that another target contradicts is not believed', async () => {
  const gate = await exported([{ type: 'json' }, { type: 'text' }]);
  const other = await exported([{ type: 'json' }], {
    sources: { 'common-crawlers': { guard: { maxRemovedPercent: 100 } } },
  });
  other.publish(HALVED);
  await other.pass();
  cpSync(join(other.dir, 'out/json'), join(gate.dir, 'out/json'), { recursive: true });
  gate.lose();
  gate.publish(HALVED);
  expect(Object.keys(await gate.pass())).toEqual(['common-crawlers', 'special-crawlers']);
});

test.each([false, true])(
  'a new source is simply new, in a list or with one of its own (state lost: %s)',
  async (lost) => {
    const gate = await exported([{ type: 'json' }, { type: 'azure-front-door' }]);
    if (lost) gate.lose();
    gate.publish({ naverbot: NAVER, daumbot: block('203.133', '4807', 4) });
    gate.configure({
      sources: { naverbot: {}, daumbot: {} },
      lists: { google_crawlers: ['common-crawlers', 'special-crawlers', 'naverbot'], daum: ['daumbot'] },
      exporters: [
        { type: 'json', dir: 'out/json' },
        { type: 'azure-front-door', dir: 'out/azure-front-door', lists: ['google_crawlers', 'daum'] },
      ],
    });
    expect(await gate.pass()).toEqual({});
    expect(readFileSync(join(gate.dir, 'out/azure-front-door/front-door-rules.json'), 'utf8')).toMatch(
      /125.209.*203.133/s,
    );
  },
);

test('a checkout that moves, with its state and its exports, leaves nothing behind', async () => {
  const gate = await exported([{ type: 'json' }]);
  const moved = tempDir();
  cpSync(gate.dir, moved, { recursive: true });
  const { exitCode, stderr } = await local.crawlgate(['--config', join(moved, 'config.yaml')]);
  expect([exitCode, stderr]).toEqual([0, '']);
});

test('a state folder that is moved away from the exports leaves nothing behind', async () => {
  const gate = await exported([{ type: 'json' }]);
  const stateDir = join(tempDir(), 'state');
  cpSync(gate.stateDir, stateDir, { recursive: true });
  gate.configure({ stateDir });
  expect([(await gate.run()).stderr, (await gate.run('status')).exitCode]).toEqual([
    expect.not.stringContaining('warning'),
    0,
  ]);
});

describe.each(['nftables', 'ipset'])('in the kernel, with %s', (type) => {
  needs(...FIREWALL);

  test('full sets hold a halved feed under another state folder', async () => {
    const gate = await firewall([type]);
    await gate.run();
    const whole = await gate.entries('google_crawlers_v4');
    gate.publish(HALVED);
    const elsewhere = ['--state-dir', tempDir()];
    expect((await gate.run('--dry-run', ...elsewhere)).exitCode).toBe(3);
    expect([(await gate.run(...elsewhere)).exitCode, await gate.entries('google_crawlers_v4')]).toEqual([3, whole]);
    gate.publish(SAMPLE);
    expect((await gate.run(...elsewhere)).exitCode).toBe(0);
  });

  test('full sets that could not be read when the state was lost are kept until a person approves', async () => {
    const gate = await firewall([type]);
    await gate.run();
    const whole = await gate.entries('google_crawlers_v4');
    rmSync(gate.stateDir, { recursive: true });
    gate.publish(HALVED);
    await gate.host.crawlgate(['--config', gate.file], { env: standIns({ nft: 'exit 1', ipset: 'exit 1' }) });
    const { exitCode, stdout } = await gate.run();
    expect([exitCode, await gate.entries('google_crawlers_v4')]).toEqual([1, whole]);
    expect(Object.values(gate.exported()).join()).toContain(COMMON[0]);
    for (const [, ...words] of stdout.matchAll(/ approve (\S+) (\w+)/g)) await gate.run('approve', ...words);
    expect([(await gate.run()).exitCode, (await gate.entries('google_crawlers_v4')).length]).toEqual([0, 60]);
  });

  test('a hold outlasts a boot, whether or not the sets were saved', async () => {
    const gate = await firewall([type]);
    await gate.run();
    const whole = await gate.entries('google_crawlers_v4');
    rmSync(gate.stateDir, { recursive: true });
    gate.publish(HALVED);
    await gate.run();
    const reboot = async () => {
      await gate.host.sh('nft flush ruleset; ipset destroy');
      await gate.run('restore');
      return [(await gate.run()).exitCode, await gate.entries('google_crawlers_v4')];
    };
    expect(await reboot()).toEqual([3, whole]);
    rmSync(join(gate.stateDir, 'out'), { recursive: true });
    expect(await reboot()).toEqual([3, []]);
  });

  test('a list that is removed while the state is lost keeps its sets declared, and empty', async () => {
    const exporters = [{ type, apply: true, dir: 'sets' }];
    const gate = await firewall([type], { exporters });
    gate.configure({ lists: { mine: ['common-crawlers'] } });
    await gate.run();
    gate.configure({});
    rmSync(gate.stateDir, { recursive: true });
    expect((await gate.run()).stderr).toContain('The list mine is no longer configured');
    expect([await gate.entries('mine_v4'), JSON.stringify(fingerprint(join(gate.dir, 'sets')))]).toEqual([
      [],
      expect.stringContaining('mine_v4'),
    ]);
  });

  test('after a boot with no state, the sets are filled from the file that survives', async () => {
    const gate = await firewall([], {
      exporters: [{ type, apply: true, ...(type === 'nftables' && { dir: 'boot' }) }],
    });
    mkdirSync(join(gate.dir, 'boot'));
    await gate.run();
    expect(existsSync(join(gate.dir, 'boot', type === 'ipset' ? 'ipset.ipset' : 'sets.nft'))).toBe(true);
    const [whole, kept] = [await gate.entries('google_crawlers_v6', type), fingerprint(join(gate.dir, 'boot'))];
    rmSync(gate.stateDir, { recursive: true });
    await gate.host.sh('nft flush ruleset; ipset destroy');
    await gate.run('restore');
    expect([await gate.entries('google_crawlers_v6', type), fingerprint(join(gate.dir, 'boot'))]).toEqual([
      whole,
      kept,
    ]);
  });
});

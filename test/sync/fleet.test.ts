import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/base/time.js';
import { readHealth } from '../../src/health/health.js';
import { dryRun, reconcile, runPass } from '../../src/sync/pass.js';
import { describeOutcome } from '../../src/sync/report.js';
import { NO_DECISION } from '../../src/sync/survey.js';
import { tempDir } from '../support/cleanup.js';
import { feedText, SAMPLE } from '../support/feeds.js';
import { fleet, keyPair, SOURCE } from '../support/fleet.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { needs } from '../support/needs.js';
import { serveFolder } from '../support/servers.js';

const COMMON = SAMPLE[SOURCE];
const GROWN = [...COMMON, '66.249.79.0/27'];
const STATE = ['state.json', 'journal.jsonl', 'files'];

test("an approval and a rollback travel, and the gateway's journal says who decided and why", async () => {
  const { clock, hub, gate, publish, read } = await fleet();
  const { digest } = await publish(COMMON.slice(20));
  expect((await read()).status).toBe('unchanged');
  await hub.approve(digest, { by: 'noc', reason: 'CHG-1' });
  const preview = describeOutcome(await dryRun(await gate.config(), clock)).join('\n');
  expect(preview).toMatch(/prefixes; it skips the guard\n +The hub .* approved/);
  expect(await read()).toMatchObject({ status: 'changed', digest });
  expect(await gate.lastEntry()).toMatchObject({
    action: 'accept',
    origin: expect.stringMatching(/mirror\/common-crawlers.json$/),
    hub: [{ action: 'approve', by: 'noc', reason: 'CHG-1' }],
    reasons: [expect.stringMatching(/^The hub .* approved \w{12} at .*, for noc: "CHG-1"/)],
  });
  await hub.rollBack({ reason: 'INC-2' });
  expect((await read()).added).toHaveLength(20);
  expect(await gate.lastEntry()).toMatchObject({ hub: [{ action: 'rollback', reason: 'INC-2' }] });
});

test("a gateway's own rollback still pins it", async () => {
  const { gate, publish, read } = await fleet();
  await publish(GROWN);
  await read();
  await gate.rollBack();
  await publish([...GROWN, '66.249.78.0/27']);
  expect((await read()).status).toBe('held');
});

test.each([
  [
    'altered',
    ({ mirror }) => writeFileSync(join(mirror, 'special-crawlers.json'), feedText(SAMPLE['special-crawlers'].slice(1))),
    'special-crawlers.json is not the file that the manifest names',
  ],
  ['half copied', ({ mirror }) => rmSync(join(mirror, 'user-triggered-agents.json')), 'the mirror is half copied'],
  ['unsigned', ({ mirror }) => rmSync(join(mirror, 'manifest.sig')), 'the mirror is unsigned'],
  [
    'altered in its manifest',
    ({ mirror }) => writeFileSync(join(mirror, 'manifest.json'), ' ', { flag: 'a' }),
    'the signature of manifest.json is not good',
  ],
  [
    'signed by another key',
    async ({ hub, signedBy }) => {
      hub.configure(signedBy(keyPair().key));
      await hub.pass();
    },
    'signed by another key',
  ],
  [
    'replayed',
    async ({ mirror, hub, read }) => {
      const old = tempDir();
      cpSync(mirror, old, { recursive: true });
      await hub.rollBack();
      await read();
      cpSync(old, mirror, { recursive: true });
    },
    'is older than one already read',
  ],
  [
    'dated three days ahead',
    async ({ time, hub }) => {
      time.now += 3 * DAY;
      await hub.pass();
      time.now -= 3 * DAY;
    },
    'is in the future',
  ],
])('a mirror that is %s changes nothing, and the alert says so', async (_, harm, cause) => {
  const all = await fleet();
  const { gate, hub, clock } = all;
  const before = gate.exported();
  await all.publish(GROWN);
  await harm(all);
  const { sources } = await gate.pass();
  expect(Object.values(sources).map(({ status }) => status)).toEqual(Array(5).fill('failed'));
  expect(gate.exported()).toEqual(before);
  expect(readHealth(await gate.config(), clock()).conditions[0]).toMatchObject({
    title: `${SOURCE}: mirror refused`,
    lines: expect.arrayContaining([expect.stringContaining(cause)]),
  });
  hub.configure(all.signedBy(all.keys.key));
  await hub.pass();
  expect((await all.read()).status).not.toBe('failed');
});

test('a hub that has gone quiet is ill health, and the lists run out', async () => {
  const { time, clock, gate } = await fleet();
  time.now += 3 * DAY;
  await gate.pass();
  expect(readHealth(await gate.config(), clock())).toMatchObject({ healthy: false, conditions: [{ kind: 'quiet' }] });
  expect(JSON.parse(gate.out('json/status.json')).validUntil < clock()).toBe(true);
});

test('the first snapshot of a rebuilt hub meets the guard, until someone there vouches for it', async () => {
  const { mirror, time, hub, publish, read } = await fleet();
  for (const dir of [mirror, hub.stateDir]) rmSync(dir, { recursive: true });
  time.now += 1000;
  expect((await publish(COMMON.slice(20))).status).toBe('new');
  expect((await read()).status).toBe('held');
  const { status, digest } = await publish(COMMON.slice(21));
  expect([status, (await read()).status]).toEqual(['changed', 'held']);
  await hub.approve(digest);
  expect((await read()).status).toBe('changed');
});

test('a hub that has lost its state takes its mirror back, unless that was altered', async () => {
  const { mirror, hub, publish, read } = await fleet();
  rmSync(hub.stateDir, { recursive: true });
  expect([(await publish(COMMON.slice(1))).status, (await read()).status]).toEqual(['changed', 'changed']);
  rmSync(hub.stateDir, { recursive: true });
  writeFileSync(join(mirror, `${SOURCE}.json`), feedText(GROWN));
  expect([(await publish(COMMON.slice(1))).status, (await read()).status]).toEqual(['held', 'failed']);
});

test.each([
  ['keeps only its output', ({ stateDir }) => STATE.map((name) => rmSync(join(stateDir, name), { recursive: true }))],
  [
    'has recovered its state',
    async ({ stateDir, run }) => {
      writeFileSync(join(stateDir, 'state.json'), '');
      expect((await run('recover')).stdout).toContain('are whole');
    },
  ],
])('a gateway that %s still refuses a replay', async (_, damage) => {
  const { mirror, hub, gate, publish, read } = await fleet();
  await hub.approve((await publish([...COMMON, '9.9.9.0/24'])).digest);
  const old = tempDir();
  cpSync(mirror, old, { recursive: true });
  await hub.rollBack();
  await read();
  cpSync(old, mirror, { recursive: true });
  await damage(gate);
  expect((await read()).reasons[0]).toContain('is older than one already read');
});

test('a rollback outlives the state, in a signed mirror and in status.json', async () => {
  const { hub, gate, publish, read } = await fleet();
  await publish(GROWN);
  await read();
  await gate.rollBack();
  for (const name of STATE) rmSync(join(gate.stateDir, name), { recursive: true });
  expect((await read()).status).toBe('held');
  await hub.rollBack();
  rmSync(hub.stateDir, { recursive: true });
  expect((await publish(GROWN)).status).toBe('held');
});

test('a hub that signs but cannot download is quiet too', async () => {
  const { time, clock, hub, gate } = await fleet();
  rmSync(hub.feeds, { recursive: true });
  time.now += 3 * DAY;
  await hub.pass();
  await gate.pass();
  expect(readHealth(await gate.config(), clock()).conditions).toMatchObject([{ kind: 'quiet' }]);
});

test('keys rotate with no outage, over HTTP too', async () => {
  const { keys, mirror, hub, gate, signedBy, read } = await fleet();
  const next = keyPair();
  gate.configure({
    from: await serveFolder(local, mirror),
    fromKeyFile: [keys.pub, next.pub],
    exporters: [{ type: 'json' }],
  });
  expect((await read()).status).toBe('unchanged');
  hub.configure(signedBy(next.key));
  await hub.pass();
  expect((await read()).status).toBe('unchanged');
});

test('a dry run and a repair need no key, and a pass without it leaves the mirror as it was', async () => {
  const { keys, mirror, clock, hub, read } = await fleet();
  const key = readFileSync(keys.key);
  rmSync(keys.key);
  const repair = async () => (await reconcile(await hub.config(), clock, 'check', NO_DECISION)).outcome.exporters[0];
  rmSync(join(mirror, `${SOURCE}.json`));
  expect((await repair()).status).toBe('changed');
  const before = fingerprint(mirror);
  hub.publish({ [SOURCE]: GROWN });
  expect((await dryRun(await hub.config(), clock)).exporters[0].status).toBe('changed');
  expect((await hub.pass()).exporters[0].reasons[0]).toContain('hub.key: no such file');
  expect([(await repair()).status, fingerprint(mirror), (await read()).status]).toEqual([
    'failed',
    before,
    'unchanged',
  ]);
  writeFileSync(keys.key, key);
  await hub.pass();
  expect((await read()).status).toBe('changed');
});

test('the journal tells when a key is replaced, or no longer asked for, and a repair records neither', async () => {
  const { keys, mirror, clock, gate } = await fleet();
  cpSync(keyPair().pub, keys.pub);
  await gate.pass();
  expect((await gate.lastEntry()).reasons).toEqual([expect.stringMatching(/fromKeyFile is now \w{12}; it was \w{12}/)]);
  gate.configure({ from: mirror, exporters: [{ type: 'json' }] });
  await reconcile(await gate.config(), clock, 'check', NO_DECISION);
  expect((await gate.lastEntry()).settings.fromKeys).toHaveLength(1);
  await gate.pass();
  expect(await gate.lastEntry()).toMatchObject({
    settings: { from: mirror, fromKeys: [] },
    reasons: [expect.stringContaining('fromKeyFile is now none')],
  });
});

test('a mirror whose key cannot be read is not recorded as unsigned', async () => {
  const [{ mirror, clock }, gate] = [await fleet(), gateway()];
  await runPass(await gate.config(), clock);
  gate.configure({ from: mirror, fromKeyFile: 'missing.pub' });
  await runPass(await gate.config(), clock);
  expect((await gate.run('history')).stdout).not.toContain(mirror);
});

test('the command in a message works where the mirror is named by --from alone', async () => {
  const { keys, mirror, gate, publish } = await fleet();
  await publish(GROWN);
  await gate.pass();
  await gate.rollBack();
  gate.configure({ from: undefined, fromKeyFile: keys.pub, exporters: [{ type: 'json' }] });
  await gate.run('--from', mirror);
  const [, words] = /Review: +crawlgate (.*)/.exec((await gate.run('status', '--from', mirror)).stdout);
  expect((await local.crawlgate(words.split(' '))).exitCode).toBe(3);
});

test('a key of another kind is refused by name', async () => {
  const { hub, signedBy } = await fleet();
  hub.configure(signedBy(keyPair('P-384').key));
  expect((await hub.pass()).exporters[0].reasons[0]).toContain('is not an ECDSA P-256 private key');
});

describe('with openssl', () => {
  needs('openssl');

  test("the manual's commands make a key, and verify what it signs", async () => {
    const hub = gateway({ exporters: [{ type: 'mirror', dir: '.', keyFile: 'hub.key' }] });
    const [make, publish, verify] = readFileSync('docs/operating.md', 'utf8')
      .replaceAll('/etc/crawlgate/secrets/', '')
      .match(/openssl .*/g);
    await local.sh(`${make}; ${publish}`, { cwd: hub.dir });
    await hub.run();
    expect(await local.sh(verify, { cwd: hub.dir })).toBe('Verified OK');
  });
});

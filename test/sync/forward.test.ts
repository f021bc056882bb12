import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { readHealth } from '../../src/health/health.js';
import { makeReport } from '../../src/history/report.js';
import { record } from '../../src/state/record.js';
import { advance, currentFeed, readState } from '../../src/state/state.js';
import { reconcile, runPass } from '../../src/sync/pass.js';
import { NO_DECISION } from '../../src/sync/survey.js';
import { tempDir } from '../support/cleanup.js';
import { feedText, SAMPLE } from '../support/feeds.js';
import { fleet, SOURCE } from '../support/fleet.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { until } from '../support/host.js';
import { serve } from '../support/servers.js';

const COMMON = SAMPLE[SOURCE];
const GROWN = [...COMMON, '66.249.79.0/27'];
const STRANGE = [...COMMON, '9.9.9.0/24'];

/** Copies folders, and gives the function that puts them back. */
function backUp(...folders) {
  const copies = folders.map((folder) => [folder, tempDir()]);
  for (const [folder, copy] of copies) cpSync(folder, copy, { recursive: true });
  return () => {
    for (const [folder, copy] of copies) {
      rmSync(folder, { recursive: true });
      cpSync(copy, folder, { recursive: true });
    }
  };
}

/** Each makes a backup, lets a person decide at the hub, and gives the function that restores the backup. */
const DECISIONS = {
  async 'a rollback'({ hub, publish, read }, folders) {
    await publish(GROWN);
    await read();
    const restore = backUp(...folders);
    await hub.rollBack();
    return restore;
  },
  async 'a rollback of a change that the gateway never saw'({ hub, publish }, folders) {
    await publish(GROWN);
    const restore = backUp(...folders);
    await hub.rollBack();
    return restore;
  },
  async 'an approval'({ hub, publish }, folders) {
    await hub.approve((await publish([...COMMON, '8.8.8.0/24'])).digest);
    const restore = backUp(...folders);
    await hub.approve((await publish(STRANGE)).digest);
    return restore;
  },
};

const inForce = async (member) => currentFeed(readState(await member.config()), SOURCE).digest;
const forgetDecisions = ({ stateDir }) => {
  const path = join(stateDir, 'state.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), hubDecisions: undefined }));
};
const keepOnlyOutput = ({ stateDir }) => {
  for (const name of ['state.json', 'journal.jsonl', 'files']) rmSync(join(stateDir, name), { recursive: true });
};

test.each([
  ...Object.keys(DECISIONS).map((lost) => [lost, 'has its state', () => {}]),
  ['a rollback', 'has only its journal to tell, as under 0.2.0', forgetDecisions],
  ['a rollback', 'keeps only its output', keepOnlyOutput],
])('a hub and mirror that lost %s are held by a gateway that %s, until an approval there', async (lost, _, harm) => {
  const all = await fleet();
  const { hub, gate, mirror, clock, read } = all;
  const restore = await DECISIONS[lost](all, [hub.stateDir, mirror]);
  await read();
  const before = gate.exported();
  restore();
  await hub.pass();
  harm(gate);
  for (const _ of [1, 2]) {
    const { status, reasons } = await read();
    expect([status, reasons[0]]).toEqual(['held', expect.stringContaining('no record of its own decision')]);
  }
  expect(gate.exported()).toEqual(before);
  expect(readHealth(await gate.config(), clock()).conditions).toMatchObject([{ kind: 'held' }]);

  const digest = await inForce(hub);
  await hub.approve(digest);
  expect(await read()).toMatchObject({ status: 'changed', digest });
});

test.each(Object.keys(DECISIONS))(
  'a hub that lost %s leaves its newer mirror alone, until an approval',
  async (lost) => {
    const all = await fleet();
    const { hub, mirror, clock, read } = all;
    const restore = await DECISIONS[lost](all, [hub.stateDir]);
    await read();
    const before = fingerprint(mirror);
    restore();
    const digest = await inForce(hub);
    const refusal = {
      status: 'failed',
      reasons: [
        expect.stringMatching(
          lost === 'an approval'
            ? /newer than the state.* approve /
            : `To repeat it: .* rollback ${SOURCE} ${digest.slice(0, 12)}`,
        ),
      ],
    };
    expect((await reconcile(await hub.config(), clock, 'check', NO_DECISION)).outcome.exporters).toMatchObject([
      refusal,
    ]);
    expect((await hub.pass()).exporters).toMatchObject([refusal]);
    expect(fingerprint(mirror)).toEqual(before);
    await hub.approve(digest);
    expect(await read()).toMatchObject({ status: 'changed', digest });
  },
);

test('the same rollback, made again at a restored hub, serves as that approval', async () => {
  const all = await fleet();
  const restore = await DECISIONS['a rollback'](all, [all.hub.stateDir]);
  await all.read();
  restore();
  expect((await all.hub.rollBack()).outcome.exporters[0].status).not.toBe('failed');
  expect((await all.read()).status).toBe('unchanged');
});

test('a restored hub that lost only a routine change serves nothing older, and catches up by itself', async () => {
  const { hub, mirror, publish } = await fleet();
  const restore = backUp(hub.stateDir);
  await publish(GROWN);
  const before = fingerprint(mirror);
  restore();
  await publish('not a file of ranges');
  expect(fingerprint(mirror)).toEqual(before);
  hub.publish({ [SOURCE]: [...GROWN, '66.249.78.0/27'] });
  expect((await hub.pass()).exporters[0].status).toBe('changed');
});

test('an approval that a gateway has had vouches for no snapshot from before its own', async () => {
  const { hub, mirror, publish, read } = await fleet();
  await hub.approve((await publish(STRANGE)).digest);
  const restore = backUp(hub.stateDir, mirror);
  hub.publish({ [SOURCE]: [...STRANGE, '66.249.79.0/27'] }, new Date(Date.now() + 60_000).toISOString());
  await hub.pass();
  await read();
  restore();
  await publish('not a file of ranges');
  expect((await read()).status).toBe('held');
});

test('a hub that takes its mirror back keeps the history of its decisions', async () => {
  const { hub, publish, read } = await fleet();
  await hub.approve((await publish(STRANGE)).digest);
  await read();
  rmSync(hub.stateDir, { recursive: true });
  await publish([...STRANGE, '66.249.79.0/27']);
  expect((await read()).status).toBe('changed');
});

test.each(['nftables', 'mirror'])(
  'with no state, a filled %s target is evidence against an old signed copy',
  async (type) => {
    const { hub, gate, mirror, publish, read } = await fleet({ exporters: [{ type: 'json' }, { type, dir: 'kept' }] });
    await hub.approve((await publish(COMMON.slice(30))).digest);
    const replay = backUp(mirror);
    await hub.rollBack();
    await read();
    const before = fingerprint(join(gate.dir, 'kept'));
    rmSync(gate.stateDir, { recursive: true });
    replay();
    expect([(await read()).status, (await read()).status]).toEqual(['held', 'held']);
    expect(fingerprint(join(gate.dir, 'kept'))).toEqual(before);
  },
);

test('the report counts a decision at the hub once, however many entries tell of it', async () => {
  const { hub, gate, clock, publish, read } = await fleet();
  await hub.approve((await publish(STRANGE)).digest);
  await read();
  const config = await gate.config();
  const state = readState(config);
  const { seq, time, actor, prev, hash, ...again } = state.entries.at(-1);
  record(state, advance(state, { events: [again] }, clock()));
  expect(makeReport(config, {}, clock()).history.decisions).toMatchObject([{ action: 'approve', atHub: true }]);
});

test('a slow pass does not undo a newer one, though the file has no date', async () => {
  let published = COMMON;
  const waiting = [];
  let isSlow = false;
  const from = await serve((request, response) => {
    const name = request.url.slice(1, -'.json'.length);
    const body = feedText(name === SOURCE ? published : SAMPLE[name], null);
    if (isSlow && name === SOURCE) waiting.push(() => response.end(body));
    else response.end(body);
  });
  const gate = gateway({ from });
  const pass = async () => (await runPass(await gate.config(), systemClock)).outcome.sources[SOURCE];
  await pass();
  isSlow = true;
  const slow = pass();
  const answer = await until(() => waiting[0]);
  [isSlow, published] = [false, GROWN];
  const { digest } = await pass();
  answer();
  expect(await slow).toMatchObject({ status: 'unchanged', digest });
  expect(await inForce(gate)).toBe(digest);
});

// Random runs of a signed hub that is backed up and restored, and of a gateway that is served old copies of its mirror.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempDir } from '../../support/cleanup.js';
import { SAMPLE } from '../../support/feeds.js';
import { fleet, SOURCE } from '../../support/fleet.js';
import { checkRuns, SEQUENCES, step } from './runs.js';

const USUAL = SAMPLE[SOURCE];
const FEEDS = {
  usual: USUAL,
  grown: [...USUAL, '66.249.77.0/27'],
  'grown otherwise': [...USUAL, '66.249.78.0/27'],
  halved: USUAL.slice(20),
};

const isDecision = ({ action }) => action === 'approve' || action === 'rollback';

function replace(to: string, from: string) {
  rmSync(to, { recursive: true, force: true });
  cpSync(from, to, { recursive: true });
}

function copyOf(dir: string) {
  const copy = join(tempDir(), 'copy');
  replace(copy, dir);
  return copy;
}

/** The gateway reads what is served. `known` is the last manifest whose snapshot it had in force. */
async function follow(world) {
  const held = () => readFileSync(join(world.gate.dir, 'text/google_crawlers.txt'), 'utf8');
  const { issued, sources } = JSON.parse(readFileSync(join(world.mirror, 'manifest.json'), 'utf8'));
  const { history } = sources[SOURCE];
  const before = held();
  const { status } = await world.read();
  if (held() !== before) {
    expect(world.known, 'a gateway with no state changed what it admits').toBeDefined();
    expect(issued >= world.known.issued, 'it followed an old copy').toBe(true);
    const taken = world.known.history.findLast(isDecision);
    const isOnRecord = !taken || history.some((entry) => isDecision(entry) && entry.time >= taken.time);
    expect(isOnRecord, 'it followed a hub that had lost a decision').toBe(true);
  }
  if (status === 'held' || status === 'failed') return;
  const served = readFileSync(join(world.mirror, `${SOURCE}.json`), 'utf8').match(/66\.249\.[\d./]+/g);
  if (status !== 'new') expect(held().match(/66\.249\.[\d./]+/g), 'it differs, and is silent').toEqual(served);
  world.known = { issued, history };
}

/** Something happens at the hub, which may refuse it, and then the gateway may look. */
const atHub = (name: string, act) =>
  fc.constantFrom(true, true, false).map((looks) =>
    step(`${name}${looks ? ', follow' : ''}`, async (world) => {
      await act(world);
      if (looks) await follow(world);
    }),
  );

const refused = (error) => expect(error.message).toMatch(/no held change|no earlier snapshot/);

const STEPS = [
  ...Object.entries(FEEDS).map(([name, feed]) =>
    atHub(`publish ${name}`, async (world) => {
      await world.publish(feed);
    }),
  ),
  atHub('approve', async (world) => world.hub.approve((await world.hub.pass()).sources[SOURCE].digest).catch(refused)),
  atHub('roll back', (world) => world.hub.rollBack().catch(refused)),
  fc.constant(step('back up', (world) => world.backups.push([copyOf(world.hub.stateDir), copyOf(world.mirror)]))),
  ...[true, false].map((withMirror) =>
    atHub(`restore the state${withMirror ? ' and the mirror' : ''}, pass`, async ({ backups, hub, mirror }) => {
      replace(hub.stateDir, backups.at(-1)[0]);
      if (withMirror) replace(mirror, backups.at(-1)[1]);
      await hub.pass();
    }),
  ),
  fc.tuple(fc.nat(3), fc.boolean()).map(([index, loses]) =>
    step(`${loses ? 'lose the state, ' : ''}replay copy ${index}`, async (world) => {
      const current = copyOf(world.mirror);
      if (loses) rmSync(world.gate.stateDir, { recursive: true });
      if (loses) world.known = undefined;
      replace(world.mirror, world.backups[index % world.backups.length][1]);
      await follow(world);
      replace(world.mirror, current);
    }),
  ),
];

test('no backup or replay moves a gateway backwards', { timeout: SEQUENCES * 60_000 }, async () => {
  await checkRuns(STEPS, async () => {
    const world = await fleet({ exporters: [{ type: 'json' }, { type: 'text', dir: 'text' }] });
    const started = { ...world, backups: [[copyOf(world.hub.stateDir), copyOf(world.mirror)]] };
    await follow(started);
    return started;
  });
});

import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { block, SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall } from '../support/firewall.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';

needs(...FIREWALL);

/** For each command. KILLS=100 makes the long run. */
const KILLS = Number(process.env.KILLS ?? 3);
const SOURCE = 'common-crawlers';
const FILES = ['json/ranges.json', 'nftables/sets.nft', 'ipset/sets.ipset'];
const GROWN = [...SAMPLE[SOURCE], '66.249.79.0/27', '2001:4860:4801:ff::/64'];

/** Each brings a synced gateway to the brink, and gives the command's words. */
const COMMANDS = {
  async sync(gate) {
    gate.publish({ [SOURCE]: GROWN });
    return ['sync'];
  },
  async approve(gate) {
    gate.publish({ [SOURCE]: block('66.249', '4801', 20) });
    return ['approve', SOURCE, (await gate.json()).data.sources[SOURCE].digest];
  },
  async rollback(gate) {
    gate.publish({ [SOURCE]: GROWN });
    await gate.run();
    return ['rollback', SOURCE];
  },
};

test.each(Object.keys(COMMANDS))('SIGKILL leaves %s whole', { timeout: 60_000 + KILLS * 30_000 }, async (name) => {
  const gate = await firewall([], {
    exporters: [{ type: 'json' }, { type: 'nftables', apply: true }, { type: 'ipset', apply: true }],
  });
  await gate.run();
  const words = await COMMANDS[name](gate);
  const [saved, lock] = [join(gate.dir, 'saved'), join(gate.stateDir, 'locks/state.lock')];
  cpSync(gate.stateDir, saved, { recursive: true });

  const targets = async () => [
    ...FILES.map(gate.out),
    // nftables changes all its sets in one transaction, and ipset swaps one at a time.
    [
      ...(await gate.entries('google_crawlers_v4', 'nftables')),
      ...(await gate.entries('google_crawlers_v6', 'nftables')),
    ].join(),
    (await gate.entries('google_crawlers_v4', 'ipset')).join(),
    (await gate.entries('google_crawlers_v6', 'ipset')).join(),
  ];
  /** Nothing is written before the lock is taken, so the clock starts there. */
  async function start() {
    const { child } = gate.host.start([process.execPath, CLI, '--config', gate.file, ...words]);
    while (!existsSync(lock) && child.exitCode === null) await sleep(1);
    return { child, since: performance.now() };
  }

  const before = await targets();
  const whole = await start();
  expect((await whole.child).exitCode).toBe(0);
  const duration = performance.now() - whole.since;
  const after = await targets();
  for (const [index, target] of after.entries()) expect(target).not.toBe(before[index]);

  for (let kills = 0; kills < KILLS; ) {
    rmSync(gate.stateDir, { recursive: true });
    cpSync(saved, gate.stateDir, { recursive: true });
    await gate.host.sh(`nft -f ${saved}/out/nftables/sets.nft; ipset restore -f ${saved}/out/ipset/sets.ipset`);
    const { child } = await start();
    await sleep(Math.random() * duration);
    child.kill('SIGKILL');
    if ((await child).signal === 'SIGKILL') kills++;

    for (const [index, target] of (await targets()).entries()) expect([before[index], after[index]]).toContain(target);
    JSON.parse(gate.out('json/status.json'));
    const next = await gate.run();
    expect([0, 3], next.all).toContain(next.exitCode);
    const journal = readFileSync(join(gate.stateDir, 'journal.jsonl'), 'utf8');
    expect(journal).not.toContain('"drift"');
    expect(await targets()).toEqual(name === 'sync' || journal.includes(`"${name}"`) ? after : before);
    expect((await gate.run('history', '--verify')).exitCode).toBe(0);
  }
});

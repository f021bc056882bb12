import { beforeEach, describe, expect, test } from 'vitest';
import { TOUCHING, writeFeeds } from '../support/feeds.js';
import { firewall, NFT_RELEASES, useNft } from '../support/firewall.js';
import { gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';

needs('namespace', 'root', 'debootstrap');

const [V4, V6] = ['google_crawlers_v4', 'google_crawlers_v6'];

describe.each(NFT_RELEASES)('nft %s', (release) => {
  beforeEach(() => useNft(release), 600_000);

  async function synced(before = 'true') {
    const gate = await firewall(['nftables']);
    expect(await gate.host.sh(`${before}; nft --version`)).toContain(`v${/\d\.\d\.\d/.exec(release)[0]} `);
    gate.publish({ 'common-crawlers': TOUCHING });
    expect(await gate.run()).toMatchObject({ exitCode: 0 });
    return { ...gate, both: async () => [...(await gate.entries(V4)), ...(await gate.entries(V6))].sort() };
  }

  test.each([
    ['a table of their own', 'true'],
    [
      "a table with the operator's sets",
      `nft 'table inet filter { set ${V4} { typeof ip saddr; flags interval; size 9000; }; set ssh { type inet_service; }; }'`,
    ],
  ])('the sets are filled, changed and repaired in %s', async (_, before) => {
    const gate = await synced(before);
    const first = await gate.both();
    expect(first).toHaveLength(140 + 80);
    expect((await gate.json()).data.exporters[0].status).toBe('unchanged');

    // One prefix leaves a merged range, which splits it, and one arrives.
    const kept = TOUCHING.filter((prefix) => prefix !== '66.249.66.32/27');
    gate.publish({ 'common-crawlers': [...kept, '2001:4860:4801:f00::/64'] });
    expect(await gate.run()).toMatchObject({ exitCode: 0 });
    const changed = await gate.both();
    expect(changed).toEqual(expect.arrayContaining(['66.249.66.0/27', '66.249.66.64/27', '2001:4860:4801:f00::/64']));
    expect(first.filter((prefix) => !changed.includes(prefix))).toEqual([expect.stringMatching(/^66\.249\./)]);

    await gate.host.sh(`nft 'delete element inet filter ${V4} { 66.249.66.0/27 }'
      nft 'add element inet filter ${V4} { 9.9.9.9 comment "a, } b", 9.9.10.1-9.9.10.2 }'`);
    expect((await gate.run()).stderr).toMatch(/had lost 66.249.66.0\/27[\s\S]*published 9.9.9.9\/32, 9.9.10.1\/32/);
    expect(await gate.both()).toEqual(changed);

    await gate.host.sh('nft flush ruleset');
    expect((await gate.run()).stderr).toContain('The whole table inet filter was gone');
    expect(await gate.both()).toEqual(changed);
  });

  test("the example ruleset loads at boot and again, and leaves another program's table", async () => {
    const gate = await synced();
    const entries = await gate.both();
    await gate.host.sh('nft flush ruleset; nft add table ip docker');
    await gate.loadRules();
    const loaded = await gate.host.sh('nft list ruleset');
    await gate.loadRules();
    await gate.host.sh(`nft -f ${gate.stateDir}/out/nftables/sets.nft`);
    expect([await gate.host.sh('nft list ruleset'), await gate.both()]).toEqual([loaded, entries]);
    expect(loaded).toMatch(/table ip docker.*policy drop/s);
  });

  // Outside a user namespace, where the kernel takes a long transaction.
  test('a list too long for an argument loads, and is then replaced, with no /tmp to write in', async () => {
    const guard = { maxRemovedPercent: 100 };
    const gate = gateway({ exporters: [{ type: 'nftables', apply: true }], sources: { 'common-crawlers': { guard } } });
    const many = (length) =>
      Array.from({ length: 12_000 }, (_, index) => `2001:4860:4801:${(index * 2 + 2).toString(16)}::/${length}`);
    gate.publish({ 'common-crawlers': many(64) });
    writeFeeds(gate.dir, { next: many(65) });
    const script = `mount --bind $0 $0; mount --rbind /tmp /tmp; mount -o remount,bind,ro /tmp
      for length in 64 65; do
        "$@" >&2; nft list set inet filter ${V6} | grep -o ":4801:[^ ]*/$length" | wc -l
        cp $0/next.json $0/feeds/common-crawlers.json
      done`;
    const sync = [process.execPath, CLI, '--config', gate.file];
    const { stdout, stderr } = await local.exec(['unshare', '-nm', 'sh', '-ec', script, gate.dir, ...sync]);
    expect(stdout, stderr).toBe('12000\n12000');
  });
});

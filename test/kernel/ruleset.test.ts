import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { block, SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall, NFT_RELEASES, standIns, useNft } from '../support/firewall.js';
import { local } from '../support/host.js';
import { ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { rulesetText, startNftables } from '../support/rulesets.js';

needs(...FIREWALL);

const SET = 'google_crawlers_v4';
const GROWN = { 'common-crawlers': [...SAMPLE['common-crawlers'], '66.249.78.0/27'] };

/** A gateway whose host loads the ruleset that `text` gives for the exporter's folder. */
async function hosted(text: (dir: string) => string, settings = {}, options = {}) {
  const gate = await firewall(['nftables']);
  const [ruleset, dir] = [join(gate.dir, 'nftables.conf'), join(gate.dir, 'nftables')];
  const configure = (next = {}, more = {}) =>
    gate.configure({
      exporters: [{ type: 'nftables', apply: true, dir, ruleset, ...options, ...more }],
      ...settings,
      ...next,
    });
  const edit = (next: typeof text) => writeFileSync(ruleset, next(dir));
  configure();
  edit(text);
  return {
    ...gate,
    ruleset,
    configure,
    edit,
    sets: () => readFileSync(join(dir, 'sets.nft'), 'utf8'),
    stop: () => gate.host.sh('nft flush ruleset'),
    start: () => gate.host.sh(startNftables(ruleset)),
    /** With no step of crawlgate's around it. */
    load: () => gate.host.sh(`nft -f ${ruleset}`),
  };
}

const declaring =
  (declaration: string, flushes = true) =>
  (dir: string) =>
    rulesetText(dir, declaration, flushes);

describe.each(NFT_RELEASES)('nft %s', (release) => {
  needs('root', 'debootstrap');
  beforeEach(() => useNft(release), 600_000);

  test('a clash outlasts lost state and a pass while nftables is stopped, and ends when it is mended', async () => {
    const gate = await hosted(declaring('timeout', false));
    expect(await gate.run()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('google_crawlers in sets') });
    rmSync(gate.stateDir, { recursive: true });
    await gate.stop();
    expect((await gate.run()).exitCode).toBe(1);
    await gate.start();
    expect(await gate.entries(SET)).toHaveLength(80);
    expect(gate.sets()).toContain('\nadd element inet filter google_user_fetchers_v4');

    gate.edit(declaring('plain'));
    await gate.stop();
    await gate.start();
    expect(gate.sets()).not.toContain('#aside');
    expect(await gate.run()).toMatchObject({ exitCode: 0, stderr: expect.not.stringContaining('drift') });
  });
});

// nft 1.1.3 took 14,000 elements at once.
describe.each(['0.9.8', '1.0.6'])('nft %s', (release) => {
  needs('root', 'debootstrap');
  beforeEach(() => useNft(release), 600_000);

  test('lists that are too long together for a container are set aside, as few as will do', async () => {
    const many = (group: string) =>
      Array.from({ length: 1500 }, (_, at) => `2001:4860:${group}:${(at * 2).toString(16)}::/64`);
    const gate = await hosted(declaring('none'));
    await gate.run();
    await gate.start();
    const guard = { maxAddedPercent: 1e6 };
    const names = ['common-crawlers', 'user-triggered-fetchers', 'user-triggered-fetchers-google'];
    gate.configure({ sources: Object.fromEntries(names.map((name) => [name, { guard }])) });
    let last: { stdout: string };
    for (const [index, name] of names.entries()) {
      gate.publish({ [name]: [...SAMPLE[name], ...many(['4801', '4803', '4804'][index])] });
      last = await gate.run();
    }
    expect(last.stdout).toContain('Message too long');
    expect(gate.sets().match(/^flush set .*_v6/gm).length).toBeGreaterThan(0);
    await gate.stop();
    await gate.load();
    await gate.stop();
    await gate.start();
    for (const list of ['crawlers', 'user_fetchers', 'customer_fetchers'])
      expect((await gate.entries(`google_${list}_v6`)).length).toBeGreaterThanOrEqual(1500);
  });
});

test('a clash that arrives while crawlgate is not looking is set aside by the boot, and is then ill health', async () => {
  const gate = await hosted(declaring('plain'));
  await gate.run();
  gate.edit(declaring('counter'));
  await gate.stop();
  await gate.start();
  expect(await gate.entries(SET)).toHaveLength(80);
  gate.publish(GROWN);
  expect(await gate.run()).toMatchObject({ exitCode: 1, stderr: expect.not.stringContaining('drift') });
  expect(await gate.entries(SET)).toHaveLength(81);
  expect((await gate.json('history', '--address', '66.249.78.1')).data.details).toMatchObject([
    { targets: ['nftables'] },
  ]);
});

test('restore leaves no set in the way of a ruleset that has elements and flushes nothing', async () => {
  const gate = await hosted(declaring('elements', false));
  await gate.run();
  await gate.stop();
  await gate.run('restore');
  await gate.load();
  expect(await gate.host.sh('nft list chain inet filter input')).toContain('policy drop');
});

test('a file that is included from another, by a relative name, is found', async () => {
  const gate = await hosted(() => 'flush ruleset; include "rules/*.conf" # the rest\n');
  mkdirSync(join(gate.dir, 'rules'));
  writeFileSync(join(gate.dir, 'rules/main.conf'), rulesetText(join(gate.dir, 'nftables'), 'counter', false));
  expect((await gate.run()).exitCode).toBe(1);
  expect(gate.sets()).toContain(`#aside flush set inet filter ${SET}`);
});

test.each([
  ['after a string', (dir) => `define WAN = "eth#0"; include "${dir}/*.nft"`],
  ['with no space', (dir) => `include"${dir}/*.nft"`],
  ['after another', (dir) => `include "${dir}/*.none"; include "${dir}/*.nft" # include "gone.nft"`],
])('an include %s is found', async (_, include) => {
  const gate = await hosted((dir) => declaring('counter')(dir).replace(/^include .*/m, include(dir)));
  expect((await gate.run()).exitCode).toBe(1);
  await gate.stop();
  await gate.start();
  expect(await gate.entries(SET)).toHaveLength(80);
});

test('a relative include that nft will not find is no all-clear', async () => {
  const gate = await hosted((dir) => `include "${dir}/../rules/main.conf"\n${declaring('plain')(dir)}`);
  mkdirSync(join(gate.dir, 'rules'));
  mkdirSync(join(gate.dir, 'nftables'));
  writeFileSync(join(gate.dir, 'rules/main.conf'), 'include "beside.conf"\n');
  writeFileSync(join(gate.dir, 'rules/beside.conf'), '');
  await expect(gate.load()).rejects.toThrow('File not found');
  expect((await gate.run()).stderr).toMatch(/would boot open: .*File not found: beside.conf/);
});

test('a clash in one table sets nothing aside in another, whose rules need our declarations', async () => {
  const second = (dir) => `include "${dir}-b/*.nft"\ntable inet b { chain c { ip saddr @${SET} accept; }; }\n`;
  const gate = await hosted(declaring('plain'));
  const [dir, { ruleset }] = [join(gate.dir, 'nftables'), gate];
  const first = { type: 'nftables', apply: true, dir, ruleset };
  gate.configure({ exporters: [first, { ...first, dir: `${dir}-b`, table: 'inet b' }] });
  await gate.run();
  gate.edit(() => declaring('counter')(dir) + second(dir));
  await gate.stop();
  await gate.start();
  expect(await gate.entries(SET)).toHaveLength(80);
  expect((await gate.json()).data.exporters.map(({ status }) => status)).toEqual(['failed', 'unchanged']);
});

test('a ruleset that nothing makes load is alerted, and has no list set aside', async () => {
  const gate = await hosted(declaring('plain'));
  await gate.run();
  const before = gate.sets();
  gate.edit((dir) => `${declaring('plain')(dir)}\nacept\n`);
  await expect(gate.start()).rejects.toThrow('does not load, even with no list');
  expect(await gate.run()).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/would boot open: \S*nftables.conf:\d+/),
  });
  expect([(await gate.run('restore')).exitCode, gate.sets()]).toEqual([1, before]);
  gate.edit(declaring('plain'));
  expect((await gate.run()).exitCode).toBe(0);
});

test('a file that would lose declarations which the ruleset needs is not written', async () => {
  const gate = await hosted(declaring('none'));
  await gate.run();
  gate.configure({}, { table: 'inet other' });
  expect((await gate.run()).stderr).toContain('new sets.nft: it uses a set that only the old one declares');
  await gate.load();
});

describe('a ruleset that only root can read', () => {
  needs('root');

  test('keeps the declarations that its running rules use', async () => {
    const gate = await hosted(declaring('none'));
    await gate.run();
    await gate.load();
    await local.sh(`chown 1 ${gate.ruleset}; chmod 600 ${gate.ruleset}`);
    const before = gate.sets();
    gate.configure({}, { table: 'inet other' });
    expect((await gate.run()).stderr).toContain(
      `rules use ${SET} google_crawlers_v6, which the new sets.nft would not`,
    );
    expect(gate.sets()).toBe(before);
    await gate.host.sh('nft flush chain inet filter input');
    await gate.run();
    expect(gate.sets()).toContain('add table inet other');
  });
});

test('doctor tries a ruleset that was broken since the last pass', async () => {
  const gate = await hosted(declaring('plain'));
  await gate.run();
  gate.edit((dir) => `${declaring('plain')(dir)}\ntabel`);
  expect(await gate.run('doctor')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('would boot open') });
});

test('a new table is no drift', async () => {
  const gate = await hosted(() => '');
  await gate.run();
  gate.configure({}, { table: 'inet other' });
  expect((await gate.run()).stderr).not.toContain('drift');
  expect(await gate.host.sh(`nft list set inet other ${SET}`)).toContain('66.249.0.0/27');
});

describe.each([
  ['held', block('125.209', '4806', 4), 3],
  ['failing', '<html>', 1],
])("the operator's own set, while a list of its name is %s", (_, feed, code) => {
  const withList = { sources: { naverbot: {} }, lists: { partners: ['naverbot'] } };
  const keeping = (elements: string) => (dir: string) =>
    `flush ruleset\ntable inet filter { set partners_v4 { type ipv4_addr; flags interval; elements = { ${elements} }; }; }\ninclude "${dir}/*.nft"\n`;

  test.each([true, false])('is as the ruleset says (synced before: %s)', async (synced) => {
    const gate = await hosted(keeping('10.20.0.0/16, 9.9.9.0/24'));
    await gate.load();
    if (synced) await gate.run();
    gate.publish({ naverbot: feed });
    gate.configure(withList);
    expect((await gate.run()).exitCode).toBe(code);
    await gate.load();
    expect(await gate.entries('partners_v4')).toEqual(['10.20.0.0/16', '9.9.9.0/24']);

    gate.edit(keeping('10.20.0.0/16'));
    await gate.stop();
    await gate.run('restore');
    await gate.start();
    gate.configure();
    await gate.run();
    await gate.load();
    expect(await gate.entries('partners_v4')).toEqual(['10.20.0.0/16']);
  });
});

test('a ruleset that names our file in full still loads when the file and its folder are gone', async () => {
  const gate = await hosted((dir) => rulesetText(dir, 'plain', true).replace('*.nft', 'sets.nft'));
  await expect(gate.load()).rejects.toThrow('File not found');
  await gate.host.sh(`sh ${ROOT}/dist/ruleset.sh before ${gate.ruleset} ${gate.dir}/nftables/sets.nft`);
  await gate.load();
  expect((await gate.run()).exitCode).toBe(0);
  expect(gate.sets()).toContain(`add element inet filter ${SET}`);
});

test('a list is not forgotten while the ruleset needs our declaration of its set', async () => {
  const using = (dir: string) =>
    `include "${dir}/*.nft"\ntable inet filter { chain own { ip saddr @mine_v4 accept; }; }\n`;
  const gate = await hosted(() => '');
  gate.configure({ lists: { mine: ['common-crawlers'] } });
  await gate.run();
  gate.edit(using);
  gate.configure();
  await gate.run();
  expect(await gate.run('forget', 'mine')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('not forgotten'),
  });
  gate.edit(declaring('plain'));
  expect([(await gate.run('forget', 'mine')).exitCode, gate.sets()]).toEqual([0, expect.not.stringContaining('mine')]);
});

test('a list is not forgotten while an iptables rule uses its set', async () => {
  const gate = await firewall(['ipset']);
  gate.configure({ lists: { mine: ['common-crawlers'] } });
  await gate.run();
  const rule = 'INPUT -m set --match-set mine_v4 src -j ACCEPT';
  await gate.host.sh(`iptables -A ${rule}`);
  gate.configure({});
  await gate.run();
  expect(await gate.run('forget', 'mine')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('uses the set mine_v4'),
  });
  expect(gate.out('ipset/sets.ipset')).toContain('create mine_v4');
  await gate.host.sh(
    `iptables -D ${rule}; until ipset list -terse mine_v4 | grep -q 'References: 0'; do sleep 0.1; done`,
  );
  expect((await gate.run('forget', 'mine')).exitCode).toBe(0);
});

test("an operator's ipset is not made in advance for a list that has no snapshot", async () => {
  const gate = await firewall(['ipset'], { sources: { naverbot: {} }, lists: { partners: ['naverbot'] } });
  const own = 'ipset create partners_v4 hash:net; ipset add partners_v4 10.20.0.0/16';
  await gate.host.sh(own);
  await gate.run();
  await gate.host.sh('ipset destroy');
  await gate.run('restore');
  await gate.host.sh(`ipset restore -f ${gate.stateDir}/out/ipset/sets.ipset; ${own}; ipset list partners_v6`);
  expect(await gate.entries('partners_v4')).toEqual(['10.20.0.0/16']);
});

test('a change is in the journal before it reaches the kernel or a file', async () => {
  const gate = await firewall(['nftables']);
  await gate.run();
  gate.publish(GROWN);
  const seen = join(gate.dir, 'seen');
  const nft = `case "$*" in *'add element'*) cp -r ${gate.stateDir} ${seen} ;; esac; exec $REAL "$@"`;
  await gate.host.crawlgate(['--config', gate.file], { env: standIns({ nft }) });
  expect(existsSync(seen)).toBe(true);
  expect(readFileSync(join(seen, 'journal.jsonl'), 'utf8')).toContain('"action":"accept"');
  expect(readFileSync(join(seen, 'out/nftables/sets.nft'), 'utf8')).not.toContain('66.249.78.0');
});

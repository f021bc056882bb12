import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall, standIns } from '../support/firewall.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';

needs(...FIREWALL, 'prlimit');

const SET = 'google_crawlers_v4';
const COMMON = SAMPLE['common-crawlers'];
const WHOLE = [...COMMON.slice(0, 40), ...SAMPLE['special-crawlers'].slice(0, 40)].sort();
const runWith = (gate, env) => gate.host.crawlgate(['--config', gate.file], { env });

describe.each([
  {
    type: 'nftables',
    tool: 'nft',
    load: 'nft -f nftables/sets.nft',
    wipe: 'nft flush ruleset',
    tamper: `nft 'delete element inet filter ${SET} { 66.249.3.0/27 }; add element inet filter ${SET} { 9.9.9.9 }'`,
    clash: `nft 'add table inet filter; add set inet filter ${SET} { type ipv4_addr; }'`,
    writes: /^(add|delete)/m,
    deaf: 'case $1 in delete*) ;; *) $REAL "$@";; esac',
  },
  {
    type: 'ipset',
    tool: 'ipset',
    load: 'ipset restore -f ipset/sets.ipset',
    wipe: 'ipset destroy',
    tamper: `ipset del ${SET} 66.249.3.0/27; ipset add ${SET} 9.9.9.9`,
    clash: `ipset create ${SET} hash:ip`,
    writes: /^(add|swap)/m,
    deaf: 'grep -v ^swap | $REAL "$@"',
  },
])('$type', ({ type, tool, load, wipe, tamper, clash, writes, deaf }) => {
  async function synced() {
    const gate = await firewall([type]);
    expect((await gate.run()).exitCode).toBe(0);
    return gate;
  }

  test('the kernel is updated only when it differs', async () => {
    const gate = await synced();
    const log = join(gate.dir, 'calls');
    const env = standIns({ [tool]: `echo "$@" >>${log}; tee -a ${log} | $REAL "$@"` });
    gate.publish({ 'common-crawlers': COMMON.toReversed() });
    expect((await runWith(gate, env)).exitCode).toBe(0);
    expect(readFileSync(log, 'utf8')).not.toMatch(writes);
    gate.publish({ 'common-crawlers': COMMON.slice(1) });
    await runWith(gate, env);
    expect(readFileSync(log, 'utf8')).toMatch(writes);
    expect(await gate.entries(SET)).toHaveLength(79);
  });

  test('a broken feed changes no entry and no byte', async () => {
    const gate = await synced();
    const before = gate.exported();
    gate.publish({ 'common-crawlers': '{"prefixes":[]}', 'special-crawlers': ['0.0.0.0/0'] });
    expect((await gate.run()).exitCode).toBe(1);
    expect([await gate.entries(SET), gate.exported()]).toEqual([WHOLE, before]);
  });

  test('sources that overlap give a file that loads, again and again, to the same sets', async () => {
    const gate = await firewall([type]);
    gate.publish({ 'special-crawlers': ['66.249.0.0/24', '66.249.1.0/28', '66.249.1.0/27'] });
    await gate.run();
    const applied = await gate.entries(SET);
    expect(applied).toEqual(['66.249.0.0/24', ...COMMON.slice(1, 40)].sort());
    await gate.host.sh(`${wipe}; ${load}; ${load}`, { cwd: join(gate.stateDir, 'out') });
    expect(await gate.entries(SET)).toEqual(applied);
    expect((await gate.json()).data.exporters[0].status).toBe('unchanged');
  });

  test('wiped sets are filled again although the feed is unchanged', async () => {
    const gate = await synced();
    await gate.host.sh(wipe);
    const { stderr } = await gate.run();
    expect(await gate.entries(SET)).toEqual(WHOLE);
    expect(stderr).toContain(`The set ${SET} was gone, with its 80 entries.`);
    expect(stderr.includes('your rules are not')).toBe(type === 'nftables');
  });

  test('a lost entry and a stranger are repaired and named', async () => {
    const gate = await synced();
    await gate.host.sh(tamper);
    expect((await gate.run()).stderr).toMatch(/had lost 66.249.3.0\/27[\s\S]*No source ever published 9.9.9.9\/32/);
    expect(await gate.entries(SET)).toEqual(WHOLE);
  });

  test('tampering is reported even when the ranges change in the same pass', async () => {
    const gate = await synced();
    gate.publish({ 'common-crawlers': [...COMMON, '66.249.78.0/27'] });
    expect((await gate.run()).stderr).not.toContain('drift');
    await gate.host.sh(`${tamper}; echo | tee -a ${gate.stateDir}/out/${type}/sets.*`);
    gate.publish({ 'common-crawlers': [...COMMON, '66.249.79.0/27'] });
    expect((await gate.run()).stderr).toMatch(/sets.\w+ had been edited[\s\S]*google_crawlers_v4 had been altered/);
  });

  test('restore fills the sets with no feed, and the rules then load', async () => {
    const gate = await synced();
    await gate.host.sh(wipe);
    for (const dir of [gate.feeds, join(gate.stateDir, 'out')]) rmSync(dir, { recursive: true });
    expect((await gate.run('restore')).exitCode).toBe(0);
    await gate.loadRules();
    expect(await gate.entries(SET)).toEqual(WHOLE);
  });

  test('restore with no snapshot declares the sets and empties none', async () => {
    const gate = await synced();
    rmSync(gate.stateDir, { recursive: true });
    expect((await gate.run('restore')).exitCode).toBe(0);
    await gate.host.sh(load, { cwd: join(gate.stateDir, 'out') });
    expect(await gate.entries(SET)).toEqual(WHOLE);
    await gate.host.sh(wipe);
    rmSync(gate.stateDir, { recursive: true });
    await gate.run('restore');
    await gate.loadRules();
    expect(await gate.entries(SET)).toEqual([]);
  });

  test('an existing set of another type is named and left alone', async () => {
    const gate = await firewall([type]);
    await gate.host.sh(clash);
    const { exitCode, stderr } = await gate.run();
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringMatching(`${SET} exists with type|google_crawlers in sets.nft`),
    ]);
    expect(await gate.entries(SET)).toEqual([]);
  });

  test('an update that the kernel did not take is a failure', async () => {
    const gate = await synced();
    gate.publish({ 'common-crawlers': COMMON.slice(1) });
    const { exitCode, stderr } = await runWith(gate, standIns({ [tool]: deaf }));
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('did not read back as written')]);
  });

  test('a removed list keeps empty sets, with an alert, until it is forgotten', async () => {
    const gate = await firewall([type]);
    gate.configure({ lists: { mine: ['common-crawlers'] } });
    await gate.run();
    expect(await gate.entries('mine_v4')).toHaveLength(40);
    gate.configure({});
    expect((await gate.run()).stderr).toContain('The list mine is no longer configured');
    expect(await gate.entries('mine_v4')).toEqual([]);
    const file = () => gate.out(type === 'ipset' ? 'ipset/sets.ipset' : 'nftables/sets.nft');
    expect([(await gate.run()).stderr, file()]).toEqual(['', expect.stringContaining('mine_v4')]);
    await gate.run('forget', 'mine');
    await gate.run();
    expect(file()).not.toContain('mine_v4');
  });

  test('a dry run that may not read the kernel says so, and --exit-code is not 0', async () => {
    const gate = await synced();
    // A user namespace of its own has no rights over this firewall.
    const asAuditor = (...flags) =>
      gate.host.exec(['unshare', '-U', process.execPath, CLI, '--config', gate.file, ...flags]);
    expect(await asAuditor('--dry-run')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('not be read') });
    expect((await asAuditor('--dry-run', '--exit-code')).exitCode).toBe(1);
    expect((await gate.run('--dry-run', '--exit-code')).exitCode).toBe(0);
  });

  test('any run of changes leaves the kernel as the file would', { timeout: 180_000 }, async () => {
    const guard = { maxRemovedPercent: 100, maxAddedPercent: 1e6 };
    const gate = await firewall([type], { sources: { 'common-crawlers': { guard } } });
    const prefix = fc.tuple(fc.nat(511), fc.nat(6)).map(([at, bits]) => {
      const first = (at >> bits) << bits;
      return `66.249.${first >> 8}.${first & 255}/${32 - bits}`;
    });
    for (const feed of fc.sample(fc.array(prefix, { minLength: 1, maxLength: 60, size: 'max' }), {
      seed: 7,
      numRuns: 20,
    })) {
      gate.publish({ 'common-crawlers': feed });
      expect((await gate.run()).exitCode).toBe(0);
      const live = await gate.entries(SET);
      await gate.host.sh(load, { cwd: join(gate.stateDir, 'out') });
      expect(live).toEqual(await gate.entries(SET));
    }
  });
});

test('the ruleset loads, closed, when our file is gone, and keeps its rules when it is there', async () => {
  const gate = await firewall(['nftables']);
  await gate.loadRules();
  expect(await gate.entries(SET)).toEqual([]);
  const rules = () => gate.host.sh('nft list chain inet filter input');
  const before = await rules();
  await gate.run();
  expect([await rules(), await gate.entries(SET)]).toEqual([before, WHOLE]);
  expect(before).toContain('policy drop');
});

test('a transaction too long for a container keeps the old sets and the old file', async () => {
  const guard = { maxAddedPercent: 1e6 };
  const gate = await firewall(['nftables'], { sources: { 'common-crawlers': { guard } } });
  await gate.run();
  const before = gate.exported();
  const many = Array.from({ length: 30_000 }, (_, index) => `2001:4860:4801:${(index * 2).toString(16)}::/64`);
  gate.publish({ 'common-crawlers': [...COMMON, ...many] });
  const { exitCode, stderr } = await gate.run();
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/Message too long.*never splits/)]);
  expect([(await gate.entries('google_crawlers_v6')).length, gate.exported()]).toEqual([80, before]);
});

test('an ipset that is too small and in use is swapped, and a leftover is cleared', async () => {
  const gate = await firewall(['ipset']);
  await gate.host.sh(`ipset create ${SET} hash:net maxelem 2 counters; ipset create ${SET}_t hash:net maxelem 2
    iptables -A INPUT -m set --match-set ${SET} src -j ACCEPT`);
  expect((await gate.run()).exitCode).toBe(0);
  expect(await gate.entries(SET)).toEqual(WHOLE);
  expect(await gate.host.sh('ipset list -name')).not.toMatch(/_t$/m);
});

test('a list name is refused when its scratch ipset would pass 31 characters', async () => {
  const gate = await firewall(['ipset']);
  gate.configure({ lists: { ['a'.repeat(26)]: ['common-crawlers'] } });
  expect((await gate.run()).exitCode).toBe(0);
  gate.configure({ lists: { ['a'.repeat(27)]: ['common-crawlers'] } });
  expect(await gate.run()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('at most 26 characters') });
});

test('a hanging nft is ended, and holds up no other exporter', async () => {
  const gate = await firewall(['nftables', 'ipset']);
  const { exitCode, stderr } = await runWith(gate, standIns({ nft: 'sleep 70' }));
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('nft did not finish within 20 s')]);
  expect(await gate.entries(SET, 'ipset')).toEqual(WHOLE);
});

test('a missing nft is named', async () => {
  const gate = await firewall(['nftables']);
  symlinkSync(process.execPath, join(gate.dir, 'node'));
  const hide = `for d in /usr/sbin /sbin; do mount -t tmpfs none $d; done; PATH=$0 exec node '${CLI}' "$@"`;
  const { exitCode, stderr } = await gate.host.exec([
    'unshare',
    '-m',
    'sh',
    '-c',
    hide,
    gate.dir,
    '--config',
    gate.file,
  ]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('nft is not installed')]);
});

test.each([
  ['flags interval; counter;', 80],
  ['flags interval, timeout;', 80],
  ['flags interval; size 10;', 0],
  ['', 0],
])('a set declared with "%s" is a failure, and the ruleset still loads at boot', async (options, entries) => {
  const gate = await firewall(['nftables']);
  const ruleset = join(gate.dir, 'nftables.conf');
  writeFileSync(
    ruleset,
    `table inet filter { set ${SET} { type ipv4_addr; ${options} }; }\ninclude "${gate.stateDir}/out/nftables/*.nft"\n`,
  );
  await gate.host.sh(`nft -f ${ruleset}`);
  for (const _ of ['first', 'second']) {
    expect(await gate.run()).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching('google_crawlers in sets.nft.*set aside.*Declare its sets as'),
    });
    expect(await gate.entries(SET)).toHaveLength(entries);
  }
  await gate.host.sh('nft flush ruleset');
  expect((await gate.run('restore')).exitCode).toBe(1);
  await gate.host.sh(`nft -f ${ruleset}`);
  expect(await gate.entries('google_customer_fetchers_v4')).toHaveLength(40);

  await gate.host.sh(`nft delete set inet filter ${SET}`);
  expect((await gate.run()).exitCode).toBe(0);
  expect(gate.out('nftables/sets.nft')).toContain(`\nadd element inet filter ${SET}`);
});

test('a table whose name nft cannot parse never reaches the file that a ruleset includes', async () => {
  const gate = await firewall(['nftables']);
  await gate.run();
  const before = gate.out('nftables/sets.nft');
  gate.configure({ exporters: [{ type: 'nftables', apply: true, table: 'inet policy' }] });
  expect(await gate.run()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('one of its keywords') });
  expect(gate.out('nftables/sets.nft')).toBe(before);
});

test('sets that are no longer updated fail the strict dry run', async () => {
  const gate = await firewall(['nftables']);
  await gate.run();
  gate.configure({ exporters: [{ type: 'nftables' }] });
  await gate.run();
  expect(await gate.json('--dry-run', '--exit-code')).toMatchObject({ exitCode: 1, data: { abandoned: ['nftables'] } });
});

test('history does not deny an address that someone had added to a set', async () => {
  const gate = await firewall(['nftables']);
  await gate.run();
  await gate.host.sh(`nft add element inet filter ${SET} { 5.6.7.8 }`);
  const then = new Date().toISOString();
  await gate.run();
  const ask = (address) => gate.json('history', '--address', address, '--at', then);
  expect(await ask('5.6.7.8')).toMatchObject({ exitCode: 1, data: { spans: null, unknown: [{ reason: 'drift' }] } });
  expect(await ask('5.6.7.9')).toMatchObject({ exitCode: 0, data: { spans: [], unknown: [] } });
});

test('a first update that the kernel refuses leaves no file for a ruleset to include', async () => {
  const gate = await firewall(['nftables']);
  expect((await runWith(gate, standIns({ nft: 'case "$*" in *add*) exit 1 ;; esac; $REAL "$@"' }))).exitCode).toBe(1);
  expect(existsSync(join(gate.stateDir, 'out/nftables/sets.nft'))).toBe(false);
});

test('a restore that cannot write the journal admits nothing that a new definition would add', async () => {
  const gate = await firewall(['nftables']);
  await gate.run();
  const before = await gate.entries(SET);
  const lists = { google_crawlers: ['common-crawlers', 'special-crawlers', 'user-triggered-fetchers'] };
  gate.configure({ exporters: [{ type: 'nftables', apply: true }], lists });
  await gate.host.sh('nft flush ruleset');
  const restore = ['prlimit', '--fsize=100', process.execPath, CLI, '--config', gate.file, 'restore'];
  expect((await gate.host.exec(restore)).exitCode).toBe(1);
  expect(await gate.entries(SET)).toEqual(before);
});

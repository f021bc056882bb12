import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FIREWALL, standIns } from '../support/firewall.js';
import { needs } from '../support/needs.js';
import { CRAWLER, site } from '../tools/doctor/support.js';

needs(...FIREWALL, 'curl', 'sysctl');

/** A site with the example rules, which one pass has seen. `sync()` gives its exit code, then its alerts of this kind. */
async function watched(type: string, options = {}, script = 'true') {
  const gate = await site([type], options);
  const file = join(gate.dir, 'alerts');
  gate.configure({ alerts: [{ type: 'command', command: ['sh', '-c', `cat >> ${file}; echo >> ${file}`] }] });
  let told = 0;
  const alerts = () =>
    (existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [])
      .map((line) => JSON.parse(line))
      .filter(({ kind }) => kind === 'blocked');
  const sync = async () => {
    const { exitCode } = await gate.run('sync');
    const fresh = alerts().slice(told);
    told += fresh.length;
    return [exitCode, ...fresh.map(({ status, subject }) => `${status} ${subject}`)];
  };
  await gate.loadRules();
  await gate.host.sh(script);
  expect(await sync()).toEqual([0]);
  const text = () => alerts().at(-1).text;
  return { ...gate, sync, text, fixes: () => text().match(/Run this.*/g) };
}

const FIRING = [1, 'firing google_crawlers'];
const RESOLVED = [0, 'resolved google_crawlers'];
const insert = (rule: string) => `nft 'insert rule inet filter input ${rule}'`;
const FLUSH = 'nft flush chain inet filter crawlers';

test.each([
  ['nftables', FLUSH, 'by the policy of chain input'],
  ['ipset', 'iptables -F CRAWLERS', 'no rule of iptables uses the set google_crawlers_v4'],
])('under %s a flushed chain is alerted once, with a fix that ends the alert', async (type, script, cause) => {
  const gate = await watched(type);
  await gate.host.sh(script);
  await gate.expectShut();
  expect([await gate.sync(), await gate.sync()]).toEqual([FIRING, [1]]);
  expect(gate.text()).toContain(cause);
  expect(await gate.run('status')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('blocked') });
  expect((await gate.run('doctor')).exitCode).toBe(4);
  await gate.apply(gate.fixes());
  await gate.expectOpen();
  expect(await gate.sync()).toEqual(RESOLVED);
});

test('whatever else shuts the list out is alerted', async () => {
  const gate = await watched('nftables');
  for (const script of [
    `nft 'delete table inet filter; table inet filter { chain input { type filter hook input priority 0; policy drop; }; }'`,
    `nft 'add set inet filter banned { type ipv4_addr; elements = { ${CRAWLER} } }'; ${insert('ip saddr @banned drop')}`,
    `${FLUSH}; ${insert('ip saddr @google_crawlers_v4 tcp dport 80 accept')}; ${insert('ip6 saddr @google_crawlers_v6 accept')}`,
  ]) {
    await gate.host.sh(script);
    expect(await gate.sync(), script).toEqual(FIRING);
    await gate.loadRules();
    expect(await gate.sync(), script).toEqual(RESOLVED);
  }
});

test('a gateway whose forward chain loses the rule is alerted, though its own site still admits the list', async () => {
  const gate = await watched('nftables', { behind: true });
  await gate.host.sh('nft flush chain inet filter forward');
  await gate.expectShut('10.0.2.2');
  expect(await gate.sync()).toEqual(FIRING);
  await gate.apply(gate.fixes());
  await gate.expectOpen('10.0.2.2');
});

test('doubt raises nothing and ends nothing, and nor does an open host or a closed port 80 raise anything', async () => {
  const gate = await watched('nftables');
  const narrowed = ['ip saddr @google_crawlers_v4', 'ip6 saddr @google_crawlers_v6'].map((set) =>
    insert(`${set} tcp dport 443 accept`),
  );
  for (const script of [
    'nft flush ruleset',
    `${FLUSH}; ${narrowed.join(';')}`,
    `${FLUSH}; ${insert('meta mark 1 accept')}`,
  ]) {
    await gate.loadRules();
    await gate.host.sh(script);
    expect(await gate.sync(), script).toEqual([0]);
  }
  await gate.host.sh('nft flush chain inet filter input');
  expect(await gate.sync()).toEqual(FIRING);
  await gate.host.sh(insert('meta mark 1 accept'));
  expect(await gate.sync()).toEqual([1]);
});

test('a list that the rules never admitted is not blocked', async () => {
  const gate = await watched('nftables', {}, FLUSH);
  expect((await gate.run('forget', '--blocked', 'google_crawlers')).stderr).toContain('is not a list that');
  expect((await gate.run('status')).exitCode).toBe(0);
});

test('a rule that is away only while the firewall reloads raises nothing', async () => {
  const gate = await watched('ipset');
  await gate.host.sh('iptables -F CRAWLERS');
  // The first look for a fix finds the reload finishing.
  const env = standIns({ ss: 'iptables-restore config/rules.v4; $REAL "$@"' });
  expect((await gate.host.crawlgate(['sync', '--config', gate.file], { env })).exitCode).toBe(0);
});

test('forget --blocked ends the alert, is journalled, and leaves the rest of the list watched', async () => {
  const gate = await watched('nftables');
  await gate.host.sh(insert(`ip saddr ${CRAWLER} drop`));
  expect(await gate.sync()).toEqual(FIRING);
  expect((await gate.run('forget', '--blocked', 'google_crawlers')).exitCode).toBe(0);
  expect(await gate.sync()).toEqual(RESOLVED);
  expect((await gate.run('history')).stdout).toContain('It is meant');
  await gate.host.sh(`${FLUSH}; ${insert('ip6 saddr @google_crawlers_v6 accept')}`);
  expect(await gate.sync()).toEqual(FIRING);
});

test('a very large set is read again only when the rules change', async () => {
  const fill = `for a in $(seq 0 11); do echo "add element inet filter big { $(for b in 0 1 2 3; do seq -f "45.$a.$b.%g," 0 250; done) }"
    done | tr -d '\\n' | sed 's/}/}\\n/g' | while read line; do nft "$line"; done`;
  const gate = await watched(
    'nftables',
    {},
    `nft 'add set inet filter big { type ipv4_addr; }'; ${fill}; ${insert('ip saddr @big accept')}`,
  );
  const log = join(gate.dir, 'calls');
  await gate.host.crawlgate(['sync', '--config', gate.file], {
    env: standIns({ nft: `echo "$@" >> ${log}; $REAL "$@"` }),
  });
  expect(readFileSync(log, 'utf8').match(/.*list ruleset/g)).toEqual([expect.stringContaining('--terse')]);
  await gate.host.sh(FLUSH);
  expect(await gate.sync()).toEqual(FIRING);
});

test.each([
  ['no rule ever used', 'true', 'true', 0],
  ['a rule uses since the last pass', 'true', 'load', 1],
  ['a rule once used', 'load', 'nft flush table inet filter', 1],
])('a table that the sets have left needs forget only if it was used: %s', async (_, first, second, exitCode) => {
  const gate = await site(['nftables']);
  const step = (script: string) => (script === 'load' ? gate.loadRules() : gate.host.sh(script));
  await step(first);
  await gate.run();
  await step(second);
  gate.configure({ exporters: [{ type: 'nftables', table: 'inet own', apply: true }] });
  await gate.run();
  expect((await gate.run('status')).exitCode).toBe(exitCode);
});

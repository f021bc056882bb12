import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { SAMPLE } from '../../support/feeds.js';
import { FIREWALL, firewall, standIns } from '../../support/firewall.js';
import { gateway } from '../../support/gateway.js';
import { local } from '../../support/host.js';
import { CLI } from '../../support/machine.js';
import { needs } from '../../support/needs.js';
import { serve, webhook } from '../../support/servers.js';

/** The exit code, then each finding that is neither a pass nor a note. Each of those must have a fix. */
function faultsOf({ exitCode, stdout }) {
  const faults = JSON.parse(stdout).findings.filter(({ status }) => status !== 'ok' && status !== 'note');
  expect(faults.filter(({ fix }) => !fix)).toEqual([]);
  return [exitCode, ...faults.map(({ status, check, message }) => `${status} ${check}: ${message}`)];
}

const examine = async (gate, ...flags) => faultsOf(await gate.json('doctor', ...flags));
const like = (pattern) => expect.stringMatching(pattern);

test('it writes nothing, and tries the channels only with --send-test', async () => {
  const hook = await webhook();
  const gate = gateway({
    alerts: [
      { type: 'webhook', url: hook.url },
      { type: 'command', command: ['false'] },
    ],
  });
  await gate.run('doctor');
  expect([existsSync(gate.stateDir), hook.received]).toEqual([false, []]);
  expect(await examine(gate, '--send-test')).toContain('failed command: false failed: exit code 1');
  expect(hook.received).toMatchObject([{ kind: 'test' }]);
  await gate.run();
  expect(await examine(gate)).toEqual([4, 'problem command: its last attempt failed: false failed: exit code 1']);
});

test('it finds loose permissions, a wrong clock and a source that fails', async () => {
  const gate = gateway();
  await gate.run();
  expect(await examine(gate)).toEqual([0]);
  const from = await serve(({ url }, response) =>
    response
      .writeHead(url.includes('special') ? 403 : 200, { date: new Date(Date.now() - 3_600_000).toUTCString() })
      .end(readFileSync(join(gate.feeds, url))),
  );
  gate.configure({ from, alerts: [{ type: 'webhook', urlFile: 'hook' }] });
  writeFileSync(join(gate.dir, 'hook'), from, { mode: 0o644 });
  for (const path of [gate.file, gate.stateDir]) chmodSync(path, 0o777);
  expect(await examine(gate)).toEqual([
    1,
    like(/^problem configuration: anyone may change/),
    like(/^problem permissions: anyone may change/),
    like(/^problem secret: anyone may read/),
    like(/^problem clock: 60 minutes ahead/),
    like(/^failed special-crawlers: .*HTTP 403/),
  ]);
});

test('it tries a download once, whatever a pass would do', async () => {
  const asked = [];
  const from = await serve(({ url }, response) => {
    asked.push(url);
    response.writeHead(503).end();
  });
  await gateway({ from, download: { retries: 2 } }).run('doctor');
  expect(asked.filter((url) => url.includes('common-crawlers'))).toHaveLength(1);
});

test('it shows ill health and holds, and a fault that it has found itself only once', async () => {
  const gate = gateway();
  await gate.run();
  const common = SAMPLE['common-crawlers'];
  gate.publish({ 'common-crawlers': common.slice(20), 'special-crawlers': '' });
  await gate.run();
  expect(await examine(gate)).toEqual([1, like(/^failed special-crawlers: .*empty/)]);
  expect((await gate.run('doctor')).stdout).toMatch(/note +health +common-crawlers: change held.*Accept: .* approve/s);
  gate.publish(SAMPLE);
  expect(await examine(gate)).toEqual([1, like(/^failed health: special-crawlers: file refused/)]);
  await gate.run();
  expect((await gate.run('doctor')).stdout).toMatch(/^ok +health/m);
});

test("it recommends signing, and counts a mirror's key among the secrets", async () => {
  const gate = gateway({ exporters: [{ type: 'mirror', keyFile: 'hub.key' }] });
  writeFileSync(join(gate.dir, 'hub.key'), 'key', { mode: 0o644 });
  const { stdout } = await gate.run('doctor');
  expect(stdout).toMatch(/^problem +secret +anyone may read .*hub.key/m);
  expect(stdout).toMatch(/^note +from +no signature.*\n.*fromKeyFile/m);
  gate.configure({ fromKeyFile: 'hub.pub' });
  expect((await gate.run('doctor')).stdout).not.toContain('no signature');
});

test('it says when there is no channel, or when every channel needs the proxy', async () => {
  const gate = gateway();
  const proxy = { url: await serve((_, response) => response.end()) };
  const hook = { type: 'webhook', url: 'https://hooks.example/a' };
  const said = async (settings) => {
    gate.configure(settings);
    return (await gate.json('doctor')).data.findings.find(({ check }) => check === 'alerts')?.message;
  };
  expect(await said({})).toContain('there is no channel');
  expect(await said({ proxy, alerts: [hook] })).toContain('every channel goes through the proxy');
  expect(await said({ proxy, alerts: [hook, { type: 'command', command: ['true'] }] })).toBeUndefined();
  expect(await said({ proxy: { ...proxy, noProxy: ['hooks.example'] }, alerts: [hook] })).toBeUndefined();
});

describe('the daemon', () => {
  needs('namespace');

  test.each([
    ['active', 'enabled', '', /^ok/],
    ['active', 'disabled', '', /^problem: it is disabled/],
    ['failed', 'enabled', '', /^problem: it is not running \(failed\)/],
    ['inactive', 'disabled', '# 17 4 * * * crawlgate sync', /^problem: it is not running \(inactive, and disabled/],
    ['inactive', 'disabled', '17 4 * * * crawlgate sync', /^note: it is off, and a cron job/],
  ])('%s and %s, with the crontab "%s"', async (state, boot, crontab, finding) => {
    const gate = gateway();
    const unit = `ExecStart={ argv[]=crawlgate daemon --config ${gate.file} ; }\nActiveState=${state}\nUnitFileState=${boot}`;
    const env = standIns({ systemctl: `if [ $1 = show ]; then echo '${unit}'; fi` });
    const script = 'mount -t tmpfs none /var/spool; mkdir /var/spool/cron; echo "$0" > /var/spool/cron/root; "$@"';
    const doctor = [process.execPath, CLI, 'doctor', '--json', '--config', gate.file];
    const { stdout } = await local.exec(['unshare', '-rm', 'sh', '-ec', script, crontab, ...doctor], { env });
    const { status, message } = JSON.parse(stdout).findings.find(({ check }) => check === 'daemon');
    expect(`${status}: ${message}`).toMatch(finding);
  });
});

describe('an nft that cannot be driven', () => {
  needs(...FIREWALL);

  test.each([
    ['[ "$1" = --version ] && echo "nftables v0.9.3 (Topsy)" || $REAL "$@"', 'nftables v0.9.3 (Topsy) is too old'],
    ['[ "$1" = --check ] && echo Error: Not supported >&2 && exit 1; $REAL "$@"', 'nft failed: Error: Not supported'],
  ])('is a failure: %s', async (nft, message) => {
    const gate = await firewall(['nftables']);
    const result = await gate.host.crawlgate(['doctor', '--json', '--config', gate.file], { env: standIns({ nft }) });
    expect(faultsOf(result)).toEqual(expect.arrayContaining([1, `failed nftables tool: ${message}`]));
  });
});

describe.each([
  {
    type: 'nftables',
    rule: (verdict) => `nft insert rule inet filter input ip saddr @google_customer_fetchers_v4 ${verdict}`,
    lose: 'nft delete set inet filter google_user_fetchers_v6',
  },
  {
    type: 'ipset',
    rule: (verdict) =>
      `iptables -I INPUT -m set --match-set google_customer_fetchers_v4 src -j ${verdict.toUpperCase()}`,
    lose: 'ipset destroy google_user_fetchers_v6',
  },
])('with $type', ({ type, rule, lose }) => {
  needs(...FIREWALL);

  test('it notices unused sets, a missing one, and a rule that admits customers', async () => {
    const gate = await firewall([type]);
    await gate.run();
    expect(await examine(gate)).toEqual([4, like(/no rule admits google_crawlers/)]);
    await gate.loadRules();
    await gate.host.sh(rule('drop'));
    expect(await examine(gate)).toEqual([0]);
    await gate.host.sh(`${rule('accept')}; ${lose}`);
    expect(await examine(gate)).toEqual([4, like(/missing: google_user_fetchers_v6/), like(/admits google_customer/)]);
  });

  test('what it may not read is never a pass', async () => {
    const gate = await firewall([type]);
    await gate.run();
    await gate.loadRules();
    const doctor = [process.execPath, CLI, 'doctor', '--json', '--config', gate.file];
    const faults = faultsOf(await gate.host.exec(['unshare', '-r', ...doctor]));
    expect(faults).toEqual(
      expect.arrayContaining([4, like(`^unchecked ${type}: could not check`), like(`^unchecked ${type} rules`)]),
    );
  });
});

import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FIREWALL, firewall } from '../support/firewall.js';
import { gateway } from '../support/gateway.js';
import { CLI } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { serve, webhook } from '../support/servers.js';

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
    expect(await examine(gate)).toEqual([4, like(/no rule uses any of the sets/)]);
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

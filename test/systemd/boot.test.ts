import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { RELEASES } from '../support/debian.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { rulesetText } from '../support/rulesets.js';
import { pass, settings } from './service.js';
import { CONTAINER } from './setup.js';
import { expectAdmitted } from './traffic.js';

needs(...CONTAINER);

const DIR = '/etc/crawlgate/nftables';

test.each(RELEASES)("on %s, no declaration of the operator's makes the host boot open", async (release) => {
  const host = await container(release);
  const { root, sh, exec, write, publish, reboot } = host;
  const declare = (declaration: string, flushes: boolean) =>
    writeFileSync(join(root, 'etc/nftables.conf'), rulesetText(DIR, declaration, flushes));
  const expectGuarded = async () => {
    expect(await host.show('nftables', 'Result')).toBe('success');
    await expectAdmitted(host, 'crawler', 'crawler6');
  };
  publish();
  // As on RHEL, the service cannot read the ruleset.
  await sh('dpkg -i /packages/*.deb; chmod 600 /etc/nftables.conf');
  write('/etc/crawlgate/config.yaml', settings(`type: nftables, dir: ${DIR}`));
  await pass(host);
  await until(() => sh(`grep 66.249.0.0 ${DIR}/sets.nft`), 120);

  // The sets that the service has made are in the way too.
  declare('counter', false);
  await sh('systemctl enable --now nftables');
  await expectGuarded();
  expect(await sh(`stat -c '%U %a' ${DIR}/sets.nft`)).toBe('crawlgate 644');
  await pass(host);
  expect(await exec('crawlgate status')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('set aside') });

  await sh('chmod 644 /etc/nftables.conf');
  await reboot(() => rmSync(join(root, 'var/lib/crawlgate'), { recursive: true }));
  await expectGuarded();

  declare('timeout', true);
  await sh('systemctl stop crawlgate nftables; crawlgate sync || true; systemctl start nftables');
  await expectGuarded();
  await sh('systemctl reload nftables');
  await expectGuarded();

  declare('elements', false);
  await reboot();
  await sh('nft list chain inet filter input | grep "policy drop"');
  await expectGuarded();

  declare('plain', true);
  await sh('systemctl restart nftables');
  await expectGuarded();
  await pass(host);
  await until(() => sh('crawlgate status'), 120);

  await sh('dpkg --purge crawlgate; rm -r /var/lib/crawlgate');
  declare('counter', true);
  await sh('systemctl restart nftables');
  await expectGuarded();
  declare('timeout', false);
  await reboot();
  await expectGuarded();

  // The steps' own absence stops nothing.
  declare('plain', true);
  await sh('rm /etc/crawlgate/ruleset.sh; systemctl restart nftables; nft list chain inet filter input');
});

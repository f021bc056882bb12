import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { pass } from './service.js';
import { CONTAINER } from './setup.js';

needs(...CONTAINER);

const CONFIG = `stateDir: /var/lib/crawlgate
from: /srv/feed
exporters:
  - { type: nginx }
  - { type: nftables, apply: true, dir: /etc/crawlgate/nftables }
`;

test.each(['bullseye', 'trixie'] as const)(
  'on %s, doctor judges the real units, and its fixes work',
  async (release) => {
    const host = await container(release);
    const { sh, exec, write, publish } = host;
    const findings = async (name: string) =>
      JSON.parse((await exec('crawlgate doctor --json')).stdout).findings.filter(({ check }) => check === name);
    /** The check has this one finding, and none but `ok` once the command that ends its fix has run. */
    async function expectFixable(check: string, status: string, words: string, before = '') {
      const found = await findings(check);
      expect(found).toMatchObject([{ status, message: expect.stringContaining(words) }]);
      await sh(`${before}\n${found[0].fix.replace(/.*run: /, '').replaceAll('sudo ', '')}`);
      expect((await findings(check)).filter(({ status }) => status !== 'ok')).toEqual([]);
    }

    publish();
    await sh('dpkg -i /packages/*.deb');
    write('/etc/crawlgate/config.yaml', CONFIG);
    await pass(host);

    await sh('systemctl stop crawlgate');
    await expectFixable('daemon', 'problem', 'not running');
    await sh('systemctl disable crawlgate');
    await expectFixable('daemon', 'problem', 'disabled');
    await sh('systemctl mask --now crawlgate');
    await expectFixable('daemon', 'problem', 'not running');

    expect(await findings('boot')).toMatchObject([{ status: 'note', message: 'no firewall service is enabled' }]);
    await sh('systemctl start nftables');
    await expectFixable('boot', 'problem', 'nftables.service is disabled');
    await exec('echo tabel >> /etc/nftables.conf; systemctl restart nftables');
    const alerted = (words: string) => until(() => sh(`journalctl -u crawlgate -o cat | grep '${words}'`), 90);
    await alerted('^nftables: service failed');
    expect((await exec('crawlgate status')).exitCode).toBe(1);
    await expectFixable('boot', 'failed', 'may be open', "sed -i '$d' /etc/nftables.conf");
    await alerted('^Resolved: nftables: service failed');

    await expectFixable('nginx reload', 'note', 'does not reload nginx');
    write('/etc/nginx/conf.d/typo.conf', 'servre {}');
    await exec('systemctl start crawlgate-nginx.service');
    await expectFixable('nginx reload', 'failed', 'old lists', 'rm /etc/nginx/conf.d/typo.conf');

    // A pass from the shell fills the folder, which the service still cannot update.
    write('/etc/crawlgate/config.yaml', `${CONFIG}  - { type: text, dir: /srv/waf }\n`);
    await sh('install -d -o crawlgate -g crawlgate /srv/waf; crawlgate sync');
    expect((await findings('daemon'))[1]).toMatchObject({
      status: 'failed',
      message: expect.stringContaining('/srv/waf'),
    });
    await sh(`install -Dt /etc/systemd/system/crawlgate.service.d /usr/share/doc/crawlgate/systemd/examples/write-paths.conf
    systemctl daemon-reload; systemctl restart crawlgate`);
    expect(await findings('daemon')).toMatchObject([{ status: 'ok' }]);
  },
);

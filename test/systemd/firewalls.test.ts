import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import type { Release } from '../support/debian.js';
import { until } from '../support/host.js';
import { ROOT } from '../support/machine.js';
import { codeBlocks } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { pass, passes, settings } from './service.js';
import { CONTAINER } from './setup.js';
import { CLIENTS, type Client, expectAdmitted, lostDuring } from './traffic.js';

needs(...CONTAINER);

/** The commands of the manual that hold these words. */
const documented = (words: string) =>
  codeBlocks('install.md', 'sh')
    .find((code) => code.includes(words))
    .replaceAll('sudo ', '');

const closed = (program: string) =>
  `${program} -P INPUT DROP; ${program} -A INPUT -i lo -j ACCEPT; ${program} -A INPUT -p ipv6-icmp -j ACCEPT`;

const PAGE = readFileSync(join(ROOT, 'docs/install.md'), 'utf8');
const [declarations, accepts, include] = [...PAGE.matchAll(/```nft\n(.*?)```/gs)].map(([, code]) => code);
const ENABLE = /sudo systemctl enable nftables.*/.exec(PAGE)[0].replaceAll('sudo ', '');
/** An operator's own table, with the manual's three pieces in it. */
const OWN_RULESET = `flush ruleset
table inet own {
  ${declarations}
  chain input {
    type filter hook input priority 0; policy drop;
    iif lo accept; meta l4proto ipv6-icmp accept
    ${accepts}
  }
}
${include}`;

/** How each firewall is set up, with the manual's own lines. */
const FIREWALLS = {
  nftables: {
    packages: '',
    exporter: 'type: nftables, table: inet own, dir: /etc/crawlgate/nftables',
    rules: `echo '${OWN_RULESET}' > /etc/nftables.conf\n${ENABLE}`,
    reload: 'systemctl reload nftables',
  },
  iptables: {
    packages: 'iptables-persistent',
    exporter: 'type: ipset',
    rules: `${closed('iptables')}; ${closed('ip6tables')}\n${documented('netfilter-persistent save')}`,
    reload: 'systemctl restart netfilter-persistent',
  },
  ufw: {
    packages: 'ufw',
    exporter: 'type: ipset',
    rules: `ufw --force enable; systemctl enable ufw\n${documented('ufw reload')}`,
    reload: 'ufw reload',
  },
  firewalld: {
    packages: 'firewalld',
    exporter: 'type: firewalld',
    rules: documented('--add-rich-rule'),
    reload: 'firewall-cmd --reload',
  },
};

test.each<[keyof typeof FIREWALLS, Release]>([
  ['nftables', 'bullseye'],
  ['iptables', 'bookworm'],
  ['ufw', 'bullseye'],
  ['ufw', 'trixie'],
  ['firewalld', 'bookworm'],
])('%s on %s admits the crawler and never the stranger, whatever breaks', async (name, release) => {
  const { packages, exporter, rules, reload } = FIREWALLS[name];
  const host = await container(release, packages);
  const { sh, write, publish, reboot, show } = host;

  if (name !== 'firewalld') await expectAdmitted(host, ...(Object.keys(CLIENTS) as Client[]));

  // The installed exporter fills its sets first, as on a host with internet.
  publish('66.249.78.0/27');
  await sh(`dpkg -i /packages/*.deb; echo 'from: /srv/feed' >> /etc/crawlgate/config.yaml; systemctl reload crawlgate`);
  await until(() => sh('grep 66.249.78.0 /etc/crawlgate/nftables/sets.nft'), 120);
  await until(() => passes(host), 120);
  write('/etc/crawlgate/config.yaml', settings(exporter));
  await pass(host);
  await sh(rules);
  // firewalld's export is due until the reload among those lines, and the next pass or check sees that.
  await pass(host);
  await sh('crawlgate status');
  await expectAdmitted(host, 'crawler', 'crawler6', 'first');
  expect((await host.exec('crawlgate doctor')).all).toMatch(/^ok +\w+ rules /m);

  publish('66.249.78.32/27');
  await pass(host);
  const expectListed = () => expectAdmitted(host, 'crawler', 'crawler6', 'second');
  await expectListed();
  await sh(reload);
  await expectListed();

  // From here on there is no feed, so only what the host has saved can fill the sets.
  await sh('rm -r /srv/feed');
  await reboot();
  await expectListed();
  expect(await sh('systemctl --failed --no-legend')).not.toMatch(/crawlgate|tables|netfilter|ufw|firewalld/);
  await until(() => sh('journalctl -b -u crawlgate | grep "Pass done"'), 120);
  expect(await sh('journalctl -b -o cat')).not.toMatch(/ordering cycle|drift found|export failed/);

  await sh('echo "shedule: x" >> /etc/crawlgate/config.yaml');
  await reboot();
  expect(await show('crawlgate', 'ActiveState')).toBe('failed');
  await expectListed();

  await sh("sed -i '$d' /etc/crawlgate/config.yaml; rm -r /var/lib/crawlgate");
  await reboot();
  await until(() => sh('journalctl -b -u crawlgate | grep "Pass done"'), 120);
  await expectListed();

  await sh('dpkg --purge crawlgate; rm -r /var/lib/crawlgate');
  await reboot();
  await expectListed();

  // firewalld keeps its own files. The others have nothing left to fill their sets with.
  await sh('rm -r /etc/crawlgate');
  await reboot();
  await (name === 'firewalld' ? expectListed() : expectAdmitted(host));
});

test('an upgrade from 0.1.0 keeps the sets full throughout, and protects the next boot', async () => {
  const host = await container('bookworm', FIREWALLS.iptables.packages);
  const { sh, exec, write, publish, reboot, show } = host;
  publish();
  await sh(`tar -xzf /packages/*.tar.gz -C /opt; ln -s /opt/*/node/bin/node /usr/local/bin
    dpkg -i /packages/released/*.deb
    umask 077; echo http://127.0.0.1/s3cret > /etc/crawlgate/secrets/webhook; systemctl stop crawlgate`);
  write('/etc/nginx/conf.d/hook.conf', 'server { listen 80; server_name 127.0.0.1; return 204; }');
  write(
    '/etc/crawlgate/config.yaml',
    `${settings('type: ipset')}alerts: [{ type: webhook, urlFile: secrets/webhook }]\n`,
  );
  await sh('systemctl reload nginx; systemctl start crawlgate');
  await until(() => sh('ipset test google_crawlers_v6 2001:4860:4801:2::1 && echo filled'), 60);
  await sh(`${FIREWALLS.iptables.rules}\niptables -A INPUT -p udp -m set --match-set google_crawlers_v4 src -j ACCEPT`);
  expect(await sh('crawlgate --version')).toBe('0.1.0');

  // With no terminal, as under a tool that manages hosts: a question about the edited configuration would fail it.
  const upgrade = async () => {
    expect(await exec('dpkg -i /packages/*.deb')).toMatchObject({ exitCode: 0 });
    await sh('rm -r /usr/local/bin/node /opt/*; test -s /etc/crawlgate/boot/ipset.ipset');
    await pass(host);
  };
  expect(await lostDuring(host, 'crawler', upgrade)).toBe(0);
  expect(await show('crawlgate', 'ActiveState')).toBe('active');
  await sh('crawlgate history --verify; : > /var/log/nginx/access.log; ipset add google_crawlers_v4 203.0.113.9');
  publish('66.249.78.0/27');
  await pass(host);
  await until(() => sh('grep "POST /s3cret" /var/log/nginx/access.log'));

  await sh('dpkg -r crawlgate');
  await reboot();
  await expectAdmitted(host, 'crawler', 'crawler6', 'first');
});

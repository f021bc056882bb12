import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { RELEASES } from '../support/debian.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { pass, passes, settings } from './service.js';
import { CONTAINER } from './setup.js';
import { expectAdmitted, lostDuring } from './traffic.js';

needs(...CONTAINER);

const SET = 'google_crawlers_v4';
const FILE = `/etc/firewalld/ipsets/${SET}.xml`;
const [FIRST, SECOND] = ['66.249.78.0/27', '66.249.78.32/27'];

/** Two ways to use a set: in a rich rule, and as the source of a zone. */
const RICH_RULES = ['tcp', 'udp'].map(
  (protocol) => `--add-rich-rule='rule source ipset=${SET} port port=80 protocol=${protocol} accept'`,
);
const ZONE = [`--zone=trusted --add-source=ipset:${SET}`];

test.each([
  ...RELEASES.map((release) => [release, 'nftables', 'a rich rule'] as const),
  ['trixie', 'nftables', 'a zone'] as const,
  ['bookworm', 'iptables', 'a zone'] as const,
])('firewalld on %s, over %s, with the set in %s, follows the list and is repaired', async (release, backend, use) => {
  const host = await container(release, 'firewalld');
  const { sh, write, publish } = host;
  const entries = async (flag = '') => (await sh(`firewall-cmd ${flag} --ipset=${SET} --get-entries`)).split('\n');
  const change = (...prefixes: string[]) => {
    publish(...prefixes);
    return pass(host);
  };
  if (backend === 'iptables') {
    await sh(`systemctl stop firewalld; sed -i 's/^FirewallBackend=.*/FirewallBackend=iptables/' /etc/firewalld/firewalld.conf
      systemctl start firewalld`);
  }
  publish(FIRST, SECOND);
  write('/etc/crawlgate/config.yaml', settings('type: firewalld'));
  await sh('dpkg -i --force-confold /packages/*.deb');
  await until(() => passes(host), 120);
  await sh('firewall-cmd --reload');
  await pass(host);
  const since = (await sh('journalctl -u crawlgate -o cat')).length;
  expect(await entries()).toHaveLength(81);
  await sh(`firewall-cmd --permanent ${(use === 'a zone' ? ZONE : RICH_RULES).join(' ')}; firewall-cmd --reload`);
  await expectAdmitted(host, 'crawler', 'first', 'second');

  // Half of a merged prefix is withdrawn, and comes back. The other half loses no packet, and nothing else changes.
  await sh('firewall-cmd --add-port=2222/tcp');
  const rules = await sh('firewall-cmd --list-all-zones');
  expect(await lostDuring(host, 'first', () => change(FIRST))).toBe(0);
  await expectAdmitted(host, 'crawler', 'first');
  expect(await lostDuring(host, 'first', () => change(FIRST, SECOND))).toBe(0);
  await expectAdmitted(host, 'crawler', 'first', 'second');
  // The count does see a loss.
  const withdraw = () => change(SECOND).then(() => expectAdmitted(host, 'crawler', 'second'));
  expect(await lostDuring(host, 'first', withdraw)).toBeGreaterThan(0);
  expect(await sh('firewall-cmd --list-all-zones')).toBe(rules);
  const listed = (await entries()).sort();
  await until(async () => String((await entries('--permanent')).sort()) === String(listed), 60);
  expect((await sh('journalctl -u crawlgate -o cat')).slice(since)).not.toMatch(/drift found|export failed/);

  // Drift in firewalld's memory, in its file, and in the kernel behind its back. From 2.2 it locks its table.
  const saved = await sh(`cat ${FILE}`);
  const inKernel = backend === 'iptables' ? `ipset flush ${SET}` : `nft flush set inet firewalld ${SET}`;
  for (const drift of [
    `firewall-cmd --ipset=${SET} --add-entry=203.0.113.9`,
    `firewall-cmd --permanent --ipset=${SET} --add-entry=203.0.113.9`,
    `rm ${FILE}`,
    ...(release === 'trixie' ? [] : [inKernel]),
  ]) {
    await sh(drift);
    await pass(host);
    await expectAdmitted(host, 'crawler', 'second');
    await until(async () => (await sh(`cat ${FILE}`)) === saved, 60);
  }
  expect(await sh('journalctl -u crawlgate -o cat')).toMatch(/drift found[\s\S]*203\.0\.113\.9/);

  if (release === 'trixie') return;

  // The set stays full while the kernel's copy is repaired.
  const swap =
    backend === 'iptables'
      ? `ipset add ${SET} 203.0.113.9; ipset del ${SET} 66.249.0.0/27`
      : `nft 'add element inet firewalld ${SET} { 203.0.113.9 }; delete element inet firewalld ${SET} { 66.249.0.0/27 }'`;
  expect(await lostDuring(host, 'second', () => sh(swap).then(() => pass(host)))).toBe(0);
  await expectAdmitted(host, 'crawler', 'second');
  await sh('firewall-cmd --reload');
  await expectAdmitted(host, 'crawler', 'second');

  // Lost rules are not ours to put back.
  if (backend === 'iptables') return;
  await sh('nft flush ruleset');
  await pass(host);
  const remedy = /Run: sudo (.*firewalld)/.exec((await host.exec('crawlgate status')).all)[1];
  expect(await sh('nft list tables')).toBe('');
  await sh(remedy);
  await expectAdmitted(host, 'crawler', 'second');
});

test('the service reaches only its own ipsets, never reloads firewalld, and waits for it to start', async () => {
  const host = await container('bookworm', 'firewalld');
  const { sh, exec, write, publish } = host;
  const journal = () => sh('journalctl -u crawlgate -o cat');
  await sh(`firewall-cmd --permanent --new-ipset=${SET} --type=hash:net
    firewall-cmd --permanent --ipset=${SET} --add-entry=192.0.2.0/24
    firewall-cmd --reload; firewall-cmd --zone=trusted --add-interface=admin0`);
  publish();
  write('/etc/crawlgate/config.yaml', settings('type: firewalld'));
  await sh('dpkg -i --force-confold /packages/*.deb');
  const handOver = await until(async () => /firewall-cmd .*'/.exec(await journal())?.[0], 120);
  expect(await sh(`firewall-cmd --ipset=${SET} --get-entries`)).toBe('192.0.2.0/24');

  await sh(`${handOver}; firewall-cmd --permanent --ipset=${SET} --remove-entry=192.0.2.0/24
    firewall-cmd --ipset=${SET} --remove-entry=192.0.2.0/24`);
  await pass(host);
  const reload = /a reload of firewalld is due, to load google_crawlers_v6.*sudo (.*reload)/.exec(
    (await exec('crawlgate status')).all,
  )[1];
  expect(await sh('firewall-cmd --get-zone-of-interface=admin0')).toBe('trusted');
  await sh(`firewall-cmd --ipset=${SET} --query-entry=66.249.0.0/27; ${reload}`);
  expect(await sh('firewall-cmd --ipset=google_crawlers_v6 --get-entries')).toContain('2001:4860:4801:2::/64');
  await pass(host);
  await sh('crawlgate status');

  // From 2.3.4 the unit is active before firewalld answers.
  write(
    '/etc/systemd/system/firewalld.service.d/late.conf',
    `[Service]\nType=simple\nExecStartPost=\nExecStart=\nExecStart=/bin/sh -c 'sleep 8; exec firewalld --nofork --nopid'\n`,
  );
  const since = (await journal()).length;
  await sh('systemctl daemon-reload; systemctl restart firewalld');
  await pass(host);
  expect((await journal()).slice(since)).not.toMatch(/drift found|export failed/);

  // The service's user has no say in firewalld, the helper takes only sets and prefixes, and other users get nothing.
  expect((await exec('runuser -u crawlgate -- firewall-cmd --add-port=23/tcp')).exitCode).not.toBe(0);
  const send = (user: string, set: object) => {
    write('/request.json', JSON.stringify({ action: 'save', sets: [{ name: SET, family: 'ipv4', ...set }] }));
    const client = 'process.stdin.pipe(net.connect("/run/crawlgate-firewalld.sock")).pipe(process.stdout)';
    return exec(`runuser -u ${user} -- /usr/lib/crawlgate/node/bin/node -e '${client}' < /request.json`);
  };
  expect((await send('crawlgate', { name: '../zones/x_v4' })).stdout).toContain('something other than');
  expect((await send('crawlgate', { prefixes: ['</entry>'] })).stdout).toContain('something other than');
  expect((await send('nobody', {})).stderr).toContain('EACCES');
  expect((await exec('runuser -u nobody -- crawlgate --dry-run')).all).toMatch(/firewalld +unread/);

  // Root needs no helper. With firewalld stopped, the file follows the list, and nothing starts firewalld.
  publish(FIRST);
  await sh('systemctl stop crawlgate crawlgate-firewalld.socket; crawlgate sync');
  await sh(`firewall-cmd --ipset=${SET} --query-entry=${FIRST}; systemctl stop firewalld`);
  publish(SECOND);
  await sh(`crawlgate sync; grep ${SECOND} ${FILE}`);
  expect(await host.show('firewalld', 'ActiveState')).toBe('inactive');
});

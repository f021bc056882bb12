import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { RELEASES } from '../support/debian.js';
import { block, SAMPLE, writeFeeds } from '../support/feeds.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { CONTAINER } from './setup.js';
import { expectAdmitted } from './traffic.js';

needs(...CONTAINER);

const SITE = `server {
  listen 127.0.0.1:8080;
  root /srv/feed;
  location /hook/ { access_log /var/log/nginx/hook.log; return 204; }
}`;

test.each(RELEASES)('on %s, the package runs a gateway with no Node, from install to removal', async (release) => {
  const host = await container(release);
  const { root, sh, exec, write, reboot, rating } = host;
  const publish = (feeds) => writeFeeds(join(root, 'srv/feed'), feeds);
  const set = async () => (await sh('nft list set inet filter google_crawlers_v4')).match(/[\d.]+\/27/g) ?? [];
  const property = (name: string) => sh(`systemctl show crawlgate -P ${name}`);
  const journal = (flags = '') => sh(`journalctl -b -u crawlgate -o cat ${flags}`);

  // Install. Google is out of reach, and ready does not wait for it.
  expect((await exec('command -v node')).stdout).toBe('');
  expect((await exec('dpkg -i /packages/*.deb')).stderr).toBe('');
  expect(await property('ActiveState')).toBe('active');
  await sh('cp /usr/share/doc/crawlgate/config/nftables.conf /etc/nftables.conf; systemctl enable --now nftables');
  expect(await set()).toEqual([]);

  // A feed on loopback, and a webhook whose URL only root may read.
  publish(SAMPLE);
  write('/etc/nginx/conf.d/feed.conf', SITE);
  await sh(`
    systemctl restart nginx
    umask 077; echo http://127.0.0.1:8080/hook/s3cret > /etc/crawlgate/secrets/webhook
    sed -i 's|^alerts:|from: http://127.0.0.1:8080\\nalerts:\\n  - { type: webhook, urlFile: secrets/webhook }|' /etc/crawlgate/config.yaml
    systemctl restart crawlgate`);
  await until(async () => (await set()).length === 80);
  await until(async () => (await property('StatusText')).includes('All sources and exporters are well'));
  await until(async () => (await sh('cat /var/log/nginx/hook.log')).includes('POST /hook/s3cret'));
  expect(await sh(`grep -E '^(Uid|CapEff|CapBnd)' /proc/${await property('MainPID')}/status`)).toMatch(
    /^Uid:\t[1-9].*\nCapEff:\t0+1000\nCapBnd:\t0+1000$/,
  );
  expect((await exec('crawlgate doctor --send-test')).all).not.toMatch(/^(failed|problem)/m);
  const units = ['crawlgate', 'crawlgate-restore', 'crawlgate-boot', 'crawlgate-firewalld', 'crawlgate-nginx'];
  const ratings = await Promise.all(units.map((unit) => rating(`${unit}.service`)));
  process.stdout.write(
    `${release}, systemd-analyze security: ${units.map((unit, index) => ` ${unit} ${ratings[index]}`)}\n`,
  );
  expect(Math.max(...ratings.slice(0, 2))).toBeLessThanOrEqual(2);
  expect(Math.max(...ratings)).toBeLessThanOrEqual(6);

  // Nobody else can read the service's copy, not even in its group. A reload takes a secret that is new or has moved.
  const findSecret = (user: string) =>
    exec(`runuser ${user} -- cat /run/crawlgate-secrets/current/etc/crawlgate/secrets/webhook`);
  expect((await findSecret('-u crawlgate')).stdout).toContain('s3cret');
  expect((await findSecret('-u nobody -g crawlgate')).all).toContain('Permission denied');
  await sh(`
    cd /etc/crawlgate/secrets; umask 077; mkdir noc; ln -s /nowhere broken
    echo http://127.0.0.1:8080/hook/s3cret2 > /root/hook; ln -s /root/hook noc/webhook
    sed -i 's|urlFile: secrets/webhook }$|urlFile: secrets/noc/webhook }|' /etc/crawlgate/config.yaml`);

  // A later change, and a bad configuration that leaves the old one in force.
  publish({ 'common-crawlers': [...SAMPLE['common-crawlers'], '66.249.79.0/27'] });
  await sh('systemctl reload crawlgate');
  await until(async () => (await set()).includes('66.249.79.0/27'));
  const pid = await property('MainPID');
  await sh('echo "shedule: x" >> /etc/crawlgate/config.yaml');
  expect((await exec('systemctl reload crawlgate')).exitCode).toBe(1);
  await until(async () => (await journal('-p err')).includes('shedule: unknown key'));
  expect(await property('MainPID')).toBe(pid);
  await expectAdmitted(host, 'crawler', 'crawler6');

  // A held change, seen by an auditor and approved by root.
  publish({ 'common-crawlers': block('66.249', '4801', 20) });
  await sh("sed -i '$d' /etc/crawlgate/config.yaml; systemctl reload crawlgate");
  const approval = await until(async () => /crawlgate approve .*/.exec(await journal('-p warning'))?.[0]);
  await until(async () => (await sh('cat /var/log/nginx/hook.log')).includes('POST /hook/s3cret2'));
  const audit = await exec('runuser -u nobody -- crawlgate --dry-run');
  expect(audit.all).toMatch(/common-crawlers +held[\s\S]*- 66\.249\.20\.0\/27[\s\S]*nftables +unread/);
  expect(audit.exitCode).toBe(3);
  await sh(`umask 077; ${approval}`);
  expect(await set()).toHaveLength(60);
  expect(
    await sh(
      'find /var/lib/crawlgate /etc/crawlgate/nftables -name "*lock*" -prune -o \\( ! -user crawlgate -o ! -perm -o=r \\) -print',
    ),
  ).toBe('');
  await sh('runuser -u nobody -- crawlgate history --verify');
  expect((await exec('journalctl -u crawlgate | grep s3cret || grep -r s3cret /var/lib/crawlgate')).stdout).toBe('');

  // The sets stay full with the daemon stopped, and over a reboot with no feed.
  await sh('systemctl stop crawlgate; systemctl disable --now nginx; systemctl reload nftables');
  await sh('test ! -e /run/crawlgate-secrets');
  expect(await set()).toHaveLength(60);
  await reboot();
  expect(await sh('systemctl show crawlgate-restore -P Result')).toBe('success');
  expect(await set()).toHaveLength(60);
  expect(await sh('journalctl -b -o cat')).not.toMatch(/ordering cycle|drift found/);
  const started = (unit: string, mark: string) =>
    sh(`systemctl show ${unit} -P ${mark}TimestampMonotonic`).then(Number);
  expect(await started('crawlgate-restore', 'ExecMainExit')).toBeLessThan(await started('nftables', 'ExecMainStart'));

  // Neither unit needs /tmp, which can be full, and which a boot empties while restore starts.
  await sh(`
    systemctl stop crawlgate
    nft flush set inet filter google_crawlers_v4
    mount -t tmpfs -o nr_inodes=1 full /tmp
    systemctl restart crawlgate-restore`);
  expect(await set()).toHaveLength(60);
  await sh('systemctl start crawlgate; systemctl stop crawlgate; umount /tmp');

  // A hung daemon is restarted.
  write(
    '/etc/systemd/system/crawlgate.service.d/quick.conf',
    '[Service]\nWatchdogSec=8\nRestartSec=1\nTimeoutAbortSec=2\n',
  );
  await sh('systemctl daemon-reload; systemctl restart crawlgate');
  const hung = await property('MainPID');
  await sh('sleep 10');
  expect(await property('MainPID')).toBe(hung);
  await sh(`kill -STOP ${hung}`);
  await until(async () => (await property('NRestarts')) === '1' && (await property('ActiveState')) === 'active', 40);

  // With the included file deleted, restore writes it again before the firewall loads.
  const empty = (folder: string) => {
    for (const name of readdirSync(join(root, folder))) rmSync(join(root, folder, name), { recursive: true });
  };
  await reboot(() => {
    empty('etc/crawlgate/nftables');
    rmSync(join(root, 'etc/crawlgate/secrets'), { recursive: true });
  });
  expect(await set()).toHaveLength(60);
  expect(await property('ActiveState')).toBe('active');

  // An upgrade and a removal keep what the operator has.
  const kept = 'cat /etc/crawlgate/config.yaml /etc/crawlgate/nftables/sets.nft /var/lib/crawlgate/journal.jsonl';
  const before = await sh(kept);
  await sh('dpkg -i /packages/*.deb');
  expect(await property('ActiveState')).toBe('active');
  await sh('dpkg -r crawlgate; systemctl reload nftables');
  expect((await sh(kept)).slice(0, before.length)).toBe(before);
  expect(await set()).toHaveLength(60);

  // With the program and all its files gone, the operator's ruleset still loads, closed.
  await reboot(() => {
    for (const folder of ['etc/crawlgate', 'var/lib/crawlgate']) rmSync(join(root, folder), { recursive: true });
  });
  expect(await sh('nft list chain inet filter input')).toContain('policy drop');
  expect(await set()).toEqual([]);
});

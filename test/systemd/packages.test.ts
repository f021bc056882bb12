import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { type Container, container } from '../support/container.js';
import { local, until } from '../support/host.js';
import { ROOT } from '../support/machine.js';
import { needs } from '../support/needs.js';
import { CONTAINER } from './setup.js';

needs(...CONTAINER);

const KEPT = 'cat /etc/crawlgate/config.yaml /etc/crawlgate/nftables/sets.nft /var/lib/crawlgate/journal.jsonl';

async function fill({ sh, publish }: Container) {
  publish();
  await sh('echo "from: /srv/feed" >> /etc/crawlgate/config.yaml; systemctl reload crawlgate');
  await until(() => sh('journalctl -u crawlgate | grep "Pass done: common-crawlers new"'), 120);
  expect(await sh('nft list set inet filter google_crawlers_v4')).toContain('66.249.0.0/27');
}

test('the .rpm has the files of the .deb, and its scripts install, upgrade and remove', async () => {
  const host = await container();
  const { sh, exec } = host;
  const files = await sh("rpm -qlvp /packages/*.rpm | awk '!/^d/ { print $9 }' | sort");
  const shared = "awk '!/^d|lintian|changelog.gz/ { print substr($6, 2) }'";
  expect(files).toBe(await sh(`dpkg-deb -c /packages/*.deb | ${shared} | sort`));
  for (const part of ['crawlgate-restore.service', 'crawlgate-nginx.path', 'write-paths.conf', 'node/bin/node'])
    expect(files).toContain(part);
  expect(await sh('rpm -qcp /packages/*.rpm')).toBe('/etc/crawlgate/config.yaml');

  // Debian's rpm knows nothing of what dpkg has installed.
  const rpm = (words: string) => sh(`rpm --nodeps --force-debian ${words}`);
  await rpm('-i /packages/*.rpm');
  expect(await sh('systemctl is-enabled crawlgate; systemctl is-active crawlgate')).toBe('enabled\nactive');
  await fill(host);

  const before = await sh(KEPT);
  await rpm('-U --replacepkgs /packages/*.rpm');
  expect(await sh('systemctl is-active crawlgate')).toBe('active');
  await rpm('-e crawlgate');
  expect((await exec('systemctl is-active crawlgate')).stdout).toBe('inactive');
  expect(await sh(KEPT)).toBe(before);
  expect(await sh('systemctl is-enabled crawlgate-boot')).toBe('enabled');
});

test('the .rpm upgrades that of 0.1.0', async () => {
  const host = await container();
  await host.sh(`tar -xzf /packages/*.tar.gz -C /opt; ln -s /opt/*/node/bin/node /usr/local/bin
    rpm --nodeps --force-debian -i /packages/released/*.rpm`);
  await fill(host);
  await host.sh('rpm --nodeps --force-debian -U /packages/*.rpm; rm -r /usr/local/bin/node /opt/*');
  await host.reboot();
  expect(await host.sh('rpm -q crawlgate')).toContain(manifest.version);
  await until(() => host.sh('crawlgate status'), 60);
  expect(await host.sh('nft list set inet filter google_crawlers_v4')).toContain('66.249.0.0/27');
});

test('with no folder named, the package holds the Node that built it, and it obeys policy-rc.d', async () => {
  const host = await container('bullseye');
  await local.sh(`npx tsx scripts/package.ts ${host.root}/root --format deb`, { cwd: ROOT });
  await host.sh("printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d");
  await host.sh('dpkg -i /root/*.deb');
  expect(await host.show('crawlgate', 'ActiveState')).toBe('inactive');
  await host.sh('systemctl start crawlgate');
  await fill(host);
  expect(await host.sh('/usr/lib/crawlgate/node/bin/node --version')).toBe(process.version);
  expect(await host.sh('cat /usr/share/doc/crawlgate/THIRD*')).toContain('Node.js is licensed for use as follows');
});

test('the .tar.gz runs from any folder, for any user, and lists its Node', async () => {
  const { sh, publish } = await container('bullseye');
  publish();
  expect(await sh('cd /packages; sha256sum -c SHA256SUMS')).toMatch(/^\S+deb: OK\n\S+rpm: OK\n\S+gz: OK$/);
  await sh(`mkdir -p '/opt/my bin/bin'; cd '/opt/my bin/bin'; tar -xzf /packages/*.tar.gz --strip-components=1
    ln -s "$PWD/bin/crawlgate" /usr/local/bin/gate`);
  await sh('runuser -u nobody -- gate sync --from /srv/feed --state-dir /tmp/state');
  const { lists } = JSON.parse(await sh('cat /tmp/state/out/json/ranges.json'));
  expect(lists.google_crawlers.ipv4).toHaveLength(80);

  const inside = (script: string) => sh(`cd '/opt/my bin/bin'; ${script}`);
  const version = await inside('node/bin/node -p process.versions.node');
  const { components, metadata } = JSON.parse(await inside('cat doc/sbom.cdx.json'));
  expect(components).toContainEqual(expect.objectContaining({ name: 'nodejs', version }));
  expect(metadata.component.name).toBe('crawlgate');
  const shipped = [...Object.keys(manifest.dependencies), 'openssl', 'icu'];
  expect(components.map(({ name }) => name)).toEqual(expect.arrayContaining(shipped));
  expect(components.map(({ name }) => name)).not.toContain('vitest');
  expect(components.find(({ name }) => name === 'openssl').cpe).toMatch(/^cpe:2.3:a:openssl:openssl:3\./);
  const licences = await inside('cat doc/THIRD-PARTY-LICENSES.txt');
  expect(licences).toContain(`== nodejs ${version} (MIT)\n\nNode.js is licensed for use as follows`);
  expect(licences).toMatch(/== openssl .*\s+Apache License/);
  expect(licences).toMatch(/GNU GENERAL PUBLIC LICENSE\s+Version 3/);

  // The path at which the runtime was built means nothing here, whoever makes it.
  const built = await inside("grep -aom1 '/var/cache/[a-z0-9/-]*/ssl' node/lib/libcrypto.so.* | head -1");
  await sh(`mkdir -p ${built}; echo '[broken' > ${built}/openssl.cnf`);
  await expect(inside('node/bin/node -e 1')).rejects.toThrow('OpenSSL configuration error');
  expect(await sh('gate --version')).toBe(manifest.version);
});

test("a package with no Node takes the host's, and an install that cannot start says so", async () => {
  const host = await container();
  const { sh, exec, show } = host;
  const refused = await exec('dpkg -i /packages/plain/*_all.deb');
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('needs Node 20.19 or later') });
  await sh(`tar -xzf /packages/*.tar.gz -C /opt; ln -s /opt/*/node/bin/node /usr/local/bin
    dpkg -i /packages/plain/*_all.deb`);
  await fill(host);

  await sh('echo "shedule: x" >> /etc/crawlgate/config.yaml');
  const broken = await exec('dpkg -i /packages/*.deb');
  expect(broken).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('its service did not start') });

  // An upgrade starts no service that the operator has stopped.
  await sh(`sed -i '$d' /etc/crawlgate/config.yaml; systemctl start crawlgate; systemctl stop crawlgate
    dpkg -i /packages/*.deb`);
  expect(await show('crawlgate', 'ActiveState')).toBe('inactive');
});

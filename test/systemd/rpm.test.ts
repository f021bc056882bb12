import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CONTAINER, container } from '../support/container.js';
import { SAMPLE, writeFeeds } from '../support/feeds.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';

needs(...CONTAINER);

test('the .rpm has the files of the .deb, and its scripts install, upgrade and remove', {
  timeout: 900_000,
}, async () => {
  const { root, sh, exec } = await container();
  const files = await sh("rpm -qlvp /root/crawlgate.rpm | awk '!/^d/ { print $9 }' | sort");
  expect(files).toBe(await sh("dpkg-deb -c /root/crawlgate.deb | awk '!/^d/ { print substr($6, 2) }' | sort"));
  for (const part of [
    /crawlgate-restore\.service/,
    /crawlgate-nginx\.path/,
    /write-paths\.conf/,
    /sbom/i,
    /third.party/i,
  ])
    expect(files).toMatch(part);
  expect(await sh('rpm -qcp /root/crawlgate.rpm')).toBe('/etc/crawlgate/config.yaml');

  // Debian's rpm knows nothing of what dpkg has installed.
  const rpm = (words: string) => sh(`rpm --nodeps --force-debian ${words}`);
  await rpm('-i /root/crawlgate.rpm');
  expect(await sh('systemctl is-enabled crawlgate; systemctl is-active crawlgate')).toBe('enabled\nactive');
  writeFeeds(join(root, 'srv/feed'), SAMPLE);
  await sh('echo "from: /srv/feed" >> /etc/crawlgate/config.yaml; systemctl reload crawlgate');
  await until(async () => (await sh('cat /etc/crawlgate/nftables/sets.nft')).includes('66.249.0.0/27'));

  const kept = 'cat /etc/crawlgate/config.yaml /etc/crawlgate/nftables/sets.nft /var/lib/crawlgate/journal.jsonl';
  const before = await sh(kept);
  await rpm('-U --replacepkgs /root/crawlgate.rpm');
  expect(await sh('systemctl is-active crawlgate')).toBe('active');
  await rpm('-e crawlgate');
  expect((await exec('systemctl is-active crawlgate')).stdout).toBe('inactive');
  expect(await sh(kept)).toBe(before);
});

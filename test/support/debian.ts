import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { execa } from 'execa';
import { CACHE } from './machine.js';

export const RELEASES = ['bullseye', 'bookworm', 'trixie'] as const;
export type Release = (typeof RELEASES)[number];

const PACKAGES = 'systemd,systemd-sysv,dbus,nftables,ipset,iptables,iproute2,nginx-light,curl,procps,rpm,libstdc++6';

const hash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

/** Has `script` fill the folder `$new`, unless that was done before. A download gets three tries. */
async function cached(folder: string, script: string) {
  mkdirSync(CACHE, { recursive: true });
  const tries = `new=$0.new; for try in 1 2 3; do [ -d "$0" ] || { rm -rf "$new"; ${script} && mv "$new" "$0"; }; done; [ -d "$0" ]`;
  await execa('flock', [`${folder}.lock`, 'sh', '-c', tries, folder]);
  return folder;
}

/** The folder of a minimal Debian, fetched once and kept. */
export function debianRoot(release: Release) {
  return cached(
    `${CACHE}/${release}-${hash(PACKAGES)}`,
    `debootstrap --variant=minbase --include=${PACKAGES} ${release} "$new"`,
  );
}

/** The same with further packages, kept as a copy. Their scripts run in a network namespace, away from our firewall. */
export async function debianWith(release: Release, packages: string) {
  const base = await debianRoot(release);
  if (!packages) return base;
  const install = `apt-get install -y -qq --no-install-recommends ${packages}`;
  const offline = `mount -t proc proc /proc; DEBIAN_FRONTEND=noninteractive ${install}; apt-get clean; rm -r /var/lib/apt/lists/*`;
  return cached(
    `${base}-${hash(packages)}`,
    `cp -a ${base} "$new" && chroot "$new" sh -ec 'apt-get update -qq; ${install} --download-only' &&
      unshare -mn chroot "$new" sh -ec '${offline}'`,
  );
}

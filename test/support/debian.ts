import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { execa } from 'execa';
import { CACHE } from './machine.js';

const PACKAGES = 'systemd,systemd-sysv,dbus,nftables,ipset,iptables,iproute2,nginx-light,curl,procps,rpm,libstdc++6';

/** The folder of a minimal Debian, fetched once and kept. */
export async function debianRoot(release: 'bullseye' | 'bookworm' | 'trixie') {
  const root = `${CACHE}/${release}-${createHash('sha256').update(PACKAGES).digest('hex').slice(0, 8)}`;
  mkdirSync(CACHE, { recursive: true });
  const script = `[ -d "$0" ] || { rm -rf "$0.new"; debootstrap --variant=minbase --include=${PACKAGES} ${release} "$0.new" && mv "$0.new" "$0"; }`;
  await execa('flock', [`${root}.lock`, 'sh', '-c', script, root]);
  return root;
}

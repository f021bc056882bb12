import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { later, tempDir } from './cleanup.js';
import { debianRoot } from './debian.js';
import { gateway } from './gateway.js';
import { type Host, namespace, until } from './host.js';
import { ROOT } from './machine.js';

export const FIREWALL = ['namespace', 'nft', 'ipset', 'iptables-restore'];

/** A gateway that applies these exporters to a kernel of its own. */
export async function firewall(types: string[], settings: object = {}) {
  const host = await namespace();
  const exporters = types.map((type) => ({ type, apply: true }));
  const gate = gateway({ exporters, ...settings }, host);
  return {
    ...gate,
    host,
    configure: (next: object) => gate.configure({ exporters, ...settings, ...next }),
    /** A set's entries as the kernel's own tool prints them, sorted as text. */
    async entries(set: string, type = types[0]) {
      const listing = await host.sh(type === 'ipset' ? `ipset save ${set}` : `nft list set inet filter ${set}`);
      return (listing.match(/[\da-f]+[.:][\da-f.:]+(\/\d+)?/g) ?? []).sort();
    },
    /** Loads the example rules from config/. */
    loadRules(type = types[0]) {
      const input = readFileSync(join(ROOT, 'config/nftables.conf'), 'utf8');
      return type === 'ipset'
        ? host.sh('iptables-restore config/rules.v4; ip6tables-restore config/rules.v6', { cwd: ROOT })
        : host.sh('cat | nft -f -', { input: input.replace('/etc/crawlgate', join(gate.stateDir, 'out')) });
    },
  };
}

/** An environment in which these programs are shell scripts. Each finds the real one as `$REAL`. */
export function standIns(scripts: Record<string, string>) {
  const dir = tempDir();
  for (const [name, script] of Object.entries(scripts)) {
    const text = `#!/bin/sh\nREAL=$(PATH='${process.env.PATH}' command -v ${name})\n${script}\n`;
    writeFileSync(join(dir, name), text, { mode: 0o755 });
  }
  return { PATH: `${dir}:${process.env.PATH}` };
}

/** Debian's releases of nft. CRAWLGATE_NFT names other builds to try instead: their folders, separated by colons. */
export const NFT_RELEASES = process.env.CRAWLGATE_NFT?.split(':') ?? ['0.9.8', '1.0.6', '1.1.3'];

/** Until the test ends, `nft` is this release. Debian's runs with the libraries of its own system. */
export async function useNft(release: string) {
  const debian = { '0.9.8': 'bullseye', '1.0.6': 'bookworm', '1.1.3': 'trixie' }[release];
  const root = debian && (await debianRoot(debian as Parameters<typeof debianRoot>[0]));
  const nft = `lib=$(echo ${root}/usr/lib/*-linux-gnu); exec $lib/ld-linux*.so.? --library-path $lib ${root}/usr/sbin/nft "$@"`;
  const { PATH } = process.env;
  process.env.PATH = root ? standIns({ nft }).PATH : `${release}:${PATH}`;
  later(() => {
    process.env.PATH = PATH;
  });
}

/** A host behind a cable to the gateway, which is 10.0.N.1 and fd00:N::1 on that link. It has .2 and ::2 too. */
export async function wire(gate: Host, link: number, addresses: string[] = []) {
  const peer = await namespace(gate);
  const address = (ip: string, device: string) => `ip addr add ${ip} dev ${device} ${ip.includes(':') ? 'nodad' : ''}`;
  const up = (device: string, end: number) =>
    `sysctl -qw net.ipv6.conf.${device}.accept_dad=0; ip link set ${device} up
    ${address(`10.0.${link}.${end}/24`, device)}; ${address(`fd00:${link}::${end}/64`, device)}`;
  await gate.sh(`ip link add link${link} type veth peer name eth0 netns ${peer.pid}; ${up(`link${link}`, 1)}
    sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1`);
  await peer.sh(`${up('eth0', 2)}
    ip route add default via 10.0.${link}.1; ip route add default via fd00:${link}::1
    ${addresses.map((ip) => address(ip, 'eth0')).join('\n')}`);
  for (const ip of addresses) {
    await gate.sh(`ip route add ${ip} via ${ip.includes(':') ? `fd00:${link}::2` : `10.0.${link}.2`}`);
  }
  return peer;
}

/** Answers "ok" on ports 80, 443 and 8080, in plain HTTP. */
export async function webServer(host: Host) {
  const script = `for (const port of [80, 443, 8080])
    require('http').createServer((_, reply) => reply.end('ok')).listen(port, () => console.log('up', port))`;
  const { output } = host.start([process.execPath, '-e', script]);
  await until(() => output().includes('up 8080'));
}

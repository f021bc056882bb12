import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';
import { pass, passes, settings } from './service.js';
import { CONTAINER } from './setup.js';
import { CLIENTS, expectAdmitted } from './traffic.js';

needs(...CONTAINER);

/** A gateway that sends port 443 on to a server behind it, and admits nobody yet. */
const RULESET = `flush ruleset
table inet fw {
  chain input { type filter hook input priority 0; policy drop; iif lo accept; }
  chain forward { type filter hook forward priority 0; policy drop; ct state established,related accept; }
}
table ip nat {
  chain prerouting { type nat hook prerouting priority dstnat; iifname "wan" tcp dport 443 dnat to 10.0.2.2:8443; }
}
`;

const NETWORK = `for pair in outside:wan:10.0.0 inside:dmz:10.0.2; do
    IFS=:; set -- $pair; unset IFS
    ip netns add $1; ip link add $2 type veth peer name eth0 netns $1
    ip link set $2 up; ip address add $3.1/24 dev $2
    ip -n $1 link set eth0 up; ip -n $1 address add $3.2/24 dev eth0; ip -n $1 route add default via $3.1
  done
  ip route add default via 10.0.0.2; sysctl -qw net.ipv4.ip_forward=1
  for client in ${CLIENTS.crawler} ${CLIENTS.stranger}; do ip -n outside address add $client dev eth0; done
  systemctl stop nginx; sed -i 's/listen 80 /listen 8443 /' /etc/nginx/sites-available/default
  systemd-run -q nsenter --net=/run/netns/inside nginx -g 'daemon off;'`;

const blockedLines = ({ sh }) => sh('journalctl -u crawlgate -o cat | grep "google_crawlers: blocked" || true');

test.each(['bullseye', 'trixie'] as const)(
  "on %s, doctor's lines let Googlebot through a gateway, and the service says when that ends",
  async (release) => {
    const host = await container(release);
    const { sh, exec, write } = host;
    const reaches = async (client: string) =>
      (await exec(`nsenter --net=/run/netns/outside curl -sm 2 --interface ${client} http://10.0.0.1:443/`))
        .exitCode === 0;
    host.publish();
    write('/etc/nftables.conf', RULESET);
    await sh(`${NETWORK}\nsystemctl enable --now nftables; dpkg -i /packages/*.deb`);
    await sh('echo "from: /srv/feed" >> /etc/crawlgate/config.yaml');
    await pass(host);
    expect(await reaches(CLIENTS.crawler)).toBe(false);

    const { findings } = JSON.parse((await exec('crawlgate doctor --json')).stdout);
    const { fix } = findings.find(({ check }) => check === 'nftables rules');
    const [, lines, commands] = /^Add these lines at the end of \/etc\/nftables.conf:\n(.*)\nThen run:\n(.*)/s.exec(
      fix,
    );
    write('/etc/nftables.conf', `${RULESET}${lines}\n`);
    await sh(commands.replaceAll('sudo ', ''));
    expect([await reaches(CLIENTS.crawler), await reaches(CLIENTS.stranger)]).toEqual([true, false]);
    await sh('systemctl restart nftables');
    expect(await reaches(CLIENTS.crawler)).toBe(true);

    // The daemon follows the new configuration unasked.
    const before = await passes(host);
    await until(async () => (await passes(host)) > before, 90);
    await sh('crawlgate doctor; crawlgate status');
    expect(await sh('journalctl -u crawlgate -o cat')).not.toMatch(/no longer updated|drift found|not watched/);

    await sh('nft flush chain inet fw forward');
    expect(await until(() => blockedLines(host), 90)).toContain('10.0.2.2 (behind this host) port 8443');
    expect((await exec('crawlgate status')).exitCode).toBe(1);
  },
);

test('the service says when no rule of iptables uses a set any more, with the rule to add', async () => {
  const host = await container('bookworm', 'iptables-persistent');
  host.publish();
  await host.sh('dpkg -i /packages/*.deb');
  host.write('/etc/crawlgate/config.yaml', settings('type: ipset'));
  await pass(host);
  await host.sh(`iptables -P INPUT DROP; iptables -A INPUT -i lo -j ACCEPT; ip6tables -P INPUT DROP
    iptables -A INPUT -m set --match-set google_crawlers_v4 src -j ACCEPT`);
  await expectAdmitted(host, 'crawler');
  await pass(host);
  await host.sh('crawlgate status; iptables -D INPUT 2');
  await until(() => blockedLines(host), 90);
  const [, fix] = /save your rules: (?:sudo )?(.*)/.exec((await host.exec('journalctl -u crawlgate -o cat')).stdout);
  await host.sh(fix);
  await expectAdmitted(host, 'crawler');
  await until(async () => (await blockedLines(host)).includes('Resolved'), 90);
});

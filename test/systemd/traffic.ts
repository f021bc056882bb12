import { expect } from 'vitest';
import type { Container } from '../support/container.js';
import { until } from '../support/host.js';

/** `first` and `second` lie in the ranges that a test adds and withdraws. */
export const CLIENTS = {
  crawler: '66.249.0.1',
  crawler6: '2001:4860:4801:2::1',
  first: '66.249.78.1',
  second: '66.249.78.33',
  stranger: '203.0.113.9',
  stranger6: '2001:db8::9',
};

export type Client = keyof typeof CLIENTS;

/** Cables every client to the host, which is 10.0.0.1 and fd00::1, unless that was done since it booted. */
function wire({ sh }: Container) {
  const eachClient = Object.values(CLIENTS).map((ip) =>
    ip.includes(':')
      ? `ip -n outside address add ${ip} dev eth0 nodad; ip route add ${ip} via fd00::2`
      : `ip -n outside address add ${ip} dev eth0; ip route add ${ip} via 10.0.0.2`,
  );
  return sh(`[ ! -e /run/netns/outside ] || exit 0
    ip netns add outside
    ip link add wan type veth peer name eth0 netns outside
    sysctl -qw net.ipv6.conf.wan.accept_dad=0
    nsenter --net=/run/netns/outside sysctl -qw net.ipv6.conf.eth0.accept_dad=0
    ip link set wan up; ip address add 10.0.0.1/24 dev wan; ip address add fd00::1/64 dev wan nodad
    ip -n outside link set eth0 up
    ip -n outside address add 10.0.0.2/24 dev eth0; ip -n outside address add fd00::2/64 dev eth0 nodad
    ${eachClient.join('\n')}
    ip -n outside neighbour replace fd00::1 dev eth0 lladdr $(cat /sys/class/net/wan/address)`);
}

/** The clients that get a page from the host's nginx, which also answers the host itself. */
async function admitted(host: Container) {
  await wire(host);
  // A firewall that closes between the handshake and the request would leave curl waiting for a minute.
  const requests = Object.entries(CLIENTS).map(([name, ip]) => {
    const url = ip.includes(':') ? 'http://[fd00::1]/' : 'http://10.0.0.1/';
    return `{ ! nsenter --net=/run/netns/outside curl -sgo /dev/null --connect-timeout 0.5 --max-time 5 --interface ${ip} ${url} || echo ${name}; } &`;
  });
  const names = await host.sh(`curl -so /dev/null 127.0.0.1\n${requests.join('\n')}\nwait`);
  return names.split('\n').filter(Boolean).sort();
}

/** Waits until exactly these get through. */
export async function expectAdmitted(host: Container, ...clients: Client[]) {
  await until(async () => {
    expect(await admitted(host)).toEqual(clients.toSorted());
    return true;
  }, 60);
}

/** Not bash: in release 5.1, Debian 11's, `read -t` with so short a time now and then never returns. */
const SENDER =
  'for (;;) { IO::Socket::INET->new(PeerAddr => "10.0.0.1:80", Proto => "udp")->send("x"); select undef, undef, undef, 0.0005 }';

/** Counts what passes before and after the firewall, while a client sends datagrams to port 80 throughout `work`. */
export async function lostDuring(host: Container, client: Client, work: () => Promise<unknown>) {
  const chain = (name: string, priority: number, verdict: string) =>
    `chain ${name} { type filter hook input priority ${priority}; udp dport 80 counter ${verdict}; }`;
  await wire(host);
  host.write('/root/probe.nft', `table inet probe {\n${chain('sent', -400, '')}\n${chain('passed', 400, 'drop')}\n}\n`);
  await host.sh(`nft -f /root/probe.nft; ip -n outside route replace 10.0.0.1 dev eth0 src ${CLIENTS[client]}
    systemd-run -q --unit sender nsenter --net=/run/netns/outside \\
      perl -MIO::Socket -e '${SENDER}'`);
  const counters = async () =>
    [...(await host.sh('nft list table inet probe')).matchAll(/packets (\d+)/g)].map(([, count]) => Number(count));
  await until(async () => (await counters())[0] > 0);
  await work();
  // A sender that had stopped would lose nothing.
  const [soFar] = await counters();
  await until(async () => (await counters())[0] > soFar);
  await host.sh('systemctl stop sender');
  const [sent, passed] = await counters();
  await host.sh('nft delete table inet probe');
  return sent - passed;
}

import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { SAMPLE } from '../support/feeds.js';
import { FIREWALL, firewall, wire } from '../support/firewall.js';
import { until } from '../support/host.js';
import { needs } from '../support/needs.js';

needs(...FIREWALL, 'sysctl', 'perl');

/** Sends a datagram every 100 microseconds, which Node's timers cannot. */
const STREAM = `use IO::Socket; $| = 1;
  $socket = IO::Socket::INET->new(PeerAddr => '10.0.1.1:9', LocalAddr => '66.249.20.1', Proto => 'udp') or die;
  print 'up';
  while (1) { $socket->send('x'); select undef, undef, undef, 0.0001 }`;

/** Counts the client's packets that are in the set, and then those that miss it. */
const COUNTING = {
  nftables: {
    load: `nft 'add chain inet filter input { type filter hook input priority 0; }
      add rule inet filter input ip saddr @google_crawlers_v4 counter accept
      add rule inet filter input ip saddr 66.249.20.1 counter drop'`,
    counts: "nft list chain inet filter input | grep -oP 'packets \\K\\d+'",
  },
  ipset: {
    load: `iptables -A INPUT -m set --match-set google_crawlers_v4 src -j ACCEPT
      iptables -A INPUT -s 66.249.20.1 -j DROP`,
    counts: "iptables-save -c | grep -oP '^\\[\\K\\d+'",
  },
};

test.each(Object.keys(COUNTING))(
  'in 200 updates of %s, no packet of a listed address misses its set',
  { timeout: 600_000 },
  async (type) => {
    // A scheduled pass would take an update from the pass that the test waits for.
    const gate = await firewall([type], { schedule: '0 0 29 2 *' });
    const daemon = await startDaemon(gate, gate.host);
    await gate.host.sh(COUNTING[type].load);
    const stream = (await wire(gate.host, 1, ['66.249.20.1'])).start(['perl', '-e', STREAM]);
    await until(() => stream.output().includes('up'));
    for (let update = 1; update <= 200; update++) {
      // Every other update merges the client's own prefix with its neighbour, so its element is replaced too.
      gate.publish({ 'common-crawlers': [...SAMPLE['common-crawlers'], ...(update % 2 ? ['66.249.20.32/27'] : [])] });
      expect(await daemon.pass()).toContain(`${type} changed`);
    }
    const [found, missed] = (await gate.host.sh(COUNTING[type].counts)).split('\n').map(Number);
    expect(found).toBeGreaterThan(10_000);
    expect(missed).toBe(0);
  },
);

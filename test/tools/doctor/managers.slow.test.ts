import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempDir } from '../../support/cleanup.js';
import { debianWith } from '../../support/debian.js';
import { FIREWALL, standIns } from '../../support/firewall.js';
import { until } from '../../support/host.js';
import { needs } from '../../support/needs.js';
import { CRAWLER_V6, STRANGER, site } from './support.js';

needs(...FIREWALL, 'curl', 'sysctl');

async function expectSound(gate, manager) {
  await Promise.all([
    gate.expectOpen(),
    gate.expectOpen('[fd00:1::1]', CRAWLER_V6),
    gate.expectShut('10.0.1.1', STRANGER),
  ]);
  expect((await gate.findings()).filter(({ check }) => / rules$|^firewall$/.test(check))).toMatchObject([
    { status: 'ok', message: expect.stringMatching(/_v4, .*_v6, and admit them to this host on ports 80, 443$/) },
    { message: `this host has rules from ${manager}` },
  ]);
}

describe('ufw', () => {
  needs('root', 'debootstrap');

  test('doctor names the exporter and the lines that let crawlers in', { timeout: 600_000 }, async () => {
    const [root, etc] = [await debianWith('trixie', 'ufw'), tempDir()];
    cpSync(join(root, 'etc/ufw'), etc, { recursive: true });
    const gate = await site(['nftables']);
    const script = `mount --bind $0 $1/etc/ufw; mount --rbind /proc $1/proc; mount -t tmpfs none $1/run; chroot $1 ufw $2`;
    const ufw = (command) =>
      gate.host.exec(['unshare', '-m', 'sh', '-ec', script, etc, root, command], { reject: true });
    await ufw('--force enable');
    await gate.expectShut();
    const { fixes } = await gate.rules();
    expect(fixes[0]).toContain('{ type: ipset, apply: true }');

    gate.configure({ exporters: [{ type: 'ipset', apply: true }] });
    await gate.run();
    for (const fix of fixes) {
      const [, file, line] = /\/etc\/ufw\/([\w.]+),.*: (-A .*)/.exec(fix);
      writeFileSync(
        join(etc, file),
        readFileSync(join(etc, file), 'utf8').replace(/^# End required lines/m, `$&\n${line}`),
      );
    }
    await ufw('reload');
    await expectSound(gate, 'ufw');
  });
});

const BUS = `<busconfig><listen>unix:path=/run/dbus/system_bus_socket</listen><policy context="default">
  <allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>`;

describe('firewalld', () => {
  needs('firewalld', 'dbus-daemon');

  test.each(['nftables', 'iptables'])(
    'doctor gives the commands that let crawlers in, with its %s back end',
    async (backEnd) => {
      const gate = await site(['nftables']);
      const script = `for folder in /run /etc/firewalld /var/log; do mount -t tmpfs none $folder; done
      echo FirewallBackend=${backEnd} > /etc/firewalld/firewalld.conf; mkdir /run/dbus; echo '${BUS}' > /run/bus.conf
      echo up; exec dbus-daemon --config-file /run/bus.conf --nofork`;
      const bus = gate.host.start(['unshare', '-m', 'sh', '-ec', script]);
      await until(() => bus.output().includes('up'));
      // From here on, this host's commands see those private folders.
      gate.host.enter.splice(
        0,
        Infinity,
        'nsenter',
        '-t',
        String(bus.child.pid),
        '-U',
        '-n',
        '-m',
        '--preserve-credentials',
      );
      await until(() => gate.host.sh('test -S /run/dbus/system_bus_socket; echo yes'));
      // There is no systemd here to say that firewalld runs.
      gate.host.enter.push('env', `PATH=${standIns({ systemctl: 'echo active' }).PATH}`);
      gate.host.start(['firewalld', '--nofork', '--nopid']);
      await until(() => gate.host.sh('firewall-cmd --state'), 50);
      // One back end has the interface in the default zone, and the other in a zone of its own.
      const zone = backEnd === 'nftables' ? 'dmz' : 'public';
      if (zone === 'dmz')
        await gate.host.sh('firewall-cmd --permanent --zone=dmz --add-interface=link1; firewall-cmd --reload');
      await gate.expectShut();
      const { fixes } = await gate.rules();
      expect(fixes[0]).toContain('{ type: firewalld, apply: true }');

      gate.configure({ exporters: [{ type: 'firewalld', apply: true }] });
      await gate.run();
      await gate.apply(fixes);
      await gate.run();
      await expectSound(gate, 'firewalld');

      await gate.host.sh(`firewall-cmd --permanent --load-zone-defaults=${zone}; firewall-cmd --reload`);
      expect((await gate.run()).stderr).toMatch(/google_crawlers: blocked.*--add-rich-rule/s);
    },
  );
});

import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { until } from '../support/host.js';
import { codeBlocks } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { CONTAINER } from './setup.js';

needs(...CONTAINER);

const OUT = '/var/lib/crawlgate/out';
const CONFIG = `stateDir: /var/lib/crawlgate
from: /srv/feed
exporters: [{ type: haproxy-verdict }, { type: caddy-verdict, matcher: remote_ip }, { type: apache-verdict }]
`;

test("under systemd, Debian's HAProxy, Caddy and Apache follow their files, and a failed reload is alerted", async () => {
  const { sh, write, publish, show } = await container('bookworm', 'haproxy caddy apache2');
  const client = '66.249.77.1';
  const verdicts = () =>
    sh(
      `for port in 8081 8082 8083; do curl -sI -A Googlebot --interface ${client} 127.0.0.1:$port | grep -io 'verdict: [a-z]*'; done | cut -d' ' -f2 | xargs`,
    );
  const units = ['haproxy', 'caddy', 'apache'].map((server) => `crawlgate-reload@${server}`);
  const allAre = async (state: string) =>
    (await Promise.all(units.map((unit) => show(`${unit}.service`, 'ActiveState')))).every((found) => found === state);

  await sh(`dpkg -i /packages/*.deb; ip address add ${client} dev lo`);
  write('/etc/crawlgate/config.yaml', CONFIG);
  publish();
  await sh('systemctl reload crawlgate');
  const pasted = await until(() =>
    sh(
      `test -e ${OUT}/apache-verdict/verdict.conf; test -e ${OUT}/caddy-verdict/verdict.caddy; cat ${OUT}/haproxy-verdict/verdict.cfg`,
    ),
  );
  write(
    '/etc/haproxy/haproxy.cfg',
    `frontend site\nmode http\nbind :8081\n${pasted}\nhttp-request return status 200 content-type text/plain string ok hdr verdict %[var(txn.crawlgate_verdict)]\n`,
  );
  write(
    '/etc/caddy/Caddyfile',
    `:8082 {\nroute {\nimport ${OUT}/caddy-verdict/verdict.caddy\nheader verdict {vars.crawlgate_verdict}\n}\n}\n`,
  );
  write(
    '/etc/apache2/ports.conf',
    `Listen 8083\nInclude ${OUT}/apache-verdict/verdict.conf\nHeader always set verdict %{CRAWLGATE_VERDICT}e\n`,
  );
  await sh('a2enmod -q headers; systemctl reset-failed; systemctl restart haproxy caddy apache2');
  const enable = codeBlocks('exporters.md').find((code) => code.includes('crawlgate-reload@'));
  await sh(enable.replaceAll('sudo ', ''));
  await until(async () => (await verdicts()) === 'fake fake fake');

  publish('66.249.77.0/27');
  await sh('systemctl reload crawlgate');
  await until(async () => (await verdicts()) === 'genuine genuine genuine', 60);
  await until(() => allAre('inactive'));

  // With a bad configuration, each server goes on as it was.
  await sh("for file in haproxy/haproxy.cfg caddy/Caddyfile apache2/ports.conf; do echo 'servre {' >>/etc/$file; done");
  publish();
  await sh('systemctl reload crawlgate');
  await until(() => allAre('failed'), 60);
  expect(await verdicts()).toBe('genuine genuine genuine');
  await until(() => sh(`journalctl -u ${units[2]} | grep servre`));
  await sh('systemctl reload crawlgate');
  await until(
    async () =>
      (await sh('journalctl -u crawlgate -p err | grep -o "[a-z]*: reload failed" | sort -u | wc -l')) === '3',
  );

  await sh('dpkg -r crawlgate');
  expect(await sh('ls /etc/systemd/system/paths.target.wants 2>&1 | grep crawlgate || true')).toBe('');
  expect(await show(`${units[0]}.path`, 'ActiveState')).toBe('inactive');
});

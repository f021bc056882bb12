import { expect, test } from 'vitest';
import { container } from '../support/container.js';
import { until } from '../support/host.js';
import { codeBlocks } from '../support/manual.js';
import { needs } from '../support/needs.js';
import { CONTAINER } from './setup.js';

needs(...CONTAINER);

/** The code block of the manual that holds these words. */
function documented(words: string) {
  return codeBlocks('exporters.md')
    .find((code) => code.includes(words))
    .replaceAll('sudo ', '');
}

const CONFIG = `stateDir: /var/lib/crawlgate
from: /srv/feed
exporters:
  - { type: nginx }
`;

test('under systemd, nginx follows the list, and the drop-in opens one folder', async () => {
  const { sh, write, reboot, publish, show: unit } = await container();
  const [listed, second, third, fourth] = [0, 77, 78, 79].map((octet) => `66.249.${octet}.0`);
  const status = (client) => sh(`curl -s -o /dev/null -w '%{http_code}' --interface ${client} 127.0.0.1:8080/feeds/`);
  const addClients = () => sh([listed, second, third, fourth].map((ip) => `ip address add ${ip} dev lo`).join('\n'));
  const add = (...clients) => {
    publish(...clients.map((client) => `${client}/27`));
    return sh('systemctl reload crawlgate');
  };

  // The watch may begin before the folder exists.
  await sh('dpkg -i /packages/*.deb');
  await addClients();
  await sh(documented('enable --now crawlgate-nginx.path'));
  write('/etc/crawlgate/config.yaml', CONFIG);
  await add();
  await until(() => sh('journalctl -u crawlgate-nginx.service | grep Finished'));
  write('/var/www/html/feeds/index.html', 'hello');
  write('/etc/nginx/conf.d/site.conf', documented('geo.conf;').replace('listen 80;', 'listen 8080;'));
  await sh('systemctl restart nginx');
  expect([await status(listed), await status(second)]).toEqual(['200', '403']);

  // A change reaches nginx by a reload, and a pass with no change leaves it alone.
  const master = await unit('nginx', 'MainPID');
  await add(second);
  await until(async () => (await status(second)) === '200');
  await until(async () => (await unit('crawlgate-nginx.service', 'ActiveState')) === 'inactive');
  const lastRun = await unit('crawlgate-nginx.service', 'ExecMainStartTimestampMonotonic');
  await sh('crawlgate sync; sleep 1');
  expect(await unit('crawlgate-nginx.service', 'ExecMainStartTimestampMonotonic')).toBe(lastRun);

  // If the check fails, so does the unit, and nginx goes on as it was. The watch goes on too.
  write('/etc/nginx/conf.d/typo.conf', 'servre {}');
  await add(second, third);
  await until(async () => (await unit('crawlgate-nginx.service', 'ActiveState')) === 'failed');
  await until(() => sh('journalctl -u crawlgate-nginx.service | grep servre'));
  expect([await status(second), await status(third)]).toEqual(['200', '403']);
  await sh('systemctl reload crawlgate');
  await until(() => sh('journalctl -u crawlgate -p err | grep "nginx: reload failed"'));
  await sh('rm /etc/nginx/conf.d/typo.conf');
  await add(third);
  await until(async () => (await status(third)) === '200' && (await status(second)) === '403');
  expect(await unit('nginx', 'MainPID')).toBe(master);

  // Owning a folder is not enough for the service to write there.
  write('/etc/crawlgate/config.yaml', `${CONFIG}  - { type: text, dir: /srv/waf }\n`);
  await sh('install -d -o crawlgate -g crawlgate /srv/waf; systemctl reload crawlgate');
  await until(() => sh('journalctl -u crawlgate -p warning | grep -i "/srv/waf.*read-only"'));
  await sh(documented('write-paths.conf'));
  await until(() => sh(`grep ${third} /srv/waf/google_crawlers.txt`));

  // Both outlast a reboot, at which restore can write there too.
  await sh('systemctl stop crawlgate; rm /srv/waf/*');
  await reboot();
  expect(await unit('crawlgate-restore', 'Result')).toBe('success');
  await sh(`grep ${third} /srv/waf/google_crawlers.txt`);
  await addClients();
  await add(third, fourth);
  await until(async () => (await status(fourth)) === '200');

  // The verdict's folder is watched too, on a host that has no other.
  await sh(`
    systemctl stop crawlgate; rm /etc/nginx/conf.d/site.conf; rm -r /var/lib/crawlgate/out/nginx
    echo 'include /var/lib/crawlgate/out/nginx-verdict/*.conf;' > /etc/nginx/conf.d/verdict.conf`);
  for (const answer of ['201', '202']) {
    write('/var/lib/crawlgate/out/nginx-verdict/new', `server { listen 8080; return ${answer}; }`);
    await sh('cd /var/lib/crawlgate/out/nginx-verdict; mv new verdict.conf');
    await until(async () => (await status(listed)) === answer);
    await until(async () => (await unit('crawlgate-nginx.service', 'ActiveState')) === 'inactive');
  }

  // A stopped nginx is not started.
  await sh('systemctl stop nginx; systemctl start crawlgate-nginx.service');
  expect(await unit('nginx', 'ActiveState')).toBe('inactive');
});

import type { Container } from '../support/container.js';
import { until } from '../support/host.js';

/** A configuration that applies one exporter beside json, from the container's own feed. */
export const settings = (exporter: string) =>
  `stateDir: /var/lib/crawlgate\nfrom: /srv/feed\nexporters: [{ type: json }, { ${exporter}, apply: true }]\n`;

export const passes = async ({ sh }: Container) =>
  (await sh('journalctl -u crawlgate -o cat')).split('Pass done').length - 1;

/** Reloads the service, and waits for the pass that follows. */
export async function pass(host: Container) {
  await until(() => passes(host), 120);
  const before = await passes(host);
  await host.sh('systemctl reload crawlgate');
  await until(async () => (await passes(host)) > before, 120);
}

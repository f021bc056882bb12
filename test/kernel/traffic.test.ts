import { expect, test } from 'vitest';
import { TOUCHING } from '../support/feeds.js';
import { FIREWALL, firewall, webServer, wire } from '../support/firewall.js';
import { needs } from '../support/needs.js';
import { serveFolder } from '../support/servers.js';

needs(...FIREWALL, 'curl', 'sysctl');

test.each(['nftables', 'ipset'])('with %s, the example rules admit a crawler and nobody else', async (type) => {
  const gate = await firewall([type]);
  gate.publish({ 'common-crawlers': TOUCHING });
  gate.configure({ from: await serveFolder(gate.host, gate.feeds) });
  expect((await gate.run()).exitCode).toBe(0);
  expect(await gate.entries('google_crawlers_v4')).toHaveLength(140);
  expect(await gate.entries('google_crawlers_v6')).toHaveLength(80);
  await gate.loadRules();

  const [crawlers, strangers] = [
    ['66.249.66.1', '2001:4860:4801:10::1'],
    // The last is in user-triggered-fetchers, whose set no rule uses.
    ['203.0.113.9', '2001:db8::9', '107.178.0.1'],
  ];
  const client = await wire(gate.host, 1, [...crawlers, ...strangers]);
  await Promise.all([webServer(gate.host), webServer(await wire(gate.host, 2))]);
  // The gateway itself, then a host behind it.
  const reaches = (from, seconds) =>
    Promise.all(
      (from.includes(':') ? ['[fd00:1::1]', '[fd00:2::2]'] : ['10.0.1.1', '10.0.2.2']).map(
        async (to) => (await client.exec(['curl', '-m', seconds, '--interface', from, `http://${to}/`])).stdout,
      ),
    );
  expect((await Promise.all(crawlers.map((from) => reaches(from, '15')))).flat()).toEqual(Array(4).fill('ok'));
  expect((await Promise.all(strangers.map((from) => reaches(from, '2')))).flat()).toEqual(Array(6).fill(''));
});

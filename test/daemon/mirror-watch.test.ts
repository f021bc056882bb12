import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MINUTE } from '../../src/base/time.js';
import { startScheduler } from '../../src/daemon/scheduler.js';
import { SAMPLE } from '../support/feeds.js';
import { fleet, SOURCE } from '../support/fleet.js';
import { until } from '../support/host.js';
import { serve } from '../support/servers.js';

/** A gateway's scheduler, whose waits of minutes end when the test says. */
async function watching(settings = {}) {
  const all = await fleet();
  const { gate, keys, mirror, clock } = all;
  const server = { asked: [], status: 200 };
  const from = await serve((request, response) => {
    server.asked.push(request.url);
    response.writeHead(server.status).end(readFileSync(join(mirror, request.url)));
  });
  gate.configure({ from, fromKeyFile: keys.pub, exporters: [{ type: 'json' }], download: { retries: 0 }, ...settings });

  const waits = [];
  const real = setTimeout;
  const spy = vi.spyOn(globalThis, 'setTimeout').mockImplementation((callback, delay, ...rest) => {
    if (callback.name !== 'look') return real(callback, delay, ...rest);
    waits.push({ callback, delay });
  });
  const status = () => JSON.parse(gate.out('json/status.json'));
  const before = status().time;
  const scheduler = startScheduler(await gate.config(), clock, () => {});
  onTestFinished(() => scheduler.end().then(() => spy.mockRestore()));
  await until(() => status().time !== before);
  /** Gives the requests of one look, and of any pass that it starts, which the next look waits for. */
  const look = async () => {
    server.asked = [];
    await waits.at(-1).callback();
    return server.asked;
  };
  return { ...all, server, waits, look, source: () => status().sources[SOURCE] };
}

test("a hub's change and its rollback each arrive with the next look, which otherwise reads the manifest alone", async () => {
  const { hub, publish, waits, look, source } = await watching();
  const first = source().digest;
  await hub.pass();
  expect([[...(await look())], await look()]).toEqual([['/manifest.json'], ['/manifest.json']]);
  const { digest } = await publish([...SAMPLE[SOURCE], '66.249.79.0/27']);
  await look();
  await until(() => source().digest === digest);
  await hub.rollBack();
  await look();
  await until(() => source().digest === first);
  const delays = waits.map(({ delay }) => delay);
  expect([new Set(delays).size, Math.max(...delays) < 5 * MINUTE]).toEqual([5, true]);
});

test('a look that fails is no alert, until it has failed three times running', async () => {
  const { server, look, source } = await watching();
  server.status = 503;
  expect([[...(await look())], await look()]).toEqual([['/manifest.json'], ['/manifest.json']]);
  expect(source().status).toBe('unchanged');
  await look();
  await until(() => source().status === 'failed');
});

test('a gateway with a schedule of its own keeps to it', async () => {
  expect((await watching({ schedule: '17 */4 * * *' })).waits).toEqual([]);
});

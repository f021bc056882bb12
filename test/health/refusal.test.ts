import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { systemClock } from '../../src/base/time.js';
import { announceRefusal } from '../../src/health/refusal.js';
import { runPass } from '../../src/sync/pass.js';
import { launchDaemon } from '../support/daemon.js';
import { fingerprint, gateway } from '../support/gateway.js';
import { local } from '../support/host.js';
import { webhook } from '../support/servers.js';

/** A healthy gateway with a webhook and metrics. `edit` replaces a part of its good configuration. */
async function watched() {
  const [hook, gate] = [await webhook(), gateway()];
  const good = `stateDir: state
from: feeds
schedule: "0 0 29 2 *"
exporters:
  - { type: json }
metrics: { dir: prom }
alerts:
  - { type: webhook, url: "${hook.url}" }
  - { type: command, command: ["true"] }
`;
  const edit = (from = '', to = '') => writeFileSync(gate.file, good.replace(from, to));
  edit();
  await runPass(await gate.config(), systemClock);
  hook.received.length = 0;
  return {
    ...gate,
    hook,
    edit,
    heard: () => hook.received.map(({ kind, status }) => `${kind} ${status}`),
    healthy: () => /^crawlgate_healthy (\d)/m.exec(readFileSync(join(gate.dir, 'prom/crawlgate.prom'), 'utf8'))[1],
  };
}

test.each([
  ['schedule', 'shedule'],
  ['stateDir', 'stateDri'],
  ['alerts', 'alert'],
  ['dir: prom', 'dri: prom'],
  ['type: json', 'type: jsno'],
  ['type: command', 'type: comand'],
  ['type: webhook', 'type: webhook, chnages: true'],
  ['"0 0 29 2 *"', '*/5 * * * *'],
  ['"0 0 29 2 *"', '"0 0 29 2 *'],
  ['json }', 'json'],
])('with %s typed as %s, the webhook hears once and the metrics are ill, until it is corrected', async (from, to) => {
  const gate = await watched();
  gate.edit(from, to);
  for (const _ of [1, 2])
    await gate.config().catch((error) => announceRefusal(error, { config: gate.file }, systemClock));
  expect([gate.heard(), gate.healthy()]).toEqual([['config firing'], '0']);
  gate.edit();
  await runPass(await gate.config(), systemClock);
  expect([gate.heard(), gate.healthy()]).toEqual([['config firing', 'config resolved'], '1']);
});

test.each(['sync', 'daemon'])('%s alerts that its file is refused, and exits 2', async (command) => {
  const gate = await watched();
  gate.edit('schedule', 'shedule');
  expect((await gate.run(command)).exitCode).toBe(2);
  expect([gate.hook.received[0].text, gate.healthy()]).toEqual([expect.stringContaining('shedule: unknown key'), '0']);
});

test('under systemd the daemon asks for a restart until that alert is delivered', async () => {
  const gate = await watched();
  gate.edit('schedule', 'shedule');
  const start = async () =>
    (await launchDaemon(gate, local, { NOTIFY_SOCKET: join(gate.dir, 'notify') }).child).exitCode;
  gate.hook.status = 503;
  expect(await start()).toBe(1);
  gate.hook.status = 200;
  expect([await start(), gate.heard()]).toEqual([2, ['config firing']]);
});

test('a dry run, a check and a bad flag alert nobody and write nothing, and nor does a file that has never run', async () => {
  const gate = await watched();
  const before = fingerprint(gate.stateDir);
  gate.edit('schedule', 'shedule');
  for (const words of [['--dry-run'], ['check'], ['--from', 'http://example.org']])
    expect((await gate.run(...words)).exitCode).toBe(2);
  gate.edit('stateDir: state', 'shedule: x\nstateDir: new');
  expect((await gate.run()).exitCode).toBe(2);
  expect([gate.heard(), fingerprint(gate.stateDir), existsSync(join(gate.dir, 'new'))]).toEqual([[], before, false]);
});

import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchDaemon } from '../../test/support/daemon.js';
import { firewall } from '../../test/support/firewall.js';
import { until } from '../../test/support/host.js';
import { LATEST } from '../../test/support/machine.js';
import { serveFolder } from '../../test/support/servers.js';
import { report } from './harness.js';
import { PACKED_NODE, packagedProgram, withPackage } from './packaged.js';

export const needs = ['data', 'namespace', 'nft', PACKED_NODE];

/** V8 hands memory back only after some quiet. This spans two drift checks. */
const REST = 70_000;

export default async function run(): Promise<void> {
  const gate = await firewall(['nftables']);
  const exporters = [{ type: 'json' }, { type: 'nftables', apply: true }];
  gate.configure({ from: await serveFolder(gate.host, LATEST), exporters, metrics: {} });
  const daemon = launchDaemon(gate, withPackage(gate.host, packagedProgram()));
  const proc = `/proc/${daemon.child.pid}`;
  const resident = (): string =>
    `${((Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`${proc}/status`, 'utf8'))?.[1]) * 1024) / 1e6).toFixed(0)} MB`;
  await until(() => daemon.passes().length > 0);

  const rows = [['passes', 'at once', 'idle', 'open files']];
  let passes = 1;
  for (const mark of [1, 500, 1000, 2000]) {
    for (; passes < mark; passes++) await daemon.pass();
    const busy = resident();
    await sleep(REST);
    rows.push([String(mark), busy, resident(), String(readdirSync(`${proc}/fd`).length)]);
  }
  report("The daemon's resident memory", rows);
}

import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { withLock } from '../../src/state/lock.js';
import { later, tempDir } from '../support/cleanup.js';
import { gateway } from '../support/gateway.js';
import { local, until } from '../support/host.js';
import { CLI } from '../support/machine.js';

test('a stopped holder keeps the lock and is named, and its death frees it', async () => {
  const gate = gateway({ exporters: [{ module: './stop.mjs' }] });
  const stop = "console.log('holding'), process.kill(process.pid, 'SIGSTOP')";
  writeFileSync(join(gate.dir, 'stop.mjs'), `export default { type: 'stop', render: () => (${stop}, { a: '' }) };`);
  const { child, output } = local.start([process.execPath, CLI, '--config', gate.file]);
  later(() => child.kill('SIGKILL'));
  await until(() => output().includes('holding'));

  const take = (waitSeconds) => withLock(gate.stateDir, 'state', { waitSeconds }, () => 'taken');
  // Longer than any lock that lapses by age would have lasted.
  await expect(take(7)).rejects.toThrow(`is held by process ${child.pid} (crawlgate --config`);
  expect(statSync(join(gate.stateDir, 'locks/state.lock')).mode & 0o777).toBe(0o600);
  child.kill('SIGKILL');
  expect(await take(20)).toBe('taken');
  expect(readdirSync(join(gate.stateDir, 'locks'))).toEqual([]);
});

test('of many who wait, one holds it at a time', async () => {
  const dir = tempDir();
  let holders = 0;
  const turn = async () => {
    const together = ++holders;
    await sleep(20);
    holders--;
    return together;
  };
  const turns = Array.from({ length: 12 }, (_, index) =>
    sleep(index * 10).then(() => withLock(dir, 'state', { waitSeconds: 30 }, turn)),
  );
  expect(await Promise.all(turns)).toEqual(Array(12).fill(1));
});

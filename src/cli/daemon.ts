import type { Command } from 'commander';
import { EXIT } from '../errors.js';
import { systemClock } from '../time.js';
import { addCommand, onRun } from './command.js';

export function daemonCommand(program: Command): void {
  const summary = 'run a pass now and on the schedule, and repair drift every 30 s';
  onRun(
    addCommand(program, 'daemon', summary, ['crawlgate daemon --config /etc/crawlgate/config.yaml']),
    async (flags) => {
      // V8 spends memory on a large heap and on optimised code to save time. A daemon that mostly waits has time.
      (await import('node:v8')).setFlagsFromString('--optimize-for-size --semi-space-growth-factor=1 --no-opt');
      const { runDaemon } = await import('../daemon/daemon.js');
      await runDaemon(flags, systemClock);
      return EXIT.ok;
    },
  );
}

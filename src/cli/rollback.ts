import type { Command } from 'commander';
import { systemClock } from '../time.js';
import { addCommand, configFrom, onRun } from './command.js';

export function rollbackCommand(program: Command): void {
  const summary = 'return to the snapshot before, and hold every change until the next approve';
  onRun(
    addCommand(program, 'rollback <source>', summary, ['sudo crawlgate rollback common-crawlers']),
    async (flags, [source = '']) => {
      const config = await configFrom(flags);
      const { rollBack } = await import('../sync/override.js');
      const { operate } = await import('./operate.js');
      return operate(config, flags, () => rollBack(config, systemClock, source));
    },
  );
}

import type { Command } from 'commander';
import { systemClock } from '../time.js';
import { addCommand, configFrom, onRun } from './command.js';

export function restoreCommand(program: Command): void {
  onRun(
    addCommand(program, 'restore', 'export from the state alone, with no network', ['sudo crawlgate restore']),
    async (flags) => {
      const config = await configFrom(flags);
      const { restore } = await import('../sync/restore.js');
      const { exportExitCode, printOutcome } = await import('./operate.js');
      // It runs before the network is up. The next pass sends any alert that follows from it.
      const outcome = await restore(config, systemClock);
      printOutcome(outcome, flags);
      return exportExitCode(outcome);
    },
  );
}

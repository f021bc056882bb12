import type { Command } from 'commander';
import { systemClock } from '../time.js';
import { addCommand, configFrom, onRun } from './command.js';
import { printResult } from './output.js';

export function statusCommand(program: Command): void {
  const command = addCommand(program, 'status', 'show what is in force, held or failing', [
    'crawlgate status',
    'crawlgate status --json',
  ]);
  onRun(command, async (flags) => {
    const config = await configFrom(flags);
    const { describeStatus, readStatus } = await import('../sync/status.js');
    const { exitCodeOf } = await import('../sync/aftermath.js');
    const status = readStatus(config, systemClock());
    printResult(flags, status, describeStatus);
    return exitCodeOf(status.conditions);
  });
}

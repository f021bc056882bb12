import type { Command } from 'commander';
import { EXIT } from '../errors.js';
import { systemClock } from '../time.js';
import { addCommand, configFrom, onRun } from './command.js';
import { printResult } from './output.js';

export function recoverCommand(program: Command): void {
  const summary = 'rebuild damaged state from what is still whole';
  onRun(addCommand(program, 'recover', summary, ['sudo crawlgate recover']), async (flags) => {
    const config = await configFrom(flags);
    const { withLock } = await import('../state/lock.js');
    const { recoverState } = await import('../state/recover.js');
    const steps = await withLock(config.stateDir, 'state', () => recoverState(config, systemClock()));
    printResult(flags, { steps }, () => steps);
    return EXIT.ok;
  });
}

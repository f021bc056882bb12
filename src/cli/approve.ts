import type { Command } from 'commander';
import { systemClock } from '../time.js';
import { addCommand, configFrom, onRun } from './command.js';

export function approveCommand(program: Command): void {
  const command = addCommand(
    program,
    'approve <source> <digest>',
    'accept a held change and export it, with no download',
    ['sudo crawlgate approve common-crawlers 3fa9c1d2e07b'],
  );
  onRun(command, async (flags, [source = '', digest = '']) => {
    const config = await configFrom(flags);
    const { approve } = await import('../sync/override.js');
    const { operate } = await import('./operate.js');
    return operate(config, flags, () => approve(config, systemClock, source, digest));
  });
}

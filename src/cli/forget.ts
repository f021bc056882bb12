import type { Command } from 'commander';
import { EXIT } from '../errors.js';
import { addCommand, configFrom, onRun } from './command.js';
import { printResult } from './output.js';

export function forgetCommand(program: Command): void {
  const summary = 'stop declaring the empty sets of a list that has left the configuration';
  onRun(
    addCommand(program, 'forget <list>', summary, ['sudo crawlgate forget search_engines']),
    async (flags, [list = '']) => {
      const config = await configFrom(flags);
      await (await import('../sync/forget.js')).forget(config, list);
      printResult(flags, { forgotten: list }, () => [
        `From the next pass on, the sets of ${list} are no longer declared.`,
      ]);
      return EXIT.ok;
    },
  );
}

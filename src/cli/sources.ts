import type { Command } from 'commander';
import { addCommand, onRun } from './command.js';

export function sourcesCommand(program: Command): void {
  const command = addCommand(program, 'sources [name...]', 'list every source, or show all the settings of some', [
    'crawlgate sources',
    'crawlgate sources bingbot yandex',
  ]);
  onRun(command, () => import('./run/sources.js'));
}

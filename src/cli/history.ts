import { type Command, Option } from 'commander';
import { addCommand, onRun } from './command.js';

export function historyCommand(program: Command): void {
  const command = addCommand(program, 'history', 'show who accepted, held, approved or rolled back what, and when', [
    'crawlgate history --source common-crawlers --since 2027-01-01',
    'crawlgate history --csv > history.csv',
    'crawlgate history --verify',
  ])
    .option('--source <name>', 'only this source or exporter')
    .option('--since <date>', 'from this day or time on (UTC)')
    .option('--until <date>', 'up to and including this day or time (UTC)')
    .option('--csv', 'print CSV')
    .addOption(
      new Option('--verify', 'check the hash chain and every stored file').conflicts([
        'source',
        'since',
        'until',
        'csv',
      ]),
    );
  onRun(command, () => import('./run/history.js'));
}

import { type Command, Option } from 'commander';
import { addCommand, onRun } from './command.js';

export function historyCommand(program: Command): void {
  const command = addCommand(program, 'history', 'show what was allowed when, on whose word, and why', [
    'crawlgate history --source common-crawlers --since 2027-01-01 --prefixes',
    'crawlgate history --address 66.249.66.1 --at 2027-01-01',
    'crawlgate history --at 2027-01-01T09:00+09:00 --json',
    'crawlgate history --since 2027-01-01 --html history.html',
    'crawlgate history --csv > history.csv',
    'crawlgate history --verify',
  ]);
  const listing = ['source', 'prefixes', 'csv'];
  const interval = ['since', 'until'];
  const options = [
    new Option('--source <name>', 'only this source or exporter'),
    new Option('--since <date>', 'from this day or time on (UTC)'),
    new Option('--until <date>', 'up to and including this day or time (UTC)'),
    new Option('--prefixes', 'show the prefixes that each entry adds and removes'),
    new Option('--csv', 'print CSV'),
    new Option('--at <date>', 'show the lists in force at this time, or at the end of this day (UTC)').conflicts([
      ...listing,
      ...interval,
    ]),
    new Option('--address <address>', 'show when each list held it; with --at DAY, at any time of that day').conflicts(
      listing,
    ),
    new Option('--html <file>', "write the auditor's report as one page").conflicts([...listing, 'at', 'address']),
    new Option('--lang <language>', "the page's language (default: en)").choices(['en', 'ko']),
    new Option('--verify', 'check the hash chain and every stored file').conflicts([
      ...listing,
      ...interval,
      'at',
      'address',
      'html',
    ]),
  ];
  for (const option of options) command.addOption(option);
  onRun(command, () => import('./run/history.js'));
}

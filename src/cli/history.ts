import { type Command, Option } from 'commander';
import type { Config } from '../config/load.js';
import { EXIT, type ExitCode, UsageError } from '../errors.js';
import { plural, quote } from '../text.js';
import { parseTime, type Time } from '../time.js';
import { addCommand, configFrom, type GlobalFlags, onRun } from './command.js';
import { print, printResult } from './output.js';

interface Flags extends GlobalFlags {
  source?: string;
  since?: string;
  until?: string;
  csv?: boolean;
  verify?: boolean;
}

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
  onRun<Flags>(command, async (flags) => (flags.verify ? verify : show)(await configFrom(flags), flags));
}

async function show(config: Config, flags: Flags): Promise<ExitCode> {
  const { describeHistory, historyCsv, select } = await import('../history/history.js');
  const { readState } = await import('../state/state.js');
  const { source, csv, json } = flags;
  if (csv && json) throw new UsageError('choose one of --csv and --json');
  const filter = {
    source,
    since: timeFlag('--since', flags.since, '00:00'),
    until: timeFlag('--until', flags.until, '23:59:59.999'),
  };
  const all = readState(config).entries;
  const known = [...config.sources.map(({ name }) => name), ...config.targets.map(({ label }) => label)];
  if (source !== undefined && !known.includes(source) && select(all, { source }).length === 0) {
    throw new UsageError(`there is no source ${quote(source)}; expected ${known.join(', ')}`);
  }
  const entries = select(all, filter);
  if (csv) print(historyCsv(entries));
  else printResult(flags, { entries }, () => describeHistory(entries));
  return EXIT.ok;
}

function timeFlag(flag: string, text: string | undefined, timeOfDay: string): Time | undefined {
  if (text === undefined) return undefined;
  const time = parseTime(`${text}T${timeOfDay}`) ?? parseTime(text);
  if (!time) throw new UsageError(`${flag}: ${quote(text)} is not a date; write 2027-01-31 or 2027-01-31T09:00`);
  return time;
}

async function verify(config: Config, flags: Flags): Promise<ExitCode> {
  const result = (await import('../state/verify.js')).verifyState(config);
  const { ok, head, files, faults } = result;
  printResult(flags, result, () => {
    if (!ok)
      return [
        `The state in ${config.stateDir} is damaged:`,
        ...faults.map((fault) => `  ${fault}`),
        `Recover: ${config.command} recover`,
      ];
    if (!head) return [`There is no journal in ${config.stateDir} yet.`];
    return [
      `The journal's ${plural(head.seq, 'line')} and ${plural(files, 'stored file')} match their hashes.`,
      `Journal head: line ${head.seq}, hash ${head.hash}`,
      'To rule out a rewrite, compare that with the last such line in the system log.',
    ];
  });
  return ok ? EXIT.ok : EXIT.failed;
}

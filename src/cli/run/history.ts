import type { Config } from '../../config/load.js';
import { loadConfig } from '../../config/load.js';
import { EXIT, type ExitCode, UsageError } from '../../errors.js';
import { plural, quote } from '../../text.js';
import type { GlobalFlags } from '../command.js';
import { print, printResult } from '../output.js';
import { timeFlag } from '../time-flag.js';

interface Flags extends GlobalFlags {
  source?: string;
  since?: string;
  until?: string;
  csv?: boolean;
  verify?: boolean;
}

export async function run(flags: Flags): Promise<ExitCode> {
  return (flags.verify ? verify : show)(await loadConfig(flags), flags);
}

async function show(config: Config, flags: Flags): Promise<ExitCode> {
  const { describeHistory, historyCsv, select } = await import('../../status/history.js');
  const { readState } = await import('../../state/state.js');
  const { source, csv, json } = flags;
  if (csv && json) throw new UsageError('choose one of --csv and --json');
  const filter = {
    source,
    since: timeFlag('--since', flags.since, 'start'),
    until: timeFlag('--until', flags.until, 'end'),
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

async function verify(config: Config, flags: Flags): Promise<ExitCode> {
  const result = (await import('../../state/verify.js')).verifyState(config);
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

import { EXIT, type ExitCode, UsageError } from '../../errors.js';
import { passExitCode } from '../../status/health.js';
import type { Outcome } from '../../sync/outcome.js';
import { dryRun, runPass } from '../../sync/pass.js';
import { quote } from '../../text.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { configFor, printOutcome } from '../operation.js';

interface Flags {
  dryRun?: boolean;
  exitCode?: boolean;
}

export async function run(flags: Flags & GlobalFlags, [word]: string[]): Promise<ExitCode> {
  if (word !== undefined) throw new UsageError(`unknown command ${quote(word)}; see crawlgate --help`);
  const config = await configFor(flags);
  if (flags.dryRun) {
    const outcome = await dryRun(config, systemClock);
    printOutcome(outcome, flags);
    return dryRunExitCode(outcome, flags.exitCode === true);
  }
  const { outcome, health, delivered } = await runPass(config, systemClock);
  printOutcome(outcome, flags);
  return delivered ? passExitCode(health) : EXIT.failed;
}

function dryRunExitCode({ sources, exporters, abandoned }: Outcome, strict: boolean): ExitCode {
  const statuses = new Set<string>([...Object.values(sources), ...exporters].map(({ status }) => status));
  if (statuses.has('failed') || (strict && (statuses.has('unread') || abandoned.length > 0))) return EXIT.failed;
  if (statuses.has('held')) return EXIT.held;
  return strict && (statuses.has('new') || statuses.has('changed')) ? EXIT.finding : EXIT.ok;
}

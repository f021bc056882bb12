import type { Command } from 'commander';
import { EXIT, type ExitCode, UsageError } from '../errors.js';
import type { Outcome } from '../sync/outcome.js';
import { quote } from '../text.js';
import { systemClock } from '../time.js';
import { addCommand, configFrom, type GlobalFlags, onRun } from './command.js';

interface Flags {
  dryRun?: boolean;
  exitCode?: boolean;
}

export function syncCommand(program: Command): void {
  const examples = [
    'crawlgate sync',
    'crawlgate sync --dry-run --exit-code',
    'crawlgate sync --from /media/usb/google',
  ];
  onRun(addCommand(program, 'sync', 'download, check and export the ranges, once', examples), run);
  onRun<Flags>(program, (flags, [word]) => {
    if (word !== undefined) throw new UsageError(`unknown command ${quote(word)}; see crawlgate --help`);
    return run(flags);
  });
}

async function run(flags: Flags & GlobalFlags): Promise<ExitCode> {
  const config = await configFrom(flags);
  const { dryRun, sync } = await import('../sync/pass.js');
  const { operate, printOutcome } = await import('./operate.js');
  if (!flags.dryRun) return operate(config, flags, () => sync(config, systemClock), { isPass: true });
  const outcome = await dryRun(config, systemClock);
  printOutcome(outcome, flags);
  return dryRunExitCode(outcome, flags.exitCode === true);
}

function dryRunExitCode({ sources, exporters }: Outcome, strict: boolean): ExitCode {
  const statuses = new Set<string>([...Object.values(sources), ...exporters].map(({ status }) => status));
  if (statuses.has('failed') || (strict && statuses.has('unread'))) return EXIT.failed;
  if (statuses.has('held')) return EXIT.held;
  return strict && (statuses.has('new') || statuses.has('changed')) ? EXIT.finding : EXIT.ok;
}

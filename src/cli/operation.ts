import { type Config, loadConfig, NO_STATE } from '../config/load.js';
import { EXIT, type ExitCode, UsageError } from '../errors.js';
import type { Outcome } from '../sync/outcome.js';
import type { Note } from '../sync/override.js';
import { describeOutcome } from '../sync/report.js';
import { setLogFormat } from '../system/log.js';
import type { GlobalFlags } from './command.js';
import { printResult } from './output.js';

const MAX_NOTE = 500;

/** The configuration, for a command that changes the state, or shows how it would. */
export async function configFor(flags: GlobalFlags & { dryRun?: boolean }): Promise<Config> {
  const config = await loadConfig(flags);
  if (config.stateDir === NO_STATE && !flags.dryRun)
    throw new UsageError('this user has no home folder; name one for the state with --state-dir');
  setLogFormat(config.log);
  return config;
}

/** Prints an outcome, and gives the exit code of a command that only exports. */
export function printOutcome(outcome: Outcome, flags: GlobalFlags): ExitCode {
  printResult(flags, outcome, describeOutcome);
  return outcome.exporters.some(({ status }) => status === 'failed') ? EXIT.failed : EXIT.ok;
}

export function noteFrom({ by, reason }: Note): Note {
  for (const [flag, text] of Object.entries({ by, reason })) {
    if (text?.trim() === '') throw new UsageError(`--${flag} is empty`);
    if (text && text.length > MAX_NOTE)
      throw new UsageError(`--${flag} is too long: the limit is ${MAX_NOTE} characters`);
  }
  return { ...(by && { by }), ...(reason && { reason }) };
}

import type { ExitCode } from '../../errors.js';
import { restore } from '../../sync/restore.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { printOutcome } from '../operation.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  return printOutcome(await restore(flags, systemClock), flags);
}

import type { ExitCode } from '../../errors.js';
import { type Note, rollBack } from '../../sync/override.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { configFor, noteFrom, printOutcome } from '../operation.js';

export async function run(flags: GlobalFlags & Note, [source = '']: string[]): Promise<ExitCode> {
  const { outcome } = await rollBack(await configFor(flags), systemClock, source, noteFrom(flags));
  return printOutcome(outcome, flags);
}

import type { ExitCode } from '../../errors.js';
import { approve, type Note } from '../../sync/override.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { configFor, noteFrom, printOutcome } from '../operation.js';

export async function run(flags: GlobalFlags & Note, [source = '', digest = '']: string[]): Promise<ExitCode> {
  const { outcome } = await approve(await configFor(flags), systemClock, source, digest, noteFrom(flags));
  return printOutcome(outcome, flags);
}

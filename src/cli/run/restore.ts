import { loadConfig } from '../../config/load.js';
import type { ExitCode } from '../../errors.js';
import { restore } from '../../sync/restore.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { exportExitCode, printOutcome } from '../operate.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  // It runs before the network is up. The next pass sends any alert that follows from it.
  const outcome = await restore(config, systemClock);
  printOutcome(outcome, flags);
  return exportExitCode(outcome);
}

import { loadConfig } from '../../config/load.js';
import type { ExitCode } from '../../errors.js';
import { EXIT } from '../../errors.js';
import { withLock } from '../../state/lock.js';
import { recoverState } from '../../state/recover.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const steps = await withLock(config.stateDir, 'state', { waitSeconds: 60 }, () =>
    recoverState(config, systemClock()),
  );
  printResult(flags, { steps }, () => steps);
  return EXIT.ok;
}

import type { ExitCode } from '../../errors.js';
import { EXIT } from '../../errors.js';
import { withLock } from '../../state/lock.js';
import { recoverState } from '../../state/recover.js';
import { LOCK_WAIT_SECONDS } from '../../sync/pass.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { configFor } from '../operation.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  const config = await configFor(flags);
  const steps = await withLock(config.stateDir, 'state', { waitSeconds: LOCK_WAIT_SECONDS }, () =>
    recoverState(config, systemClock()),
  );
  printResult(flags, { steps }, () => steps);
  return EXIT.ok;
}

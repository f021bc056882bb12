import { runDaemon } from '../../daemon/daemon.js';
import type { ExitCode } from '../../errors.js';
import { EXIT } from '../../errors.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  await runDaemon(flags, systemClock);
  return EXIT.ok;
}

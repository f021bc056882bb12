import { runDaemon } from '../../daemon/daemon.js';
import type { ExitCode } from '../../errors.js';
import { EXIT } from '../../errors.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  // V8 spends memory on a large heap and on optimised code to save time. A daemon that mostly waits has time.
  (await import('node:v8')).setFlagsFromString('--optimize-for-size --semi-space-growth-factor=1 --no-opt');
  await runDaemon(flags, systemClock);
  return EXIT.ok;
}

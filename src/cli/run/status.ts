import { loadConfig } from '../../config/load.js';
import type { ExitCode } from '../../errors.js';
import { statusExitCode } from '../../status/health.js';
import { describeStatus, readStatus } from '../../status/status.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const status = readStatus(config, systemClock());
  printResult(flags, status, describeStatus);
  return statusExitCode(status);
}

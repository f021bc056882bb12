import { loadConfig } from '../../config/load.js';
import { describeFindings, diagnose, doctorExitCode } from '../../doctor/doctor.js';
import type { ExitCode } from '../../errors.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { printResult } from '../output.js';

export async function run(flags: GlobalFlags & { sendTest?: boolean }): Promise<ExitCode> {
  const config = await loadConfig(flags);
  const findings = await diagnose(config, systemClock, flags.sendTest === true);
  printResult(flags, { findings }, () => describeFindings(findings));
  return doctorExitCode(findings);
}

import type { Condition } from '../alerts/alert.js';
import { sendAlerts } from '../alerts/send.js';
import type { Config } from '../config/load.js';
import { EXIT, type ExitCode } from '../errors.js';
import { passFailure } from '../status/health.js';
import { exitCodeOf, updateMetricsAndAlerts } from '../sync/aftermath.js';
import type { Outcome } from '../sync/outcome.js';
import { describeOutcome } from '../sync/report.js';
import { systemClock } from '../time.js';
import type { GlobalFlags } from './command.js';
import { printResult } from './output.js';

export function printOutcome(outcome: Outcome, flags: GlobalFlags): void {
  printResult(flags, outcome, describeOutcome);
}

export function exportExitCode({ exporters }: Outcome): ExitCode {
  return exporters.some(({ status }) => status === 'failed') ? EXIT.failed : EXIT.ok;
}

/** Runs an operation that changes things, prints its outcome, and sends the alerts that follow from it. */
export async function operate(
  config: Config,
  flags: GlobalFlags,
  operation: () => Promise<Outcome>,
  { isPass = false } = {},
): Promise<ExitCode> {
  const settle = async (troubles: Condition[]): Promise<ExitCode> => {
    const code = exitCodeOf(await updateMetricsAndAlerts(config, systemClock, troubles));
    return (await sendAlerts(config, isPass && code === EXIT.ok)) ? code : EXIT.failed;
  };
  const outcome = await operation().catch(async (error) => {
    // A pass may run from cron, where nobody reads the error.
    if (isPass) await settle([passFailure(error)]);
    throw error;
  });
  printOutcome(outcome, flags);
  const code = await settle([]);
  return isPass ? code : exportExitCode(outcome);
}

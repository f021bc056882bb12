import type { Condition } from '../alerts/alert.js';
import type { Config } from '../config/load.js';
import { EXIT, type ExitCode, messageOf } from '../errors.js';
import { raise } from '../status/raise.js';
import type { Clock } from '../time.js';

/** A warning, staleness included, changes no exit code. */
export function exitCodeOf(conditions: readonly Condition[]): ExitCode {
  if (conditions.some(({ severity }) => severity === 'error')) return EXIT.failed;
  return conditions.some(({ kind }) => kind === 'held') ? EXIT.held : EXIT.ok;
}

/** What follows every operation, whether it worked or not: metrics, then alerts into the log and the outbox. */
export async function updateMetricsAndAlerts(
  config: Config,
  clock: Clock,
  troubles: readonly Condition[],
): Promise<Condition[]> {
  const all = [...troubles];
  if (config.metricsFile) {
    const { writeMetrics } = await import('../status/metrics.js');
    await writeMetrics(config, config.metricsFile, clock(), troubles).catch((error) => {
      all.push({
        kind: 'exporter',
        subject: 'metrics',
        severity: 'error',
        title: 'metrics: export failed',
        lines: [`Cause: ${messageOf(error)}.`],
      });
    });
  }
  return raise(config, clock(), all);
}

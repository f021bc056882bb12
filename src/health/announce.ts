import { type Condition, idOf } from '../alerts/alert.js';
import { readAlertState } from '../alerts/alert-state.js';
import { sendAlerts, sendHeartbeats } from '../alerts/send.js';
import { messageOf } from '../base/errors.js';
import type { Clock } from '../base/time.js';
import type { Config } from '../config/load.js';
import { type Health, healthOf, isIll } from './health.js';
import { type Raised, raiseAlerts } from './raise.js';

export interface Announcement {
  health: Health;
  /** Every alert and heartbeat was taken. */
  delivered: boolean;
}

const METRICS = { kind: 'exporter', subject: 'metrics', severity: 'error', title: 'metrics: export failed' } as const;

/** Tells the outside what has been raised: alerts, then the metrics, then after a good pass the heartbeats. */
export async function announce(
  config: Config,
  clock: Clock,
  { state, health: raised }: Raised,
  { afterPass = false, signal }: { afterPass?: boolean; signal?: AbortSignal | undefined },
): Promise<Announcement> {
  const judge = (): Health => healthOf(config, state, readAlertState(config.stateDir), clock());
  let delivered = await sendAlerts(config, clock, signal);
  let health = judge();
  const failures = await exportMetrics(config, { state, health });

  // Sending and the metrics can themselves fail or recover, which is news too.
  const now = [...health.conditions.filter((condition) => idOf(condition) !== idOf(METRICS)), ...failures];
  if (idsOf(now) !== idsOf(raised.conditions)) {
    await raiseAlerts(config, clock(), { failures, cleared: [idOf(METRICS)] });
    delivered = (await sendAlerts(config, clock, signal)) && delivered;
    health = judge();
    await exportMetrics(config, { state, health });
  }
  if (afterPass && allowsHeartbeat(config, health))
    delivered = (await sendHeartbeats(config, clock, signal)) && delivered;
  return { health, delivered };
}

function idsOf(conditions: readonly Condition[]): string {
  return conditions.map(idOf).sort().join();
}

async function exportMetrics(config: Config, { state, health }: Raised): Promise<Condition[]> {
  if (!config.metricsFile) return [];
  try {
    await (await import('./metrics.js')).writeMetrics(config, config.metricsFile, state, health);
    return [];
  } catch (error) {
    return [{ ...METRICS, lines: [`Cause: ${messageOf(error)}.`] }];
  }
}

/** A heartbeat that is down is still tried, or it could never recover. */
function allowsHeartbeat({ channels }: Config, { conditions }: Health): boolean {
  const heartbeats = channels.filter(({ channel }) => channel.beat).map(({ label }) => label);
  const others = conditions.filter(({ kind, subject }) => !(kind === 'channel' && heartbeats.includes(subject)));
  return !others.some((found) => isIll(found) || found.kind === 'held');
}

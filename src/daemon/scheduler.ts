import { setMaxListeners } from 'node:events';
import type { Condition } from '../alerts/alert.js';
import { log } from '../base/system/log.js';
import { abbreviateList } from '../base/text.js';
import { type Clock, MINUTE, minuteOf } from '../base/time.js';
import type { Config } from '../config/load.js';
import { announce } from '../health/announce.js';
import { type Health, readHealth } from '../health/health.js';
import { thisDaemon } from '../health/liveness.js';
import { type Findings, raiseAlerts } from '../health/raise.js';
import { MAX_WAIT_SECONDS } from '../sources/fetch.js';
import { logHead } from '../state/record.js';
import { isSignedMirror } from '../sync/hub.js';
import { LOCK_WAIT_SECONDS, OutdatedConfig, type RunResult, reconcile, runPass } from '../sync/pass.js';
import { summarize } from '../sync/report.js';
import { type Decide, NO_DECISION } from '../sync/survey.js';
import { cronTimer } from './cron-timer.js';
import { watchMirror } from './mirror-watch.js';
import { notifySystemd } from './systemd.js';
import { task } from './task.js';

const CHECK_EVERY = 30_000;
/** After a failure, as when the network comes up late, the schedule may be hours away. */
const RETRY_AFTER = 15 * MINUTE;
/** The wait for the lock, then a slow target and slow channels. */
const RECONCILE_ALLOWANCE = LOCK_WAIT_SECONDS * 1000 + 2 * MINUTE;

/** The daemon's work under one configuration. */
export interface Scheduler {
  config: Config;
  /** Alerts at once. A failure stands until the scheduler ends. */
  alert(findings: Findings): Promise<void>;
  overdueBy(): number;
  /** Drops downloads, and lets an update that has begun finish. */
  end(): Promise<void>;
}

/** `reload` is called when another process has acted on a newer configuration. */
export function startScheduler(config: Config, clock: Clock, reload: () => void): Scheduler {
  const stop = new AbortController();
  const { signal } = stop;
  // Every download and every delivery listens for it.
  setMaxListeners(0, signal);
  let failures: readonly Condition[] = [];
  let retryAt = Number.POSITIVE_INFINITY;
  let checkFailed = false;
  let statusLine = '';

  async function showStatus({ conditions }: Health, always: boolean): Promise<void> {
    const line =
      abbreviateList(
        conditions.map(({ title }) => title),
        3,
      ) || 'All sources and exporters are well';
    if (line !== statusLine || always) await notifySystemd(`STATUS=${line} (${minuteOf(clock())})`);
    statusLine = line;
  }

  /** Undefined if the operation failed, which it has alerted itself. */
  async function attempt(operation: Promise<RunResult>, isPass: boolean): Promise<RunResult | undefined> {
    const result = await operation.catch((error) => void (error instanceof OutdatedConfig && reload()));
    if (!signal.aborted) await showStatus(result?.health ?? readHealth(config, clock()), isPass);
    return result;
  }

  const { timeoutSeconds, retries } = config.download;
  // A signed mirror is read in two steps, and may be read twice.
  const rounds = config.fromKeyFiles.length > 0 ? 4 : 1;
  const downloadSeconds = rounds * ((retries + 1) * timeoutSeconds + retries * MAX_WAIT_SECONDS);
  const pass = task(
    async () => {
      const result = await attempt(
        runPass(config, clock, { signal, failures, daemon: thisDaemon(timer.nextRun()) }),
        true,
      );
      if (result) log('info', summarize(result.outcome));
      const failed = result?.health.conditions.some(({ kind }) => kind === 'failed' || kind === 'pass') ?? true;
      retryAt = failed ? performance.now() + RETRY_AFTER : Number.POSITIVE_INFINITY;
    },
    downloadSeconds * 1000 + RECONCILE_ALLOWANCE,
  );

  const check = task(async () => {
    const wasFailing = checkFailed;
    const result = await attempt(reconcile(config, clock, 'check', repairOnly, { signal, failures }), false);
    const kinds = result?.health.conditions.map(({ kind }) => kind) ?? [];
    checkFailed = !result;
    // Only a pass can end the alert about state that has been mended, or fill state that has been deleted.
    if (result && (wasFailing || kinds.includes('overdue'))) pass.start();
    // A signed mirror is exported by a pass alone.
    if (kinds.includes('exporter') && config.targets.some(isSignedMirror))
      retryAt = Math.min(retryAt, performance.now() + RETRY_AFTER);
  }, RECONCILE_ALLOWANCE);

  const timer = cronTimer(config.schedule, pass.start);
  const ticker = setInterval(() => {
    timer.catchUp();
    if (performance.now() > retryAt) pass.start();
    check.start();
  }, CHECK_EVERY);
  watchMirror(config, pass, signal);
  pass.start();

  return {
    config,
    async alert(findings): Promise<void> {
      failures = findings.failures ?? failures;
      const { health } = await announce(config, clock, await raiseAlerts(config, clock(), findings), {});
      await showStatus(health, false);
    },
    overdueBy: (): number => Math.max(pass.overdueBy(), check.overdueBy()),
    async end(): Promise<void> {
      stop.abort();
      clearInterval(ticker);
      timer.stop();
      await check.idle();
      await pass.idle();
    },
  };
}

/** A command run from a terminal logs its journal entries there alone, so the daemon repeats the head. */
const repairOnly: Decide = (survey) => {
  logHead(survey.state.stateFile.head);
  return NO_DECISION(survey);
};

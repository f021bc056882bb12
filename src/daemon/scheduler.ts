import { setMaxListeners } from 'node:events';
import type { Condition } from '../alerts/alert.js';
import { sendAlerts } from '../alerts/send.js';
import type { Config } from '../config/load.js';
import { EXIT, messageOf } from '../errors.js';
import { MAX_WAIT_SECONDS } from '../sources/download.js';
import { witness } from '../state/record.js';
import type { State } from '../state/state.js';
import { passFailure } from '../status/health.js';
import { exitCodeOf, updateMetricsAndAlerts } from '../sync/aftermath.js';
import type { PassDecision } from '../sync/decide.js';
import { sync } from '../sync/pass.js';
import { NO_DECISION } from '../sync/plan.js';
import { reconcile } from '../sync/reconcile.js';
import { summarize } from '../sync/report.js';
import { log } from '../system/log.js';
import { abbreviateList } from '../text.js';
import { type Clock, MINUTE, minuteOf } from '../time.js';
import { job } from './job.js';
import { timetable } from './schedule.js';
import { notifySystemd } from './systemd.js';

const CHECK_EVERY = 30_000;
/** After a failed download, as when the network comes up late, the schedule may be hours away. */
const RETRY_AFTER = 15 * MINUTE;

/** The daemon's work under one configuration. */
export interface Scheduler {
  /** Raises a condition that stands until the scheduler ends. */
  complain(condition: Condition): void;
  overdueBy(): number;
  /** Drops downloads, and lets an update that has begun finish. */
  end(): Promise<void>;
}

export function startScheduler(config: Config, clock: Clock): Scheduler {
  const stop = new AbortController();
  // Every download and every delivery listens for it.
  setMaxListeners(0, stop.signal);
  const troubles: Partial<Record<'pass' | 'check' | 'complaint', Condition | undefined>> = {};
  const sending = new Set<Promise<unknown>>();
  let retryAt = Number.POSITIVE_INFINITY;
  let statusLine = '';

  /** Alerts leave in the background, so that a dead channel holds up no pass and no repair. */
  async function settle(afterPass: boolean): Promise<void> {
    if (stop.signal.aborted) return;
    const standing = [troubles.pass ?? troubles.check, troubles.complaint].filter((found) => found !== undefined);
    const conditions = await updateMetricsAndAlerts(config, clock, standing);
    const sent = sendAlerts(config, afterPass && exitCodeOf(conditions) === EXIT.ok, stop.signal);
    sending.add(sent);
    void sent.then(() => sending.delete(sent));
    const line =
      conditions.length > 0
        ? abbreviateList(
            conditions.map(({ title }) => title),
            3,
          )
        : 'All sources and exporters are well';
    if (line !== statusLine || afterPass) await notifySystemd(`STATUS=${line} (${minuteOf(clock())})`);
    statusLine = line;
  }

  const { timeoutSeconds, retries } = config.download;
  const pass = job(
    guarded(async () => {
      let failed = true;
      try {
        const outcome = await sync(config, clock, stop.signal);
        log('info', summarize(outcome));
        failed = Object.values(outcome.sources).some(({ status }) => status === 'failed');
        troubles.pass = troubles.check = undefined;
      } catch (error) {
        troubles.pass = passFailure(error);
      }
      retryAt = failed ? performance.now() + RETRY_AFTER : Number.POSITIVE_INFINITY;
      await settle(true);
    }),
    ((retries + 1) * timeoutSeconds + retries * MAX_WAIT_SECONDS) * 1000,
  );

  /** A pass with no download: whatever differs from the snapshots is put right. */
  const check = job(
    guarded(async () => {
      const wasBroken = troubles.check !== undefined;
      troubles.check = await reconcile(config, clock, decideNothing).then(() => undefined, passFailure);
      // The state has been mended, so the failure of the last pass is old news.
      if (wasBroken && !troubles.check) pass.start();
      else await settle(false);
    }),
  );

  const passes = timetable(config.schedule, pass.start);
  const ticker = setInterval(() => {
    passes.catchUp();
    if (performance.now() > retryAt) pass.start();
    check.start();
  }, CHECK_EVERY);
  pass.start();

  return {
    complain(condition): void {
      troubles.complaint = condition;
      check.start();
    },
    overdueBy: (): number => Math.max(pass.overdueBy(), check.overdueBy()),
    async end(): Promise<void> {
      stop.abort();
      clearInterval(ticker);
      passes.stop();
      await check.idle();
      await pass.idle();
      await Promise.all(sending);
    },
  };
}

/** A command run from a terminal logs its journal entries there alone, so the daemon repeats the head. */
function decideNothing({ stateFile }: State): PassDecision {
  witness(stateFile.head);
  return NO_DECISION;
}

/** Nothing that goes wrong in one round may end the daemon. */
function guarded(work: () => Promise<void>): () => Promise<void> {
  return () => work().catch((error) => log('error', messageOf(error)));
}

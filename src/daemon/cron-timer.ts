import { type ScheduledTask, schedule } from 'node-cron';
import { log } from '../base/system/log.js';
import { MINUTE, type Time } from '../base/time.js';

export interface CronTimer {
  /** Call it regularly. If the clock has jumped or the host has slept past a run, it makes that run now. */
  catchUp(): void;
  nextRun(): Time | null;
  stop(): void;
}

/** Calls `due` on a cron schedule, in UTC, which has no summer time. */
export function cronTimer(expression: string, due: () => void): CronTimer {
  let task: ScheduledTask;
  let next = 0;
  let last = 0;
  const mark = (): void => {
    last = Date.now();
    next = task.getNextRun()?.getTime() ?? Number.POSITIVE_INFINITY;
  };
  const arm = (): void => {
    const onTime = (): void => {
      mark();
      due();
    };
    task = schedule(expression, onTime, { timezone: 'UTC', suppressMissedWarning: true });
    mark();
  };
  arm();
  return {
    catchUp(): void {
      const now = Date.now();
      if (now < next + 5000 && now > last - MINUTE) return;
      log('notice', 'The clock has jumped, or a pass is overdue. Running one now.');
      void task.destroy();
      arm();
      due();
    },
    nextRun: (): Time | null => task.getNextRun()?.toISOString() ?? null,
    stop: (): void => void task.destroy(),
  };
}

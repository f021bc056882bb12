import { type ScheduledTask, schedule } from 'node-cron';
import { log } from '../system/log.js';
import { MINUTE } from '../time.js';

export interface Timetable {
  /** Call it regularly. If the clock has jumped or the host has slept past a run, it makes that run now. */
  catchUp(): void;
  stop(): void;
}

/** Calls `due` on a cron schedule, in UTC, which has no summer time. */
export function timetable(expression: string, due: () => void): Timetable {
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
    stop: (): void => void task.destroy(),
  };
}

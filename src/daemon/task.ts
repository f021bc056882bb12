import { messageOf } from '../base/errors.js';
import { log } from '../base/system/log.js';

/** Work that never runs twice at once. */
export interface Task {
  /** Starts it, unless it is running. */
  start(): void;
  /** Resolves when it is not running. */
  idle(): Promise<void>;
  /** How many milliseconds it has run beyond its allowance; 0 if it is not running. */
  overdueBy(): number;
}

/** An error of `work` is logged, since nothing that goes wrong in one round may end the daemon. */
export function task(work: () => Promise<void>, allowance = 0): Task {
  let running: { done: Promise<void>; since: number } | undefined;
  return {
    start(): void {
      running ??= {
        since: performance.now(),
        done: work()
          .catch((error) => log('error', messageOf(error)))
          .finally(() => {
            running = undefined;
          }),
      };
    },
    idle: async (): Promise<void> => running?.done,
    overdueBy: (): number => (running ? Math.max(0, performance.now() - running.since - allowance) : 0),
  };
}

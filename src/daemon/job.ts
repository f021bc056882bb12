/** Work that never runs twice at once. */
export interface Job {
  /** Starts it, unless it is running. */
  start(): void;
  /** Resolves when it is not running. */
  idle(): Promise<void>;
  /** How many milliseconds it has run beyond its allowance; 0 if it is not running. */
  overdueBy(): number;
}

/** `work` must not throw. */
export function job(work: () => Promise<void>, allowance = 0): Job {
  let running: { done: Promise<void>; since: number } | undefined;
  return {
    start(): void {
      running ??= {
        since: performance.now(),
        done: work().finally(() => {
          running = undefined;
        }),
      };
    },
    idle: async (): Promise<void> => running?.done,
    overdueBy: (): number => (running ? Math.max(0, performance.now() - running.since - allowance) : 0),
  };
}

import { type SpawnSyncOptions, spawnSync } from 'node:child_process';
import { table } from '../../src/base/text.js';

export interface Contender {
  name: string;
  /** The work that is timed. */
  run(): unknown;
  /** Untimed, before each run. */
  prepare?(): unknown;
  /** Untimed, after each run. It throws if the work was not done. */
  check?(): unknown;
}

/** Runs a whole process to its end, and gives its output. */
export function execute(command: readonly string[], options: SpawnSyncOptions = {}, allowed = [0]): string {
  const { status, stdout, stderr, error } = spawnSync(command[0] ?? '', command.slice(1), {
    maxBuffer: 2 ** 30,
    ...options,
  });
  if (!allowed.includes(status ?? -1)) throw new Error(`${command.join(' ')}: exit ${status}\n${error ?? stderr}`);
  return String(stdout ?? '');
}

/**
 * Times the contenders in turns, after one warm-up each, so that a drifting machine favours none. Prints each
 * median, and how many times as long as the first contender it took. Gives the medians in milliseconds.
 */
export async function race(title: string, contenders: readonly Contender[], rounds = 7): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, contender] of contenders.entries()) {
      await contender.prepare?.();
      const start = performance.now();
      await contender.run();
      if (round > 0) times[index]?.push(performance.now() - start);
      await contender.check?.();
    }
  }
  const medians = times.map((list) => list.toSorted((a, b) => a - b)[list.length >> 1] ?? 0);
  report(
    `${title} (median of ${rounds})`,
    medians.map((median, index) => [
      contenders[index]?.name ?? '',
      `${median.toFixed(0).padStart(6)} ms`,
      `${(median / (medians[0] ?? 1)).toFixed(2)}x`,
    ]),
  );
  return medians;
}

export function report(title: string, rows: readonly string[][]): void {
  console.log(['', title, ...table(rows).map((line) => `  ${line}`)].join('\n'));
}

import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

const MOST_READINGS = 30;

/**
 * Reads until the result is sound, or is the same twice running. A reload takes firewalld's sets away for a moment,
 * and from release 2.4 it fills them bit by bit, after it has begun to answer again. Neither is drift.
 */
export async function readSettled<T>(
  read: () => Promise<T>,
  isSound: (reading: T) => boolean,
  pause = 1000,
): Promise<T> {
  // A first reading can also fail for that reason.
  let last = await read().catch(() => undefined);
  if (last && isSound(last)) return last;
  for (let count = 2; ; count++) {
    await sleep(pause);
    const reading = await read();
    if (isSound(reading) || isDeepStrictEqual(reading, last) || count === MOST_READINGS) return reading;
    last = reading;
  }
}

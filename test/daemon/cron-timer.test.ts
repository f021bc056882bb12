import { afterEach, expect, test, vi } from 'vitest';
import { DAY, HOUR } from '../../src/base/time.js';
import { cronTimer } from '../../src/daemon/cron-timer.js';
import { later } from '../support/cleanup.js';

afterEach(() => vi.unstubAllEnvs().useRealTimers());

function started(now: string) {
  vi.stubEnv('TZ', 'Europe/London').useFakeTimers({ now: new Date(now) });
  const runs = [];
  const table = cronTimer('17 */4 * * *', () => runs.push(new Date().toISOString().slice(11, 16)));
  later(table.stop);
  return { runs, catchUp: table.catchUp };
}

test.each(['2027-03-28', '2027-10-31'])('on %s, when summer time turns, it keeps to UTC', async (day) => {
  const { runs, catchUp } = started(`${day}T00:00Z`);
  for (let hour = 0; hour < 24; hour++) {
    await vi.advanceTimersByTimeAsync(HOUR);
    catchUp();
  }
  expect(runs).toEqual(['00:17', '04:17', '08:17', '12:17', '16:17', '20:17']);
});

test.each([365, -365])('a clock that jumps %i days gives one pass at once, then the schedule again', async (days) => {
  const { runs, catchUp } = started('2027-01-01T01:00Z');
  vi.setSystemTime(Date.now() + days * DAY);
  catchUp();
  catchUp();
  await vi.advanceTimersByTimeAsync(8 * HOUR);
  expect(runs).toEqual(['01:00', '04:17', '08:17']);
});

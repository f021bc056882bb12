import { afterEach, expect, test, vi } from 'vitest';
import { hostZone, localMinute, zonedMinute } from '../../../src/base/html/local-time.js';

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['Asia/Seoul', '2026-08-22 08:45', 'UTC+09:00', 'Asia/Seoul (UTC+09:00)'],
  ['America/St_Johns', '2026-08-21 21:15', 'UTC-02:30', 'America/St_Johns (UTC-02:30)'],
  ['KST-9', '2026-08-22 08:45', 'UTC+09:00', 'UTC+09:00'],
  ['UTC', '2026-08-21 23:45', 'UTC', 'UTC'],
])('a page in %s shows its own clock and names the zone', (zone, clock, offset, name) => {
  vi.stubEnv('TZ', zone);
  const time = '2026-08-21T23:45:10.000Z';
  expect([localMinute(time), zonedMinute(time), hostZone(time)]).toEqual([clock, `${clock} ${offset}`, name]);
});

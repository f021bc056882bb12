import { UsageError } from '../base/errors.js';
import { quote } from '../base/text.js';
import { DAY, HOUR, MINUTE, parseTime, systemClock, type Time } from '../base/time.js';

const TIME_OF_DAY = { start: '00:00', end: '23:59:59.999' } as const;
const UNITS = { m: MINUTE, h: HOUR, d: DAY };

/** A flag's time. A day alone means that day's start or its end, in UTC, and `1h` means an hour ago. */
export function timeFlag(flag: string, text: string | undefined, edge: keyof typeof TIME_OF_DAY): Time | undefined {
  if (text === undefined) return undefined;
  const [, count, unit] = /^(\d{1,5})([mhd])$/.exec(text) ?? [];
  if (unit)
    return new Date(Date.parse(systemClock()) - Number(count) * UNITS[unit as keyof typeof UNITS]).toISOString();
  const time = parseTime(`${text}T${TIME_OF_DAY[edge]}`) ?? parseTime(text);
  if (!time)
    throw new UsageError(
      `${flag}: ${quote(text)} is not a date; write 2027-01-31, 2027-01-31T09:00+09:00, or an age such as 30m, 1h or 7d`,
    );
  return time;
}

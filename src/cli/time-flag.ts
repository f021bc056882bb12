import { UsageError } from '../base/errors.js';
import { quote } from '../base/text.js';
import { parseTime, type Time } from '../base/time.js';

const TIME_OF_DAY = { start: '00:00', end: '23:59:59.999' } as const;

/** A flag's time. A day alone means that day's start or its end, in UTC. */
export function timeFlag(flag: string, text: string | undefined, edge: keyof typeof TIME_OF_DAY): Time | undefined {
  if (text === undefined) return undefined;
  const time = parseTime(`${text}T${TIME_OF_DAY[edge]}`) ?? parseTime(text);
  if (!time) throw new UsageError(`${flag}: ${quote(text)} is not a date; write 2027-01-31 or 2027-01-31T09:00+09:00`);
  return time;
}

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Times are kept as ISO 8601 text in UTC, which is what the state holds and what people read. */
export type Time = string;

export type Clock = () => Time;

export const systemClock: Clock = (): Time => new Date().toISOString();

/** Milliseconds from `start` to `end`; negative when `end` is earlier. */
export function between(start: Time, end: Time): number {
  return Date.parse(end) - Date.parse(start);
}

export function dayOf(time: Time): string {
  return time.slice(0, 10);
}

/** "2026-08-21 14:45 UTC". */
export function minuteOf(time: Time): string {
  return `${dayOf(time)} ${time.slice(11, 16)} UTC`;
}

/** An ISO 8601 date, with or without a time. With no zone it is UTC, where `Date` would take it as local time. */
export function parseTime(text: string): Time | undefined {
  const [, day, clock = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/i.exec(text.trim()) ?? [];
  const date = new Date(`${day}T${clock}${zone.toUpperCase()}`);
  // A zone can push a year out of its four digits, and Date rolls 30 February over into March.
  return !/^\d/.test(date.toJSON() ?? '') || dayOf(new Date(`${day}`).toISOString()) !== day
    ? undefined
    : date.toISOString();
}

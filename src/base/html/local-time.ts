import { MINUTE, type Time } from '../time.js';

/** "2026-08-21 23:45" on the host's clock. A page that uses it names the zone with `hostZone`. */
export function localMinute(time: Time): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE).toISOString().slice(0, 16).replace('T', ' ');
}

/** "2026-08-21 23:45 UTC+09:00", which is exact even in the hour that summer time repeats. */
export function zonedMinute(time: Time): string {
  return `${localMinute(time)} ${offsetAt(time)}`;
}

/** "Asia/Seoul (UTC+09:00)", with the offset that holds at `time`. A zone such as TZ=KST-9 has only an offset. */
export function hostZone(time: Time): string {
  const name: string | undefined = new Intl.DateTimeFormat().resolvedOptions().timeZone;
  return name?.includes('/') && !name.startsWith('Etc/') ? `${name} (${offsetAt(time)})` : offsetAt(time);
}

function offsetAt(time: Time): string {
  return new Date(time).toLocaleString('en-US', { timeZoneName: 'longOffset' }).replace(/.*GMT(\+00:00)?/, 'UTC');
}

import { HOUR, MINUTE, parseTime } from '../../../base/time.js';

/** The parts of a time that is logged piece by piece. */
export type TimePart = 'date' | 'year' | 'month' | 'day' | 'clock' | 'hour' | 'minute' | 'second' | 'zone';

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const CLF_TIME = /^(\d\d)\/([A-Z][a-z]{2})\/(\d{4}):(\d\d:\d\d:\d\d(?:\.\d+)?)(.*)$/;
/** Where the hour stands in `21/Aug/2026:14:45:42 +0000` and in `2026-08-21T14:45:42Z`. */
const HOUR_AT = { clf: 12, iso: 11 };
const [SLASH, DOT, COLON] = [47, 46, 58];

/** The day last seen, and when one of its hours starts. */
let last = { day: '', zone: '', hour: -1, start: Number.NaN };

/** A logged time in milliseconds since 1970, or NaN. Neighbouring lines share their day, which is parsed once. */
export function parseLogTime(text: string): number {
  const at = text.charCodeAt(2) === SLASH ? HOUR_AT.clf : HOUR_AT.iso;
  const hour = twoDigits(text, at, 24);
  let offset = (twoDigits(text, at + 3, 60) * 60 + twoDigits(text, at + 6, 60)) * 1000;
  const isClock = text.charCodeAt(at + 2) === COLON && text.charCodeAt(at + 5) === COLON;
  // Apache's %t brings its own brackets.
  if (!isClock || Number.isNaN(hour + offset))
    return /^\[\d.*\]$/.test(text) ? parseLogTime(text.slice(1, -1)) : parseWhole(text);
  let zoneAt = at + 8;
  if (zoneAt < text.length && text.charCodeAt(zoneAt) === DOT) {
    zoneAt++;
    for (let unit = 100; digitAt(text, zoneAt) < 10; zoneAt++) {
      offset += unit * digitAt(text, zoneAt);
      unit = Math.floor(unit / 10);
    }
  }
  const day = text.slice(0, at);
  const zone = text.slice(zoneAt);
  // Local time may change its zone at any hour.
  if (day !== last.day || zone !== last.zone || (zone === '' && hour !== last.hour)) {
    last = { day, zone, hour, start: parseWhole(`${text.slice(0, at + 2)}:00:00${zone}`) };
  }
  return last.start + (hour - last.hour) * HOUR + offset;
}

/** The digit, or 10 for anything else. */
function digitAt(text: string, at: number): number {
  const digit = at < text.length ? text.charCodeAt(at) - 48 : 10;
  return digit >= 0 && digit < 10 ? digit : 10;
}

/** A number below the limit, or NaN. */
function twoDigits(text: string, at: number, limit: number): number {
  const ones = digitAt(text, at + 1);
  const value = digitAt(text, at) * 10 + ones;
  return ones < 10 && value < limit ? value : Number.NaN;
}

/** Joins a time from the values at these indexes, if they are enough for one. */
export function timeJoiner(
  { date, year, month, day, clock, hour, minute, second, zone }: Partial<Record<TimePart, number>>,
  usualZone: string,
): ((values: readonly (string | undefined)[]) => string) | undefined {
  if (!(date || (year && month && day)) || !(clock || (hour && minute))) return undefined;
  return (values) => {
    const at = (index = 0): string => values[index] ?? '';
    const padded = (index = 0): string => at(index).replace(' ', '0');
    const rest = clock ? at(clock) : `${padded(hour)}:${at(minute)}:${at(second) || '00'}`;
    if (at(month).length === 3) return `${padded(day)}/${at(month)}/${at(year)}:${rest} ${at(zone)}`;
    return `${date ? at(date) : `${at(year)}-${at(month)}-${padded(day)}`}T${rest}${at(zone) || usualZone}`;
  };
}

function parseWhole(text: string): number {
  // Seconds since 1970, or milli-, micro- or nanoseconds.
  const epoch = /^\d{10}((?:\d{3}){0,3})(?:\.\d+)?$/.exec(text);
  if (epoch) return Math.round(Number(text) * 10 ** (3 - (epoch[1] as string).length));
  const [, day, name = '', year, clock, zone = ''] = CLF_TIME.exec(text.replaceAll('\\/', '/')) ?? [];
  const month = String(MONTHS.indexOf(name) / 3 + 1).padStart(2, '0');
  const iso = (day ? `${year}-${month}-${day}T${clock}${zone}` : text.replace(/^(\d+)\.(\d+)\./, '$1-$2-')).replace(
    / (?=[+-]|$)/,
    '',
  );
  const time = Date.parse(parseTime(iso) ?? '');
  // A server that names no zone writes its local time, which is taken to be this host's.
  return /(?:Z|[+-]\d\d:?\d\d)$/i.test(iso) ? time : time + new Date(time).getTimezoneOffset() * MINUTE;
}

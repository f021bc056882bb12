import { MINUTE, parseTime } from '../../time.js';

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const CLF_TIME = /^(\d\d)\/([A-Z][a-z]{2})\/(\d{4}):(\d\d:\d\d:\d\d(?:\.\d+)?)(.*)$/;
/** Where the minutes stand in `21/Aug/2026:14:45:42 +0000` and in `2026-08-21T14:45:42Z`. */
const MINUTES_AT = { clf: 15, iso: 14 };
const [SLASH, DOT, COLON] = [47, 46, 58];

/** The hour last seen: the text before its minutes, its zone, and when it starts. */
let hour = { head: '?', zone: '', start: 0 };

/** A logged time in milliseconds since 1970, or NaN. Neighbouring lines share their hour, which is parsed once. */
export function parseLogTime(text: string): number {
  const at = text.charCodeAt(2) === SLASH ? MINUTES_AT.clf : MINUTES_AT.iso;
  let offset = (sixtieths(text, at) * 60 + sixtieths(text, at + 3)) * 1000;
  if (Number.isNaN(offset)) return parseWhole(text);
  let zoneAt = at + 5;
  if (zoneAt < text.length && text.charCodeAt(zoneAt) === DOT) {
    for (let unit = 100; digitAt(text, ++zoneAt) < 10; unit = Math.floor(unit / 10))
      offset += unit * digitAt(text, zoneAt);
  }
  const [head, zone] = [text.slice(0, at), text.slice(zoneAt)];
  if (head !== hour.head || zone !== hour.zone) hour = { head, zone, start: parseWhole(`${head}00:00${zone}`) };
  return hour.start + offset;
}

/** The digit, or 10 for anything else. */
function digitAt(text: string, at: number): number {
  const digit = at < text.length ? text.charCodeAt(at) - 48 : 10;
  return digit >= 0 && digit < 10 ? digit : 10;
}

/** The minutes or seconds that follow a colon, or NaN. */
function sixtieths(text: string, at: number): number {
  const [tens, ones] = [digitAt(text, at), digitAt(text, at + 1)];
  return tens < 6 && ones < 10 && text.charCodeAt(at - 1) === COLON ? tens * 10 + ones : Number.NaN;
}

function parseWhole(text: string): number {
  // Seconds since 1970, or milli-, micro- or nanoseconds.
  const epoch = /^\d{10}((?:\d{3}){0,3})(?:\.\d+)?$/.exec(text);
  if (epoch) return Math.round(Number(text) * 10 ** (3 - (epoch[1] as string).length));
  const [, day, name = '', year, clock, zone = ''] = CLF_TIME.exec(text.replaceAll('\\/', '/')) ?? [];
  const month = String(MONTHS.indexOf(name) / 3 + 1).padStart(2, '0');
  const iso = (day ? `${year}-${month}-${day}T${clock}${zone}` : text).replace(/ (?=[+-]|$)/, '');
  const time = Date.parse(parseTime(iso) ?? '');
  // A server that names no zone writes its local time, which is taken to be this host's.
  return /(?:Z|[+-]\d\d:?\d\d)$/i.test(iso) ? time : time + new Date(time).getTimezoneOffset() * MINUTE;
}

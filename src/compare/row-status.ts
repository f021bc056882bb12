import { type Doubt, wordingOf } from './words.js';

/** The heading of a column that says whether a row is in force. */
export const STATUS =
  /\b(?:status|state|action|enabled?|active|allow(?:ed)?|permit(?:ted)?|in use)\W*(?:\(.{0,40}\))?$|상태$|^정책$|동작$|(?:사용|허용|적용|활성화?|승인) ?(?:여부|유무)?$/i;
const YES = /^(?:y|yes|true|on?|1|예|[○✓✔✅])$/i;
const NO = /^(?:n|no|false|off|x|0|아니[오요])$/i;
/** A status that keeps a row in force. A date is no status, whatever its heading. */
const IN_FORCE =
  /^(?:(?:enabled?|approved|active|ok|pass|live|current|valid|verified|applied|in use)\b|(?:사용|적용|활성화?|승인|운영|등록|정상|완료) ?(?:중|함|됨|완료)?$|\d+[-./:]|$)/i;

export interface Heading {
  heading: string;
  /** The heading's own word of refusal. */
  refusal: Doubt | undefined;
  isStatus: boolean;
}

/** Whether a value turns its row off: a status that is not known to mean "in force", or "yes" under "Blocked". */
export function turnsRowOff({ heading, refusal, isStatus }: Heading, value: string): boolean {
  if (refusal) return YES.test(value);
  if (isStatus) return !YES.test(value) && !IN_FORCE.test(value) && !wordingOf(value, 0).permits;
  return NO.test(value) && /allow|permit|enable|active|허용|사용/i.test(heading);
}

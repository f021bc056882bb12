import { type Doubt, wordingOf } from './words.js';

/** The heading of a column that says whether a row is in force. */
export const STATUS =
  /\b(?:status|state|action|enabled?|active|allow(?:ed)?|permit(?:ted)?|in use)\W*(?:\(.{0,40}\))?$|상태$|^정책$|동작$|(?:사용|허용|적용|활성화?|승인) ?(?:여부|유무)?$/i;
const ACTION = /action|정책|동작/i;
const YES = /^(?:y|yes|true|on?|1|예|[○✓✔✅])$/i;
const NO = /^(?:n|no|false|off|x|0|아니[오요])$/i;
const NOT_IN_FORCE =
  /^(?:pending|requested|draft|planned|suspended|paused|stopped|unused|retired)\b|대기|보류|신청|예정/i;

export interface Heading {
  heading: string;
  /** The heading's own word of refusal. */
  refusal: Doubt | undefined;
  isStatus: boolean;
}

/** Whether a value turns its row off: a status such as "Off" or "Pending", an action that does not allow, or "yes" under "Blocked". */
export function turnsRowOff({ heading, refusal, isStatus }: Heading, value: string): boolean {
  if (refusal) return YES.test(value);
  if (isStatus && ACTION.test(heading)) return !/^(?:pass|$)/i.test(value) && !wordingOf(value, 0).permits;
  if (isStatus) return NO.test(value) || NOT_IN_FORCE.test(value) || wordingOf(value, 0).refusal !== undefined;
  return NO.test(value) && /allow|permit|enable|active|허용|사용/i.test(heading);
}

import type { Request } from './layout.js';

/** The status of a request that was refused with no response, as HAProxy logs it. */
export const DROPPED = -1;

const REFUSALS = new Set([401, 403, 406, 429, 444, 451]);
/** The actions that refuse whatever the status, each with the status that it sends unless the line has another. */
const REFUSING_ACTIONS: readonly [action: RegExp, status: number][] = [
  // AWS WAF.
  [/^BLOCK$/, 403],
  [/^CAPTCHA$/, 405],
  [/^CHALLENGE$/, 202],
  // HAProxy ended the request, or held it in a tarpit.
  [/^P[RT]..$/, DROPPED],
];

/** The status if the request was refused, 0 if it was not, and nothing if the line does not say. */
export function refusalOf({ status: text, action }: Request): number | undefined {
  const status = Number.parseInt(text, 10);
  const isStatus = status >= 100 && status < 600;
  const refusing = action === '' ? undefined : REFUSING_ACTIONS.find(([pattern]) => pattern.test(action));
  if (refusing) return isStatus ? status : refusing[1];
  if (!isStatus) return undefined;
  return status >= 500 || REFUSALS.has(status) ? status : 0;
}

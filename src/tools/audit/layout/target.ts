import type { Request } from './layout.js';

const LONGEST_PATH = 400;
/** A method and an origin, in which JSON may have escaped the slashes. */
const BEFORE_PATH = String.raw`^(?:[A-Z]+ )?(?:[a-z]+:(?:\\?/){2}[^/\\? ]*)?`;
const PATH = new RegExp(`${BEFORE_PATH}([^?;# ]{0,${LONGEST_PATH}})`);
const AROUND_TARGET = new RegExp(String.raw`${BEFORE_PATH}| HTTP\\?/[\d.]+$`, 'g');

/** The path without its query and its ";" parameters, which can hold secrets. */
export function pathOf({ target }: Request): string {
  return PATH.exec(target)?.[1] ?? '';
}

/** The path with its query, as it was requested. */
export function pathAndQueryOf({ target, query }: Request): string {
  const whole = target.replace(AROUND_TARGET, '');
  return query === '' || query === '-' || whole.includes('?') ? whole : `${whole}?${query.replace(/^\?/, '')}`;
}

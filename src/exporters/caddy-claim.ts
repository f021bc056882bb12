import { NOT_CLAIMS } from '../catalogue/agents.js';
import { anyOf, CLAIM_PARTS } from '../verdict/claim.js';

// How Caddy finds a claim. Go's patterns have no look-around, and they and Caddy's expressions are slow.

const HEADER = '{http.request.header.User-Agent}';
/** What `usualClaim` or `firstToken` captured, in a matcher named crawlgate. */
export const TOKEN = '{http.regexp.crawlgate.1}';
const AFTER = '{http.regexp.crawlgate.2}';
const BEFORE = `${HEADER}.substring(0, size(${HEADER}) - size(${TOKEN} + ${AFTER}))`;

const BROWSER_TEXT = `mozilla/5.0 (windows nt 10.0; win64; x64; rv:1.0) (macintosh; intel mac os x) (x11; ubuntu; cros; linux
  android 14; sm-s918n build/ wv) (iphone; ipad; cpu like gecko) applewebkit/5 (khtml, version/1 chrome/1 crios/1 edg/1 opr/1
  samsungbrowser/2 whale/3 mobile safari/5 firefox/1`;

/**
 * A few pairs of letters, in every letter case, of which each hint holds one, and a browser's header seldom any.
 * Caddy's one quick test is for a text, and it heeds letter case.
 */
export function letterPairs(hints: readonly string[]): string[] {
  if (hints.length === 0) return [];
  const pairs = hints.flatMap((hint) => [...hint.slice(1)].map((letter, at) => hint[at] + letter));
  const worth = (pair: string): number =>
    BROWSER_TEXT.includes(pair) ? 0 : hints.filter((hint) => hint.includes(pair)).length;
  const best = pairs.reduce((a, b) => (worth(b) > worth(a) ? b : a));
  const [first, second] = [best.charAt(0), best.charAt(1)];
  const cases = new Set([best, first + second.toUpperCase(), first.toUpperCase() + second, best.toUpperCase()]);
  return [...cases, ...letterPairs(hints.filter((hint) => !hint.includes(best)))];
}

/** A pattern for a header in the form that most crawlers use. It captures the claim, if there is one. */
export function usualClaim(tokens: readonly string[]): string {
  return `(?i)^(?:${CLAIM_PARTS.usualStart})?(?:${NOT_CLAIMS.join('|')}|(${anyOf(tokens)})(?:/[\\d.]+)?(?:$|[;)]| \\(\\+))`;
}

/** An expression. */
export function hasHint(hints: readonly string[]): string {
  return `[${HEADER}.lowerAscii()].exists(agent, ${hints.map((hint) => `agent.contains('${hint}')`).join(' || ')})`;
}

/** A pattern that reads any header word by word, passes over each mention, and captures the first token and the rest. */
export function firstToken(tokens: readonly string[]): string {
  const { comparison, mention } = CLAIM_PARTS;
  const passedOver = `(?:${comparison}gecko|${withoutLookAhead(mention)})(?:\\B[a-z\\d]+)?`;
  return `(?i)^(?:${passedOver}|(${anyOf(tokens)})([^a-z\\d].*|)$|[a-z\\d]*(?:[^a-z\\d]|$))*$`;
}

/** An expression for whether that token is the claim. If not, a later one might be, and the verdict is `unknown`. */
export function isClaim(): string {
  const { joined, sentence, compatible, versioned, continued } = CLAIM_PARTS;
  const ends = (pattern: string): string => `${BEFORE}.matches(r'(?i)${pattern}$')`;
  const starts = (text: string, pattern: string): string =>
    `(${text}).matches(r'(?i)^(?:${withoutLookAhead(pattern)})')`;
  const standsAlone = `!${ends(sentence)} || ${ends(compatible)} || ${starts(`${TOKEN} + ${AFTER}`, versioned)}`;
  return `${TOKEN} != '' && !${ends(joined)} && (${standsAlone}) && !${starts(AFTER, continued)}`;
}

/** The result matches more, never less. */
function withoutLookAhead(pattern: string): string {
  return pattern.replace(/\(\?![^()]*\)/g, '');
}

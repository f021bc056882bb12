import { UsageError } from '../../base/errors.js';
import { abbreviateList, quote } from '../../base/text.js';
import { findAgent } from '../../catalogue/agents.js';
import type { RobotsFile } from './file.js';
import type { Matcher, Rule } from './match.js';
import { tokenOf } from './parse.js';
import { rulesFor } from './rules.js';

/** How one crawler treats the site. */
export interface Policy {
  agent: string;
  /** Whether it may fetch a path that no rule matches. */
  defaultAllow: boolean;
  rules: Rule[];
  match: Matcher;
  reason: string;
  /** What crawlgate assumes, where the operator documents nothing. */
  assumed: string | null;
}

/** A token as users type it, in any case and perhaps with its version. */
export function parseToken(text: string): string {
  const token = /^([A-Za-z\d][\w.-]*)(\/[\d.]+)?$/.exec(text)?.[1];
  if (!token) throw new UsageError(`${quote(text)} is not one crawler's token, such as Googlebot or Yeti`);
  return findAgent(token)?.token ?? token;
}

/** Chooses the crawler's group, or what it makes of a reply that is not a file. */
export function policyFor(agent: string, { robots, html, site }: RobotsFile, known = findAgent(agent)): Policy {
  const { operator, robots: habit, fallback } = known ?? {};
  const [google, naver] = [operator === 'Google', operator === 'Naver'];
  const allOrNothing = (defaultAllow: boolean, reason: string, documented: boolean): Policy => {
    const assumed = documented ? null : 'it handles this reply as RFC 9309 says';
    return { agent, defaultAllow, rules: [], match: () => undefined, reason, assumed };
  };
  if (habit === 'ignores') return allOrNothing(true, 'ignores robots.txt, or may do so', true);

  const reply = site?.reply;
  const later = google ? 'for 12 hours, then uses its last good copy' : 'but may use an earlier copy for a while';
  if (typeof reply === 'string') return allOrNothing(false, `given no reply, crawls nothing ${later}`, google);
  const status = reply?.status ?? 200;
  if (status >= 500 || (status === 429 && google)) {
    return allOrNothing(
      false,
      `takes status ${status} for a server error, and crawls nothing ${later}`,
      google || naver,
    );
  }
  if (status >= 300) {
    const endless = status < 400 && reply?.redirects.length === 5;
    const cause = endless ? 'more than 5 redirects' : `status ${status}`;
    const documented = google || (naver && (endless || status >= 400));
    return allOrNothing(true, `takes ${cause} for no file, and may crawl everything`, documented);
  }
  if (html && naver) return allOrNothing(true, 'may take an HTML page for no file, and crawl everything', true);

  const tokens = [agent, fallback, habit === 'own-group' ? undefined : '*'].filter((token) => token !== undefined);
  const { agents, rules, match } = rulesFor(robots, tokens, naver ? 'rfc' : 'google');
  const lines = `line${agents.length > 1 ? 's' : ''} ${abbreviateList(agents.map((line) => String(line.number)))}`;
  const reason = agents[0]
    ? `follows the group for ${tokenOf(agents[0]) === '*' ? '*' : quote(agents[0].value, 40)} (${lines})`
    : `${habit === 'own-group' ? 'ignores the * group and ' : ''}has no group, so it may crawl everything`;
  const assumed = naver
    ? 'precedence, spelling and the size limit follow RFC 9309, since Naver documents none'
    : 'it reads the file as Google does';
  return { agent, defaultAllow: true, rules, match, reason, assumed: google ? null : assumed };
}

export function allows(policy: Policy, path: string): boolean {
  return policy.match(path)?.allow ?? policy.defaultAllow;
}

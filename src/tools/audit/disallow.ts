import type { Agent } from '../../catalogue/agents.js';
import { robotsFileOf } from '../robots/file.js';
import type { Matcher } from '../robots/match.js';
import { policyFor } from '../robots/policy.js';
import { rulesFor } from '../robots/rules.js';
import { upperEscapes } from '../robots/url.js';
import { type Request, unescaped } from './layout/layout.js';
import { pathAndQueryOf } from './layout/target.js';
import { entry } from './tally/tally.js';

/** Whether its operator says that it ignores robots.txt, or may. */
export function isExempt({ robots }: Agent): boolean {
  return robots === 'ignores';
}

/** Gives the line of robots.txt that disallows a request to a crawler, or 0. */
export function disallowFinder(bytes: Uint8Array): (agent: Agent, request: Request) => number {
  const file = robotsFileOf(Buffer.from(bytes));
  const matchers = new Map<Agent, Matcher>();
  // For a fetcher that ignores the file, these are the rules that it would have had to obey.
  const matcherFor = (agent: Agent): Matcher =>
    isExempt(agent)
      ? rulesFor(file.robots, [agent.token, agent.fallback ?? '*', '*'], 'google').match
      : policyFor(agent.token, file, agent).match;
  return (agent, request) => {
    const path = upperEscapes(percentEncoded(unescaped(pathAndQueryOf(request))));
    if (path === '/robots.txt') return 0;
    const rule = entry(matchers, agent, () => matcherFor(agent))(path);
    return rule && !rule.allow ? rule.line : 0;
  };
}

/** Log text has one character for each byte, except where a JSON escape gave a whole character. */
export function percentEncoded(text: string): string {
  return text.replace(/[ \x80-\xff]|[\u0100-\uffff]+/g, (chars) =>
    Buffer.from(chars, chars < '\u0100' ? 'latin1' : 'utf8')
      .toString('hex')
      .toUpperCase()
      .replace(/../g, '%$&'),
  );
}

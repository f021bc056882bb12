import { AGENTS, type Agent } from '../sources/agents.js';

export function agentsOf(operators: readonly string[]): Agent[] {
  return AGENTS.filter(({ operator }) => operators.includes(operator));
}

/** Matches any of the agents' tokens as a whole word, the longest first. */
export function tokenPattern(agents: readonly Agent[], flags: string): RegExp {
  const tokens = agents
    .toSorted((a, b) => b.token.length - a.token.length)
    .map(({ token, everyday }) => (everyday ? `${token}(?! [a-z])` : token));
  return new RegExp(`(?<![a-z\\d])(?:${tokens.join('|')})(?![a-z\\d])`, `i${flags}`);
}

/** "like X", and "like Y and X". Every browser is "like Gecko" or "like Mac OS X", which says nothing of what follows. */
const LIKENED = /\b(?:like|unlike|not|similar to|compatible with) +(?:(?!gecko)[\w./-]+(?:, *|,? (?:and|or) ))*$/i;
/** The token is part of a URL or of a longer name. */
const JOINED = /(?:(?:https?:\/\/|www\.)[^\s;)]*|[\w][-_.@])$/i;
/** "X-like", or the start of a host name or mail address. */
const QUALIFIED = /^(?:[-_ ]a?like\b(?! gecko)|-compatible|@|\.[a-z])/i;
const CONTEXT = 120;

/** Gives the agent that a User-Agent header claims to be. A header that only mentions one claims nothing. */
export function claimReader(agents: readonly Agent[]): (header: string) => Agent | undefined {
  const pattern = tokenPattern(agents, 'g');
  const byToken = new Map(agents.map((agent) => [agent.token.toLowerCase(), agent]));
  return (header) => {
    for (const { 0: token, index } of header.matchAll(pattern)) {
      const before = header.slice(Math.max(0, index - CONTEXT), index);
      const after = header.slice(index + token.length);
      if (!LIKENED.test(before) && !JOINED.test(before) && !QUALIFIED.test(after)) {
        return byToken.get(token.toLowerCase());
      }
    }
    return undefined;
  };
}

import { AGENTS, type Agent, findAgent } from '../sources/agents.js';

// The rule is written once, as patterns that JavaScript and nginx's PCRE read alike. Both ignore letter case.

const COMPARISON =
  '\\b(?:(?:un)?like|not|as|similar to|compatible with|based on|(?:follow|obey|respect|mimick|emulat|imitat|simulat)(?:ing|e?s))';
const NAME = '[\\w./-]+';
/** "like X" and "like Y and X". Every browser is "like Gecko", which says nothing of what follows. */
const COMPARED = `${COMPARISON}:? +[\\x22\\x27]?(?!gecko)${NAME}(?:(?:, *|,? (?:and|or) )${NAME}){0,9}`;
const LINK = '(?:https?://|www\\.)[^ ;)]*';
/** Text in which a token is only mentioned. The search goes on after it. */
export const MENTION_PATTERN = `${COMPARED}|${LINK}`;

/** The token does not end a longer name, and if it stands in a sentence then it has a version. */
const BEFORE = '(?<!\\w[-_.@])(?:(?<![a-z]{2} )|(?<=compatible )|(?=[\\w-]{1,30}/\\d))';
/** It does not start a host name or a mail address, or a phrase such as "X-like". */
const AFTER =
  '(?![\\w-]{0,30}(?:@|\\.[a-z])|[\\w./-]{0,30}[-_ ](?:a?like(?! gecko)|compatible|style|based|friendly|emulat(?:or|ion))\\b)';

/** Any of the agents' tokens as a whole word, the longest first. */
function tokensOf(agents: readonly Agent[]): string {
  const tokens = agents
    .toSorted((a, b) => b.token.length - a.token.length)
    .map(({ token, notBefore }) => (notBefore ? `${token}(?!${notBefore})` : token));
  return `(?<![a-z\\d])(?:${tokens.join('|')})(?![a-z\\d])`;
}

/** A token that is a claim, unless it lies within `MENTION_PATTERN`. Its one group is the token. */
export const CLAIM_PATTERN = `${BEFORE}(${tokensOf(AGENTS)})${AFTER}`;

/** Finds tokens whether they are claimed or mentioned, to rule out most text quickly. */
export function tokenPattern(agents: readonly Agent[], flags: string): RegExp {
  return new RegExp(tokensOf(agents), `i${flags}`);
}

const ANY_TOKEN = tokenPattern(AGENTS, '');
const MENTION_OR_CLAIM = new RegExp(`${MENTION_PATTERN}|${CLAIM_PATTERN}`, 'gi');

/** The agent that a User-Agent header claims to be. A header that only mentions one claims nothing. */
export function claimOf(header: string): Agent | undefined {
  if (!ANY_TOKEN.test(header)) return undefined;
  MENTION_OR_CLAIM.lastIndex = 0;
  for (let match = MENTION_OR_CLAIM.exec(header); match; match = MENTION_OR_CLAIM.exec(header)) {
    if (match[1]) return findAgent(match[1]);
  }
  return undefined;
}

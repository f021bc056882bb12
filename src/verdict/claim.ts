import { AGENTS, type Agent, findAgent } from '../catalogue/agents.js';

// The rule is written once, as patterns that JavaScript and nginx's PCRE read alike. Both ignore letter case.

const COMPARISON =
  '\\b(?:(?:un)?like|not|as|similar to|compatible with|based on|(?:follow|obey|respect|mimick|emulat|imitat|simulat)(?:ing|e?s))';
const NAME = '[\\w./-]+';
/** "like X" and "like Y and X". Every browser is "like Gecko", which says nothing of what follows. */
const COMPARED = `${COMPARISON}:? +[\\x22\\x27]?(?!gecko)${NAME}(?:(?:, *|,? (?:and|or) )${NAME}){0,9}`;
const LINK = '(?:https?://|www\\.)[^ ;)]*';
/** Text in which a token is only mentioned. The search goes on after it. */
const MENTION = `${COMPARED}|${LINK}`;

/** The token does not end a longer name, and if it stands in a sentence then it has a version. */
const BEFORE = '(?<!\\w[-_.@])(?:(?<![a-z]{2} )|(?<=compatible )|(?=[\\w-]{1,30}/\\d))';
/** It does not start a host name or a mail address, or a phrase such as "X-like". */
const AFTER =
  '(?![\\w-]{0,30}(?:@|\\.[a-z])|[\\w./-]{0,30}[-_ ](?:a?like(?! gecko)|compatible|style|based|friendly|emulat(?:or|ion))\\b)';

const WORD_START = '(?<![a-z\\d])';

/** Any token up to the end of a word, the longest first. */
function anyToken(): string {
  const tokens = AGENTS.toSorted((a, b) => b.token.length - a.token.length).map(({ token, notBefore }) =>
    notBefore ? `${token}(?!${notBefore})` : token,
  );
  return `(?:${tokens.join('|')})(?![a-z\\d])`;
}

/** Matches a mention, or a claim with its token in the one group. PCRE passes the verbs that skip a mention. */
export function claimPattern(afterMention = ''): string {
  return `${WORD_START}(?:(?:${MENTION})${afterMention}|${BEFORE}(${anyToken()})${AFTER})`;
}

/** Matches part of every token. It is short, and so rules out a browser's header many times as fast as the rest. */
export const HINT_PATTERN = [
  ...new Set(AGENTS.map(({ token }) => /google|bot|daum|naver|-user/i.exec(token)?.[0].toLowerCase() ?? token)),
].join('|');

const HINT = new RegExp(HINT_PATTERN, 'i');
const MENTION_OR_CLAIM = new RegExp(claimPattern(), 'gi');

/** The agent that a User-Agent header claims to be. A header that only mentions one claims nothing. */
export function claimOf(header: string): Agent | undefined {
  if (!HINT.test(header)) return undefined;
  MENTION_OR_CLAIM.lastIndex = 0;
  for (let match = MENTION_OR_CLAIM.exec(header); match; match = MENTION_OR_CLAIM.exec(header)) {
    if (match[1]) return findAgent(match[1]);
  }
  return undefined;
}

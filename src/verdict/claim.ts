import { AGENTS, type Agent, DEVICE_PATTERNS } from '../catalogue/agents.js';

// The rule is written once, as patterns that JavaScript and nginx's PCRE read alike. Both ignore letter case.

const COMPARISON =
  '\\b(?:(?:un)?like|not|as|similar to|compatible with|based on|(?:follow|obey|respect|mimick|emulat|imitat|simulat)(?:ing|e?s))';
const NAME = '[\\w./-]+';
/** "like X" and "like Y and X". Every browser is "like Gecko", which says nothing of what follows. */
const COMPARED = `${COMPARISON}:? +[\\x22\\x27]?(?!gecko)${NAME}(?:(?:, *|,? (?:and|or) )${NAME}){0,9}`;
const LINK = '(?:https?://|www\\.)[^ ;)]*';
/** Text in which a token is only mentioned. The search goes on after it. */
const MENTION = [COMPARED, LINK, ...DEVICE_PATTERNS].join('|');

/** The token does not end a longer name, and if it stands in a sentence then it has a version. */
const BEFORE = '(?<!\\w[-_.@])(?:(?<![a-z]{2} )|(?<=compatible )|(?=[\\w-]{1,30}/\\d))';
/** It does not start a host name or a mail address, or a phrase such as "X-like". */
const AFTER =
  '(?![\\w-]{0,30}(?:@|\\.[a-z])|[\\w./-]{0,30}[-_ ](?:a?like(?! gecko)|compatible|style|based|friendly|emulat(?:or|ion))\\b)';

const WORD_START = '(?<![a-z\\d])';

/** A pattern for any of these texts, the longest first. Of what a token may hold, only a dot needs an escape. */
export function anyOf(texts: readonly string[]): string {
  return texts
    .toSorted((a, b) => b.length - a.length)
    .join('|')
    .replaceAll('.', '\\.');
}

/** Matches a mention, or a claim with its token in the one group. PCRE passes the verbs that skip a mention. */
export function claimPattern(agents: readonly Agent[], afterMention = ''): string {
  const token = `(${anyOf(agents.map(({ token }) => token))})(?![a-z\\d])`;
  return `${WORD_START}(?:(?:${MENTION})${afterMention}|${BEFORE}${token}${AFTER})`;
}

/** Words that many tokens share, and that browsers do not send. */
const SHARED_WORD =
  /bot|google|yandex|spider|crawl|-user|external|preview|daum|mistral|pingdom|synthetics|cloudflare|newrelic|health/i;

/** Lower-case texts of which every token holds one. They are few, and so rule out a browser's header quickly. */
export function hintWords(agents: readonly Agent[]): string[] {
  return [...new Set(agents.map(({ token }) => (SHARED_WORD.exec(token)?.[0] ?? token).toLowerCase()))];
}

/** Gives the agent that a User-Agent header claims to be. A header that only mentions one claims nothing. */
export type ClaimFinder = (header: string) => Agent | undefined;

export function claimFinder(agents: readonly Agent[]): ClaimFinder {
  const byToken = new Map(agents.map((agent) => [agent.token.toLowerCase(), agent]));
  const hint = new RegExp(anyOf(hintWords(agents)), 'i');
  const mentionOrClaim = new RegExp(claimPattern(agents), 'gi');
  return (header) => {
    if (!hint.test(header)) return undefined;
    mentionOrClaim.lastIndex = 0;
    for (let match = mentionOrClaim.exec(header); match; match = mentionOrClaim.exec(header)) {
      if (match[1]) return byToken.get(match[1].toLowerCase());
    }
    return undefined;
  };
}

/** For the built-in agents alone. */
export const claimOf: ClaimFinder = claimFinder(AGENTS);

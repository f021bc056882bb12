import { groupBy } from '../base/group-by.js';
import { AGENTS, type Agent, NOT_CLAIMS } from '../catalogue/agents.js';

// The rule is written once, as patterns that JavaScript and nginx's PCRE read alike. Both ignore letter case.

const COMPARISON =
  '\\b(?:(?:un)?like|not|as|similar to|compatible with|based on|(?:follow|obey|respect|mimick|emulat|imitat|simulat)(?:ing|e?s)):? +[\\x22\\x27]?';
const NAME = '[\\w./-]+';
/** "like X" and "like Y and X". Every browser is "like Gecko", which says nothing of what follows. */
const COMPARED = `${COMPARISON}(?!gecko)${NAME}(?:(?:, *|,? (?:and|or) )${NAME}){0,9}`;
const LINK = '(?:https?://|www\\.)[^ ;)]*';

/** The parts of the rule, for a server whose patterns cannot look around. */
export const CLAIM_PARTS = {
  /** What most crawlers send before their token. It holds no claim, and passing over it only saves time. */
  usualStart: String.raw`mozilla/5\.0 (?:\(linux; android [\d.]+; nexus 5x build/mmb29p\) )?(?:applewebkit/[\d.]+ \(khtml, like gecko[;)]+ (?:(?:chrome/[\d.]+|mobile|safari/[\d.]+);? )*)?\(?compatible; `,
  comparison: COMPARISON,
  /** Text in which a token is only mentioned. The search goes on after it. */
  mention: [COMPARED, LINK, ...NOT_CLAIMS].join('|'),
  /** After this, a token ends a longer name. */
  joined: '\\w[-_.@]',
  /** After this, a token stands in a sentence. It is then a claim only after `compatible`, or if it is `versioned`. */
  sentence: '[a-z][a-z] ',
  compatible: 'compatible ',
  versioned: '[\\w-]{1,30}/\\d',
  /** Before this, a token starts a host name or a mail address, or a phrase such as "X-like". */
  continued:
    '[\\w-]{0,30}(?:@|\\.[a-z])|[\\w./-]{0,30}[-_ ](?:a?like(?! gecko)|compatible|style|based|friendly|emulat(?:or|ion))\\b',
};

const WORD_START = '(?<![a-z\\d])';

/**
 * A pattern for any of these texts, in lower case, that prefers the longest. Texts that start alike share that start, so
 * an engine tries each letter once. Of what a token may hold, only a dot needs an escape.
 */
export function anyOf(texts: readonly string[]): string {
  return branchesOf(texts).join('|');
}

function branchesOf(texts: readonly string[]): string[] {
  return groupBy(texts.filter(Boolean), (text) => text.charAt(0).toLowerCase()).map(([start, alike]) => {
    const letter = start.replace('.', '\\.');
    const rests = branchesOf(alike.map((text) => text.slice(1)));
    const mayEnd = alike.some((text) => text.length === 1);
    if (rests.length === 0) return letter;
    if (rests.length === 1 && !mayEnd) return letter + rests[0];
    return `${letter}(?:${rests.join('|')})${mayEnd ? '?' : ''}`;
  });
}

/** Matches a mention, or a claim with its token in the one group. PCRE passes the verbs that skip a mention. */
export function claimPattern(agents: readonly Agent[], afterMention = ''): string {
  const token = `(${anyOf(agents.map(({ token }) => token))})(?![a-z\\d])`;
  const { usualStart, mention, joined, sentence, compatible, versioned, continued } = CLAIM_PARTS;
  const before = `(?<!${joined})(?:(?<!${sentence})|(?<=${compatible})|(?=${versioned}))`;
  return `${WORD_START}(?:(?:^${usualStart}|${mention})${afterMention}|${before}${token}(?!${continued}))`;
}

/** Words that many tokens share, and that browsers do not send. */
const SHARED_WORD =
  /bot|google|yandex|spider|crawl|-user|external|preview|daum|mistral|pingdom|synthetics|cloudflare|newrelic|health/i;

/** Lower-case texts of which every token holds one. They are few, and so rule out a browser's header quickly. */
export function hintWords(agents: readonly Agent[]): string[] {
  return [...new Set(agents.map(({ token }) => (SHARED_WORD.exec(token)?.[0] ?? token).toLowerCase()))];
}

/** A few letters that browsers seldom send, and of which nearly every hint has one. */
const RAREST_FIRST = 'yvugbdcr';

/** A pattern for any hint. An engine stops only where a first letter fits, so each starts at its rarest, and looks back. */
export function hintPattern(hints: readonly string[]): string {
  const rarestIn = (hint: string): string =>
    [...RAREST_FIRST].find((letter) => hint.includes(letter)) ?? hint.charAt(0);
  const branches = groupBy(hints, rarestIn).map(([letter, alike]) => {
    const rests = alike.map((hint) => `${anyOf([hint.slice(hint.indexOf(letter) + 1)])}(?<=${anyOf([hint])})`);
    return `${letter}(?:${rests.join('|')})`;
  });
  return branches.join('|');
}

/** Gives the agent that a User-Agent header claims to be. A header that only mentions one claims nothing. */
export type ClaimFinder = (header: string) => Agent | undefined;

export function claimFinder(agents: readonly Agent[]): ClaimFinder {
  const byToken = new Map(agents.map((agent) => [agent.token.toLowerCase(), agent]));
  const hint = new RegExp(hintPattern(hintWords(agents)), 'i');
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

/** For the built-in agents alone. The mark keeps its 7 ms out of a program that does not use it. */
export const claimOf: ClaimFinder = /* @__PURE__ */ claimFinder(AGENTS);

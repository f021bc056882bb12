import { AGENTS, type Agent, DEVICE_PATTERNS } from '../catalogue/agents.js';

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
  mention: [COMPARED, LINK, ...DEVICE_PATTERNS].join('|'),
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
  const byStart = new Map<string, string[]>();
  for (const text of texts.filter(Boolean)) {
    const start = text.charAt(0).toLowerCase();
    byStart.set(start, [...(byStart.get(start) ?? []), text.slice(1)]);
  }
  return [...byStart]
    .map(([start, rests]) => {
      const [letter, rest] = [start.replace('.', '\\.'), anyOf(rests)];
      if (rest === '') return letter;
      if (rests.includes('')) return `${letter}(?:${rest})?`;
      return new Set(rests.map((text) => text.charAt(0).toLowerCase())).size > 1
        ? `${letter}(?:${rest})`
        : letter + rest;
    })
    .join('|');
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

/** From the letter that browsers send least. A search is quickest for words that start with a rare one. */
const RAREST_FIRST = 'qjyvuxfbdzghpwkcrsnmtoaeil';
const SHORTEST_HINT = 5;

/** Lower-case texts of which every token holds one. They are few, and so rule out a browser's header quickly. */
export function hintWords(agents: readonly Agent[]): string[] {
  const words = new Set(agents.map(({ token }) => (SHARED_WORD.exec(token)?.[0] ?? token).toLowerCase()));
  return [...words].map((word) => {
    const starts = word.slice(0, 1 - SHORTEST_HINT);
    const rarest = [...RAREST_FIRST].find((letter) => starts.includes(letter));
    return rarest ? word.slice(word.indexOf(rarest)) : word;
  });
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

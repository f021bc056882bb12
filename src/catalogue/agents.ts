/** How an agent treats robots.txt. */
export type RobotsHabit =
  | 'obeys'
  /** It obeys a group that names it, and ignores the `*` group. */
  | 'own-group'
  | 'ignores';

/** A product token, as it stands in a User-Agent header or a robots.txt group. Letter case does not matter. */
export interface Agent {
  token: string;
  /** Matches `Source.operator`. */
  operator: string;
  /** A crawler runs on the operator's own account; a fetcher acts for a user. */
  kind: 'crawler' | 'fetcher';
  robots: RobotsHabit;
  /** The token whose robots.txt group applies when none names this one. */
  fallback?: string;
  /** It is used in robots.txt only, and never sent in a header. */
  robotsOnly?: boolean;
  /** A pattern. Followed by this, the token names something on a person's own device, and is no claim. */
  notBefore?: string;
  /** The source of its addresses, where the operator publishes a list for each agent. */
  source?: string;
  /** It gathers pages for an AI model or assistant, and not for a search engine's index. */
  ai?: boolean;
}

function agents(
  operator: string,
  kind: Agent['kind'],
  robots: RobotsHabit,
  tokens: string[],
  more: Partial<Agent> = {},
): Agent[] {
  return tokens.map((token) => ({ token, operator, kind, robots, ...more }));
}

const googlebot = { fallback: 'Googlebot' };
const ai = { ai: true };
/** Phones and apps have these names too, as in "Yeti Pro". */
const commonWord = { notBefore: ' [a-z]' };

/** The one table of agents, for verdicts and for `robots`. */
export const AGENTS: readonly Agent[] = [
  ...agents('Google', 'crawler', 'obeys', ['Googlebot', 'GoogleOther']),
  ...agents('Google', 'crawler', 'obeys', ['Googlebot-Image', 'Googlebot-Video'], googlebot),
  ...agents('Google', 'crawler', 'obeys', ['Google-InspectionTool', 'Google-CloudVertexBot'], googlebot),
  ...agents('Google', 'crawler', 'obeys', ['Googlebot-News'], { ...googlebot, robotsOnly: true }),
  ...agents('Google', 'crawler', 'obeys', ['Google-Extended'], { ...ai, robotsOnly: true }),
  ...agents('Google', 'crawler', 'obeys', ['GoogleOther-Image', 'GoogleOther-Video'], { fallback: 'GoogleOther' }),
  ...agents('Google', 'crawler', 'own-group', ['AdsBot-Google', 'AdsBot-Google-Mobile']),
  ...agents('Google', 'crawler', 'own-group', ['APIs-Google', 'Mediapartners-Google']),
  ...agents('Google', 'crawler', 'ignores', ['Google-Safety', 'Storebot-Google']),
  ...agents('Google', 'fetcher', 'ignores', [
    'FeedFetcher-Google',
    'Google-Agent',
    'Google-CWS',
    'Google-GeminiNotebook',
    'Google-NotebookLM',
    'Google-Pinpoint',
    'Google-Read-Aloud',
    'Google-Site-Verification',
    'google-speakr',
    'GoogleMessages',
    'GoogleProducer',
  ]),
  ...agents('Naver', 'crawler', 'obeys', ['Yeti'], commonWord),
  ...agents('Naver', 'crawler', 'obeys', ['Ads-Naver', 'Blueno']),
  ...agents('Daum', 'crawler', 'obeys', ['Daum'], commonWord),
  ...agents('Daum', 'crawler', 'obeys', ['Daumoa']),
  ...agents('Microsoft', 'crawler', 'obeys', ['bingbot', 'adidxbot']),
  ...agents('Apple', 'crawler', 'obeys', ['Applebot'], googlebot),
  ...agents('OpenAI', 'crawler', 'obeys', ['GPTBot'], { ...ai, source: 'gptbot' }),
  ...agents('OpenAI', 'crawler', 'obeys', ['OAI-SearchBot'], { ...ai, source: 'oai-searchbot' }),
  ...agents('OpenAI', 'fetcher', 'ignores', ['ChatGPT-User'], { ...ai, source: 'chatgpt-user' }),
  ...agents('Anthropic', 'crawler', 'obeys', ['ClaudeBot', 'Claude-SearchBot'], ai),
  ...agents('Anthropic', 'fetcher', 'obeys', ['Claude-User'], { ...ai, notBefore: '[\\d./]* \\(claude-' }),
  ...agents('Perplexity', 'crawler', 'obeys', ['PerplexityBot'], ai),
  ...agents('DuckDuckGo', 'crawler', 'obeys', ['DuckDuckBot']),
  ...agents('Common Crawl', 'crawler', 'obeys', ['CCBot'], ai),
];

const BY_TOKEN = new Map(AGENTS.map((agent) => [agent.token.toLowerCase(), agent]));

export function findAgent(token: string): Agent | undefined {
  return BY_TOKEN.get(token.toLowerCase());
}

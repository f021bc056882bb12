import { UsageError } from '../../base/errors.js';
import { quote } from '../../base/text.js';
import { AGENTS, type Agent, findAgent } from '../../catalogue/agents.js';
import { MAX_BYTES, MAX_LINE_BYTES } from './parse.js';
import { parseToken } from './policy.js';
import { parseUrl, webUrl } from './url.js';

const BLOCK_ALL = 'Disallow: /';

export interface GenerateOptions {
  /** Admit these crawlers and no others. */
  only?: string[];
  blockAi?: boolean;
  rootOnly?: boolean;
  /** For every admitted crawler. */
  disallow?: string[];
  /** More paths to disallow, each for one crawler. */
  own?: { agent: string; disallow: string[] }[];
  sitemap?: string[];
}

/** Every argument is parsed and written out again in ASCII, so none can add a line or a comment. */
export function generate(options: GenerateOptions, known = AGENTS): string {
  const { sitemap = [] } = options;
  const groups = groupsOf(options, known).flatMap(({ agents, rules }) =>
    agents.length > 0 ? [[...agents.map((agent) => `User-agent: ${agent}`), ...rules]] : [],
  );
  const blocks = [...groups, sitemap.map((url) => `Sitemap: ${sitemapOf(url)}`)].filter((lines) => lines.length > 0);

  const long = blocks.flat().find((line) => line.length > MAX_LINE_BYTES);
  if (long) throw new UsageError(`${quote(long, 60)} is longer than the line that Google reads`);
  const text = blocks.map((lines) => `${[...new Set(lines)].join('\n')}\n`).join('\n');
  if (text.length > MAX_BYTES) throw new UsageError('the file would pass the 500 KiB that crawlers read');
  return text;
}

function groupsOf(options: GenerateOptions, known: readonly Agent[]): { agents: string[]; rules: string[] }[] {
  const { only = [], blockAi, rootOnly, disallow = [], own = [] } = options;
  if (rootOnly && disallow.length + own.length > 0) {
    throw new UsageError('--root-only already disallows every other path');
  }
  const admitted = only.map(parseToken);
  const limits = rootOnly ? [BLOCK_ALL, 'Allow: /$'] : disallow.map(disallowLine);
  const rules = limits.length > 0 ? limits : ['Allow: /'];
  const ownRules = ownRulesOf(own, admitted);
  const named = [...admitted, ...ownRules.keys()];
  const unnamed = known.filter(({ token }) => !named.includes(token));
  const ai = blockAi ? unnamed.filter((agent) => agent.ai) : [];
  // The * group does not reach a crawler that ignores it, or one that follows another operator's group first.
  const outsideStar = unnamed.filter(
    ({ robots, operator, fallback = '' }) =>
      (robots === 'own-group' && limits.length + admitted.length > 0) ||
      (named.includes(fallback) && (findAgent(fallback)?.operator ?? operator) !== operator),
  );
  return [
    // A crawler's own group replaces the others, so it repeats their limits.
    ...[...ownRules].map(([agent, lines]) => ({ agents: [agent], rules: [...limits, ...lines] })),
    { agents: admitted.filter((agent) => !ownRules.has(agent)), rules },
    { agents: ai.map(({ token }) => token), rules: [BLOCK_ALL] },
    { agents: ['*', ...outsideStar.map(({ token }) => token)], rules: admitted.length > 0 ? [BLOCK_ALL] : rules },
  ];
}

function ownRulesOf(own: NonNullable<GenerateOptions['own']>, admitted: readonly string[]): Map<string, string[]> {
  const rules = new Map<string, string[]>();
  for (const { agent, disallow } of own) {
    const token = parseToken(agent);
    if (disallow.length === 0) throw new UsageError(`--agent ${token} needs a --disallow after it`);
    if (admitted.length > 0 && !admitted.includes(token) && !admitted.includes(findAgent(token)?.fallback ?? '')) {
      throw new UsageError(`--agent ${token} would admit a crawler that --only keeps out; add --only ${token}`);
    }
    rules.set(token, [...(rules.get(token) ?? []), ...disallow.map(disallowLine)]);
  }
  return rules;
}

function disallowLine(path: string): string {
  return `Disallow: ${patternOf(path)}`;
}

function patternOf(text: string): string {
  if (!text.startsWith('/')) throw new UsageError(`--disallow ${quote(text)}: a path starts with /`);
  // Dropping the fragment, or resolving the dots, would block more than was asked.
  if (/#|[/\\](\.|%2e){1,2}([/\\?]|\s*$)/i.test(text)) {
    throw new UsageError(`--disallow ${quote(text)}: no crawler requests a path with #, /./ or /../ in it`);
  }
  return parseUrl(text).path;
}

function sitemapOf(text: string): string {
  const url = webUrl(text);
  if (!url) throw new UsageError(`--sitemap ${quote(text)}: a sitemap needs a full http(s):// URL`);
  if (url.username || url.password) throw new UsageError('--sitemap holds a login, and robots.txt is public');
  return url.origin + parseUrl(text).path;
}

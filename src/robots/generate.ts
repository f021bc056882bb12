import { UsageError } from '../errors.js';
import { AGENTS } from '../sources/agents.js';
import { quote } from '../text.js';
import { MAX_BYTES, MAX_LINE_BYTES } from './parse.js';
import { parseToken } from './policy.js';
import { parseUrl, webUrl } from './url.js';

export interface GenerateOptions {
  /** Admit these crawlers and no others. */
  only?: string[];
  rootOnly?: boolean;
  disallow?: string[];
  sitemap?: string[];
}

/** Every argument is parsed and written out again in ASCII, so none can add a line or a comment. */
export function generate({ only = [], rootOnly, disallow = [], sitemap = [] }: GenerateOptions): string {
  if (rootOnly && disallow.length > 0) throw new UsageError('--root-only already disallows every other path');
  const named = only.map(parseToken);
  const limits = rootOnly ? ['Disallow: /', 'Allow: /$'] : disallow.map((path) => `Disallow: ${patternOf(path)}`);
  const rules = limits.length > 0 ? limits : ['Allow: /'];
  // These pass over the * group, so a limit meant for everyone has to name them.
  const deaf = AGENTS.filter(({ token, robots }) => robots === 'own-group' && !named.includes(token));
  const everyone = ['*', ...deaf.map(({ token }) => token)];
  const groups =
    named.length > 0
      ? [group(named, rules), group(everyone, ['Disallow: /'])]
      : [group(limits.length > 0 ? everyone : ['*'], rules)];
  const blocks = [...groups, sitemap.map((url) => `Sitemap: ${sitemapOf(url)}`)].filter((lines) => lines.length > 0);

  const long = blocks.flat().find((line) => line.length > MAX_LINE_BYTES);
  if (long) throw new UsageError(`${quote(long, 60)} is longer than the line that Google reads`);
  const text = blocks.map((lines) => `${[...new Set(lines)].join('\n')}\n`).join('\n');
  if (text.length > MAX_BYTES) throw new UsageError('the file would pass the 500 KiB that crawlers read');
  return text;
}

function group(agents: readonly string[], rules: readonly string[]): string[] {
  return [...agents.map((agent) => `User-agent: ${agent}`), ...rules];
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

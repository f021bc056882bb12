import { unescape as percentDecode } from 'node:querystring';
import { compile, type Matcher, type Rule } from './match.js';
import { type Group, type Line, type Robots, tokenOf } from './parse.js';
import { upperEscapes } from './url.js';

/** `google` is RFC 9309 with the leniencies of Google's parser; `rfc` is the standard exactly. */
export type Dialect = 'google' | 'rfc';

/** What a file says to one crawler. */
export interface AgentRules {
  /** The User-agent lines whose groups apply. */
  agents: Line[];
  rules: Rule[];
  match: Matcher;
}

/** Merges the groups of the first of these tokens that the file names. */
export function rulesFor(robots: Robots, tokens: readonly string[], dialect: Dialect): AgentRules {
  const counts = (line: Line): boolean => dialect === 'google' || !line.misspelt;
  const naming = (group: Group, token: string): Line | undefined =>
    group.agents.find((line) => counts(line) && names(line, token.toLowerCase()));
  const token = tokens.find((candidate) => robots.groups.some((group) => naming(group, candidate)));
  const groups = token ? robots.groups.filter((group) => naming(group, token)) : [];
  const agents = groups.flatMap((group) => naming(group, token ?? '') ?? []);
  const rules: Rule[] = [];
  for (const line of groups.flatMap((group) => group.rules)) {
    if (!line.value || !counts(line)) continue;
    const rule = { pattern: upperEscapes(line.value), allow: line.field === 'allow', line: line.number };
    rules.push(rule);
    if (dialect === 'rfc') rule.pattern = rfcForm(rule.pattern, /%[2-7][\dA-F]|\$(?!$)/g);
    else if (rule.allow && /\/index\.htm[^/]*$/.test(rule.pattern)) {
      rules.push({ ...rule, pattern: `${rule.pattern.slice(0, rule.pattern.lastIndexOf('/'))}/$` });
    }
  }
  const match = compile(rules);
  if (dialect === 'google') return { agents, rules, match };
  return { agents, rules, match: (path) => (path === '/robots.txt' ? undefined : match(rfcForm(path, IN_PATH))) };
}

const IN_PATH = /%[2-7][\dA-F]|[$*]/g;

/** The RFC compares unreserved characters decoded, and a literal `*` or `$` encoded. */
function rfcForm(text: string, special: RegExp): string {
  if (!/[%$*]/.test(text)) return text;
  return text.replace(special, (found) => {
    if (found.length === 1) return found === '*' ? '%2A' : '%24';
    const char = percentDecode(found);
    return /[\w.~-]/.test(char) ? char : found;
  });
}

/** A name with a digit, such as MJ12bot, is matched whole, as its crawler does. Google's parser reads only MJ. */
function names(line: Line, token: string): boolean {
  return tokenOf(line).toLowerCase() === token || line.value.split(/[\s/]/, 1)[0]?.toLowerCase() === token;
}

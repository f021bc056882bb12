import { merge, type Range, subtract } from '../ip/ranges.js';
import { LINE_END } from '../text.js';
import { findEntries } from './entries.js';
import { type Passage, readSheet } from './sheet.js';

const LONGEST_LINE = 1024 * 1024;

export interface Entry {
  line: number;
  text: string;
  /** What it lets in, after any rule that overrides it. */
  ranges: readonly Range[];
}

export interface Fault {
  line: number;
  text: string;
  fault: string;
}

export interface Allowlist {
  entries: Entry[];
  faults: Fault[];
}

interface Rule extends Passage {
  /** nginx's `deny` overrides the rules after it, and ipset's `nomatch` those on either side. */
  denies?: 'later' | 'all' | undefined;
}

/** Reads an allowlist in any of the forms in which people keep one. */
export function parseAllowlist(content: string): Allowlist {
  if (content.includes('\0')) throw new Error('it is not UTF-8 text; save it as CSV or plain text in UTF-8');
  // Full-width digits and no-break spaces come along when a list is pasted from a document.
  const text = content
    .normalize('NFKC')
    .replace(LINE_END, '\n')
    .replace(/\p{Cf}/gu, '');
  const lines = text.split('\n').map((line, index) => {
    if (line.length > LONGEST_LINE) throw new Error(`line ${index + 1} is over 1 MiB; give one entry a line`);
    return { line: index + 1, text: withoutComment(line) };
  });
  const rules: Rule[] = nginxRules(lines) ?? readSheet(text) ?? lines.flatMap(plainRule);

  const list: Allowlist = { entries: [], faults: [] };
  const rangesIn = ({ text }: Rule): Range[] => findEntries(text).flatMap(({ range }) => range ?? []);
  let denied = merge(rules.filter(({ denies }) => denies === 'all').flatMap(rangesIn));
  for (const rule of rules) {
    const { line, denies } = rule;
    if (denies === 'later') denied = merge([...denied, ...rangesIn(rule)]);
    for (const { text, range, fault } of findEntries(rule.text)) {
      if (fault) list.faults.push({ line, text, fault });
      if (range && !denies) list.entries.push({ line, text, ranges: subtract(merge([range]), denied) });
    }
  }
  return list;
}

/** A semicolon starts a comment at the start of a line, or between spaces and before words. */
function withoutComment(line: string): string {
  return line.replace(/\bcomment "[^"]*"/g, '').replace(/(?:#|(?<!\S)\/\/|^\s*[;!]|\s;\s*\p{L}).*/u, '');
}

/** In an nginx configuration, only `allow` and `deny` speak of who may come in. */
function nginxRules(lines: readonly Passage[]): Rule[] | undefined {
  const rules = lines.flatMap(({ line, text }) =>
    [...text.matchAll(/(?:^|[;{}])\s*(allow|deny)\s+([^\s;]+)\s*(?=;|$)/g)].flatMap(([, verb, target = '']): Rule[] => {
      // "deny all" closes one location, and the next starts afresh.
      if (target === 'all') return verb === 'allow' ? [{ line, text: '0.0.0.0/0 ::/0' }] : [];
      return [{ line, text: target, denies: verb === 'deny' ? 'later' : undefined }];
    }),
  );
  return rules.length > 0 && lines.some(({ text }) => /\b(?:allow|deny)\s+\S+\s*;/.test(text)) ? rules : undefined;
}

function plainRule({ line, text }: Passage): Rule[] {
  if (/^create \S+ \w+:/.test(text)) return [];
  const [, added] = /^add \S+ (?!.*\{)(.*)/.exec(text) ?? [];
  return [{ line, text: added ?? text, denies: text.includes(' nomatch') ? 'all' : undefined }];
}

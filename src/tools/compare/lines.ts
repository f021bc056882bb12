import { type Candidate, findCandidates, hasNoWords } from './entries.js';

/** Stands for an address in a line's shape. No text file holds it. */
export const ADDRESS = '\0';

/** A line that is neither blank nor a comment. */
export interface Line {
  line: number;
  text: string;
  /** The text with `ADDRESS` in place of each candidate. */
  shape: string;
  candidates: Candidate[];
}

/** A comment that may span lines. One that is never closed is matched too, so that the search stays linear. */
const LONG_COMMENT = /<!--.*?(?:(-->)|$)|(?<!\S)\/\*[\s*].*?(?:(\*\/)|$)/gs;
/** A comment field, a string or a label such as `Rule #1` or `#INC-1,` (which are kept), or a comment to the end of the line. */
const COMMENT =
  /"?\b(?:comment|description|note)"?[ :=]{1,3}"[^"]*"|("[^"]*"|^\p{L}[\p{L} ]{0,40}#\d+(?![\w.])|^#[\w-]+[,;](?=\S))|(?:#(?<!\s\/\S{0,80})|(?<!\S)\/\/|^\s*;).*/giu;
/** As in hosts.allow: `[2001:db8::]/32`. */
const BRACKETED_IPV6 = /\[([\da-f]*:[\da-f:]*)\](?=[/:]\d)/gi;
const APACHE_LIST = /^\s*Require\s+(?:not\s+)?ip\s/i;

export function linesOf(content: string): Line[] {
  const uncommented = content.replace(LONG_COMMENT, (all, a, b) => (a || b ? all.replace(/[^\n]+/g, ' ') : all));
  return uncommented.split('\n').flatMap((raw, index) => {
    const text = cleaned(raw);
    if (text === '') return [];
    const candidates = findCandidates(text, hasNoWords(text)).filter((candidate) => !isInName(candidate, text));
    let [shape, end] = ['', 0];
    for (const candidate of candidates) {
      shape += text.slice(end, candidate.index) + ADDRESS;
      end = candidate.index + candidate.text.length;
    }
    return { line: index + 1, text, shape: shape + text.slice(end), candidates };
  });
}

/** Without its comment, and with each address written in full. */
function cleaned(raw: string): string {
  const text = raw
    .replace(COMMENT, '$1')
    .replace(BRACKETED_IPV6, '$1')
    .replace(/%2F(?=\d)/g, '/')
    .trimEnd();
  // Apache reads `66.249` as `66.249.*.*`.
  if (APACHE_LIST.test(text)) {
    return text.replace(/(?<=\s)(\d+(?:\.\d+){0,2})\.?(?!\S)/g, (_, start) => `${start}.*.*.*`.split('.', 4).join('.'));
  }
  // Where a semicolon ends no statement, it may start a comment.
  return /[;{}]$/.test(text) ? text : text.replace(/\s;\s*\p{L}.*/u, '');
}

/** As in `net-192.0.2.0-24`, `192.0.2.0_24` and `192.0.2.1-old`. */
function isInName({ text, index }: Candidate, line: string): boolean {
  const [before, after] = [
    line.slice(Math.max(0, index - 2), index),
    line.slice(index + text.length, index + text.length + 2),
  ];
  return /[a-z]-$/i.test(before) || /_|^[a-z]{2}\w*\./i.test(text) || /^[-_][a-z]/i.test(after);
}

import { UsageError } from '../../../base/errors.js';
import { APACHE_DIRECTIVES, STRFTIME, STRFTIME_SHORTHANDS } from './variables.js';

/** A format string as its fixed text and its variables, by nginx's names. */
export type Part = { text: string } | { variable: string };

const NGINX_VARIABLE = /\$(\w+|\{\w+\})/;
const APACHE_DIRECTIVE = /(%[!\d,<>]*(?:\{[^}]*\})?[<>]?(?:\^[a-zA-Z]{2}|[a-zA-Z%]))/;
/** A word of a server's configuration: a comment, text in either kind of quotes, bare text, or nginx's ";". */
const WORD = /#.*|'(?:[^'\\]|\\[\s\S])*'|"(?:[^"\\]|\\[\s\S])*"|[^\s;]+|;/g;

/** Reads nginx's `log_format` or Apache's `LogFormat`: the string alone, or the whole directive. */
export function parseFormat(input: string): Part[] {
  const format = stringOf(input.trim()).replace(/\\(["'\\t])/g, (_, char) => (char === 't' ? '\t' : char));
  return NGINX_VARIABLE.test(format) ? nginxParts(format) : split(format, APACHE_DIRECTIVE, apacheParts);
}

export function nginxParts(format: string): Part[] {
  return split(format, NGINX_VARIABLE, (name) => [{ variable: name.replace(/[{}]/g, '').toLowerCase() }]);
}

/** The format within a directive, or within the quoted pieces that were copied from one. */
function stringOf(input: string): string {
  // Apache continues a line after a backslash.
  const text = input.replace(/\\\r?\n/g, '');
  const words = (text.match(WORD) ?? []).filter((word) => !/^#|^escape=\w+$/.test(word));
  const directive = words[0]?.toLowerCase();
  if (directive === 'log_format') return joined(words.slice(2, [...words, ';'].indexOf(';')));
  if (directive === 'logformat') return joined(words.slice(1, 2));
  if (directive === 'customlog' || directive === 'globallog') {
    if (words[2]?.includes('%')) return joined(words.slice(2, 3));
    throw new UsageError(`--log-format: this ${words[0]} only names a format; give the LogFormat of that name`);
  }
  // A format can itself be fields in quotes, but these hold no quote, and seldom a space.
  const pieces = /^(?:;|\w+)$/.test(words.at(-1) ?? '') ? words.slice(0, -1) : words;
  const isWhole = pieces.length === 1 && /[$%].*[$%]/s.test(pieces.join(''));
  const isCopied = isWhole || pieces.some((piece) => /^'.*[ :"]|^".*\\"/s.test(piece));
  return isCopied && pieces.every(isQuoted) ? joined(pieces) : text;
}

function isQuoted(word: string): boolean {
  return /^(["']).*\1$/s.test(word);
}

function joined(words: readonly string[]): string {
  return words.map((word) => (isQuoted(word) ? word.slice(1, -1) : word)).join('');
}

/** `separator` has one group, which `partsOf` is given. */
function split(format: string, separator: RegExp, partsOf: (found: string) => Part[]): Part[] {
  return format.split(separator).flatMap((piece, index) => {
    if (index % 2 === 1) return partsOf(piece);
    return piece === '' ? [] : [{ text: piece }];
  });
}

function apacheParts(directive: string): Part[] {
  if (directive === '%%') return [{ text: '%' }];
  const [, argument = '', letter = ''] = /(?:\{(?:begin:?|end:?)?(.*)\})?[<>]?(\^?\w+)$/.exec(
    directive.replace(/^%[!\d,]*/, ''),
  ) as RegExpExecArray;
  const variable = APACHE_DIRECTIVES[directive] ?? APACHE_DIRECTIVES[`%${argument && `{${argument}}`}${letter}`];
  if (variable) return [{ variable }];
  if (letter === 'i') return [{ variable: `http_${argument.toLowerCase().replaceAll('-', '_')}` }];
  if (letter !== 't') return [{ variable: 'Co'.includes(letter) ? 'sent_http_' : 'unused' }];
  if (argument === '') return [{ text: '[' }, { variable: 'time_local' }, { text: ']' }];
  const expanded = argument.replace(/%./g, (code) => STRFTIME_SHORTHANDS[code] ?? code);
  return split(expanded, /%(.)/, (code) => [{ variable: STRFTIME[code] ?? 'unused' }]);
}

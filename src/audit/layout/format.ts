import { APACHE_DIRECTIVES, STRFTIME } from './variables.js';

/** A format string as its fixed text and its variables, by nginx's names. */
export type Part = { text: string } | { variable: string };

const NGINX_VARIABLE = /\$(\w+|\{\w+\})/;
const APACHE_DIRECTIVE = /(%[!\d,<>]*(?:\{[^}]*\})?[<>]?(?:\^t[io]|[a-zA-Z%]))/;

/** Reads nginx's `log_format` or Apache's `LogFormat`: the string alone, or the whole directive. */
export function parseFormat(input: string): Part[] {
  const format = stringOf(input.trim()).replace(/\\(["'\\t])/g, (_, char) => (char === 't' ? '\t' : char));
  const parts = NGINX_VARIABLE.test(format)
    ? split(format, NGINX_VARIABLE, (name) => [{ variable: name.replace(/[{}]/g, '').toLowerCase() }])
    : split(format, APACHE_DIRECTIVE, apacheParts);
  return parts.filter((part) => !('text' in part) || part.text !== '');
}

/** The format within a directive, or within the quoted pieces that nginx joins. */
function stringOf(input: string): string {
  const pieces = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"/gs;
  const isDirective = /^(?:log_format|LogFormat|CustomLog)\s/i.test(input);
  if (!isDirective && !/^(?:escape=\w+\s+)?(?:'[^']*[ :][^']*'\s*)+;?$/.test(input)) return input;
  return [...input.matchAll(pieces)].map(([, single, double]) => single ?? double).join('');
}

/** `separator` has one group, which `partsOf` is given. */
function split(format: string, separator: RegExp, partsOf: (found: string) => Part[]): Part[] {
  return format.split(separator).flatMap((piece, index) => (index % 2 === 0 ? [{ text: piece }] : partsOf(piece)));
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
  return split(argument, /%(.)/, (code) => [{ variable: STRFTIME[code] ?? 'unused' }]);
}

import { isUtf8 } from 'node:buffer';
import { percentEncoded } from '../disallow.js';
import { percentDecoded, unescaped } from '../layout/layout.js';

// Every text from a log passes through here on its way to a report, and loses its queries and session IDs.

const HIDDEN = '...';
/** A query can hold quotes and spaces, so it runs to the protocol, or else to a quote that surely ends a field. */
const QUERY = /(\?|%(?:25)?3f|\\x3f|\\u003f)(?:.*(?= HTTP\\?\/\d)|.*?(?=(?<!\\)"(?: "|, ?"|\}| \d{3} |$)|$))/gis;
/** W3C logs put the query after the path, with no "?". */
const BARE_QUERY = /(\b[A-Z]{3,7}[ \t](?:[\w.-]+[ \t])?\/[^\s"]*[ \t])(?![\w.-]+\\?\/\d|(?:-|\d{1,3})\s)[^\s"]+/g;

/** Paths as they were requested, each once. The scan has cut off the query and the ";" parameters. */
export function shownPaths(paths: readonly string[]): string[] {
  const cleaned = paths.map((path) =>
    /^[\w/.-]*$/.test(path)
      ? path
      : percentEncoded(unescaped(path))
          // An encoded query, ASP.NET's /(S(id))/, and a parameter that was appended with no "?".
          .replace(/(?:[?;&]|%(?:25)?3[bf]).*/is, '')
          .replace(/\([A-Z]\([^/]*/g, `(${HIDDEN})`)
          .replace(/((?:sess|sid|token|auth|key|pass|pw)[\w-]{0,20}(?:=|%3d))[^/]*/gi, `$1${HIDDEN}`),
  );
  return [...new Set(cleaned)];
}

/** A path for people to read: its percent-encoded UTF-8, such as Korean, is decoded. */
export function readablePath(path: string): string {
  return path.replace(
    /%[cd][\da-f]%[89ab][\da-f]|%e[\da-f](?:%[89ab][\da-f]){2}|%f[0-4](?:%[89ab][\da-f]){3}/gi,
    (codes) => {
      const bytes = Buffer.from(percentDecoded(codes), 'latin1');
      return isUtf8(bytes) ? bytes.toString() : codes;
    },
  );
}

export function shownAgent(header: string): string {
  return /[?\x80-\xff]|sess/i.test(header)
    ? asUtf8(header)
        .replace(/\?[^\s)]+/g, `?${HIDDEN}`)
        .replace(/(sess\w{0,20}=)[^\s);]+/gi, `$1${HIDDEN}`)
    : header;
}

/** A line whose fields are not known. Whatever may be a query, a cookie or a credential is hidden. */
export function shownLine(line: string): string {
  return asUtf8(line)
    .replace(QUERY, `$1${HIDDEN}`)
    .replace(BARE_QUERY, `$1${HIDDEN}`)
    .replace(
      /("[^"]{0,40}(?:sess|sid|token|cookie|auth|query|args|key|pass|secret)[^"]{0,40}": ?\[?\\?")(?:\\.|[^"\\])*/gi,
      `$1${HIDDEN}`,
    )
    .replace(/(=|%3d|\\u003d|\b(?:Bearer|Basic) |\([A-Z]\()(?:\\?")?(?:[^\s"]|"(?![\s,}\]|]|$))+/gi, `$1${HIDDEN}`)
    .replace(/[a-z\d]{16,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi, (word) => (/\d/.test(word) ? HIDDEN : word));
}

/** Log text is one character a byte. A character past one byte came from a JSON escape, and is text already. */
function asUtf8(text: string): string {
  return text.replace(/[\x80-\xff]+/g, (bytes) => Buffer.from(bytes, 'latin1').toString());
}

import { UsageError } from '../../base/errors.js';
import { quote } from '../../base/text.js';

/** A URL or path to check. */
export interface CheckedUrl {
  /** As the user gave it. */
  text: string;
  /** Scheme, host and port; undefined for a bare path. */
  origin: string | undefined;
  /** The path and query, as a crawler would request them. */
  path: string;
}

export function webUrl(text: string, base?: string): URL | undefined {
  const url = URL.parse(text, base);
  return url?.protocol === 'https:' || url?.protocol === 'http:' ? url : undefined;
}

export function upperEscapes(text: string): string {
  return text.includes('%') ? text.replace(/%[\da-f]{2}/gi, (code) => code.toUpperCase()) : text;
}

/** Taken from `href`, because `search` drops a final `?`, which a rule can name. */
export function pathOf({ href }: URL): string {
  const fragment = href.indexOf('#');
  return upperEscapes(href.slice(href.indexOf('/', 'https://'.length), fragment < 0 ? undefined : fragment));
}

/** A URL that the URL parser would not change. Skipping the parser matters: it costs more than the matching. */
const PLAIN = /^(https?:\/\/[a-z\d.-]+\.[a-z]+)?\/[\w/.~?=&,;:@+-]*$/;

export function parseUrl(text: string): CheckedUrl {
  const plain = PLAIN.exec(text);
  if (plain && !text.includes('/.')) return { text, origin: plain[1], path: text.slice(plain[1]?.length) };
  // The URL parser would drop a tab or a line break silently, and join the text around it.
  if (/[\p{Cc}\p{Cf}\u2028\u2029]/u.test(text)) {
    throw new UsageError(`${quote(text)} holds a tab, a line break or an invisible character`);
  }
  const bare = text.startsWith('/');
  const url = webUrl(bare ? `http://host${text}` : text);
  if (!url) throw new UsageError(`${quote(text)} is neither a path that starts with / nor an http(s):// URL`);
  return { text, origin: bare ? undefined : url.origin, path: pathOf(url) };
}

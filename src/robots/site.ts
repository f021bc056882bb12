import { NetworkError } from '../net/explain.js';
import { type Reply, type RequestOptions, request } from '../net/http.js';
import type { Network } from '../net/network.js';
import { pathOf, webUrl } from './address.js';
import { MAX_BYTES } from './parse.js';

const MAX_PAGE_BYTES = 4 * 1024 * 1024;

/** What a site answered. A string says why there was no answer. */
export interface Site {
  /** As the user gave it. */
  url: URL;
  reply: Reply | string;
  /** The paths of the scripts, stylesheets and icons that the home page loads from this site. */
  assets: string[] | string;
}

export async function visit(url: URL, network: Network, timeoutSeconds: number): Promise<Site> {
  const get = (path: string, options: Pick<RequestOptions, 'limit' | 'follow'>): Promise<Reply | string> =>
    request(new URL(path, url), { network, timeoutSeconds, ...options }).catch((error: unknown) => {
      if (error instanceof NetworkError) return error.message;
      throw error;
    });
  const [reply, home] = await Promise.all([
    get('/robots.txt', { limit: MAX_BYTES, follow: (target) => webUrl(target.href) !== undefined }),
    get('/', { limit: MAX_PAGE_BYTES, follow: (target) => target.origin === url.origin }),
  ]);
  if (typeof home === 'string') return { url, reply, assets: home };
  return { url, reply, assets: home.status < 300 ? assetsOf(home.body.toString(), home.url) : `status ${home.status}` };
}

/** What follows a tag's name, where a quoted value may hold a `>`. */
const IN_TAG = String.raw`((?:[^>=]+|=\s*(?:"[^"]*|'[^']*)?){0,200})`;
/** A comment, an element whose content is not markup, or a tag that loads something. Unclosed, each runs to the end. */
const MARKUP = new RegExp(
  String.raw`<!--.*?(?:-->|$)|<(script|style|textarea|template)\b${IN_TAG}.*?(?:</\1|$)|<(link|base)\s${IN_TAG}`,
  'gis',
);
const ATTRIBUTE = /([^\s=]+)(?:\s*=\s*(?:"([^"]*)|'([^']*)|(\S*)))?/g;

export function assetsOf(html: string, page: URL): string[] {
  const links: string[] = [];
  let base: string | undefined;
  let icon = false;
  for (const [, element, inElement, tag, inTag] of html.matchAll(MARKUP)) {
    const name = (element ?? tag)?.toLowerCase();
    const { src, href, rel = '' } = attributesOf(inElement ?? inTag ?? '');
    if (name === 'script' && src) links.push(src);
    if (name === 'base' && href) base ??= webUrl(href, page.href)?.href;
    if (name === 'link' && href && /\b(stylesheet|icon|modulepreload)\b/i.test(rel)) {
      links.push(href);
      icon ||= /(^|\s)icon\b/i.test(rel);
    }
  }
  if (!icon) links.push(`${page.origin}/favicon.ico`);
  const urls = links.flatMap((link) => webUrl(link, base ?? page.href) ?? []);
  return [...new Set(urls.filter((url) => url.origin === page.origin).map(pathOf))];
}

function attributesOf(text: string): Record<string, string | undefined> {
  return Object.fromEntries(
    Array.from(text.matchAll(ATTRIBUTE), ([, name = '', double, single, bare]) => [
      name.toLowerCase(),
      (double ?? single ?? bare)?.replaceAll('&amp;', '&'),
    ]),
  );
}

import { Parser } from 'htmlparser2';
import { pathOf, webUrl } from './url.js';

/** The parser's time for each tag grows with the number of open elements. */
const MAX_DEPTH = 2000;

/** The paths of the scripts, stylesheets and icons that a page loads from its own site, or why they are unknown. */
export function assetsOf(html: string, page: URL): string[] | string {
  const links: string[] = [];
  let base: string | undefined;
  let hasIcon = false;
  // A browser loads nothing from inside a template.
  let openTemplates = 0;
  let depth = 0;
  const parser = new Parser({
    onopentag(name, { src, href, rel = '' }): void {
      if (++depth > MAX_DEPTH) parser.pause();
      if (name === 'template') openTemplates++;
      if (openTemplates > 0) return;
      if (name === 'script' && src) links.push(src);
      if (name === 'base' && href) base ??= webUrl(href, page.href)?.href;
      if (name === 'link' && href && /\b(stylesheet|icon|modulepreload)\b/i.test(rel)) {
        links.push(href);
        hasIcon ||= /(^|\s)icon\b/i.test(rel);
      }
    },
    onclosetag(name): void {
      depth--;
      if (name === 'template') openTemplates--;
    },
  });
  parser.end(html);
  if (depth > MAX_DEPTH) return `its elements are nested more than ${MAX_DEPTH} deep`;
  if (!hasIcon) links.push(`${page.origin}/favicon.ico`);
  const urls = links.flatMap((link) => webUrl(link, base ?? page.href) ?? []);
  return [...new Set(urls.filter((url) => url.origin === page.origin).map(pathOf))];
}

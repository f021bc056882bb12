import { MAX_BYTES, parseRobots, type Robots } from './parse.js';
import type { Site } from './site.js';

/** A robots.txt, from a file or a site. */
export interface RobotsFile {
  /** Without rules if the site did not serve a file. */
  robots: Robots;
  /** It goes on past what crawlers read. */
  truncated: boolean;
  html: boolean;
  site: Site | undefined;
}

/** The site's reply, if that is a file. */
export function servedFile({ reply }: Site): Exclude<Site['reply'], string> | undefined {
  return typeof reply !== 'string' && reply.status < 300 ? reply : undefined;
}

export function robotsFileOf(source: Buffer | Site): RobotsFile {
  const site = Buffer.isBuffer(source) ? undefined : source;
  const reply = site && servedFile(site);
  const bytes = Buffer.isBuffer(source) ? source : (reply?.body ?? Buffer.alloc(0));
  const robots = parseRobots(bytes);
  const html =
    /^(text\/html|application\/xhtml)/i.test(String(reply?.headers['content-type'])) ||
    /^\s*<(!doctype|!--|html|head|body|meta|script)/i.test(bytes.toString('utf8', 0, 4096));
  return { robots, html, site, truncated: reply?.truncated ?? bytes.length > MAX_BYTES };
}

import { shown } from '../net/url.js';
import { abbreviateList, oneLine, quote } from '../text.js';
import type { Address } from './address.js';
import { type Stance, type Subject, stanceOf } from './crawler.js';
import { effects } from './effects.js';
import { lint, type Warning } from './lint.js';
import type { Rule } from './match.js';
import { MAX_BYTES, parseRobots } from './parse.js';
import type { Site } from './site.js';

export const ENGINES = ['Googlebot', 'Yeti'];

export interface Report {
  subject: Subject;
  addresses: readonly Address[];
  /** One for each agent, with the rule that decides each address. */
  columns: { stance: Stance; deciders: (Rule | undefined)[] }[];
  warnings: Warning[];
}

/** Whether a URL names a robots.txt, rightly placed or not, rather than a page. */
export function namesRobots(url: URL): boolean {
  return /\/robots?[^/]*\.txt$/i.test(url.pathname);
}

export function check(source: Buffer | Site, agents: readonly string[], addresses: readonly Address[]): Report {
  const subject = subjectOf(source);
  const engines = ENGINES.map((agent) => stanceOf(agent, subject));
  const stances = agents.map((agent) => engines[ENGINES.indexOf(agent)] ?? stanceOf(agent, subject));
  const others = stances.filter((stance) => !engines.includes(stance));
  const { site } = subject;
  const warnings = [
    ...(site ? serving(site) : manySites(addresses)),
    ...effects(engines, others, Array.isArray(site?.assets) ? site.assets : undefined),
    ...(!site || served(site) ? lint(subject) : []),
  ];
  return {
    subject,
    addresses,
    columns: stances.map((stance) => ({ stance, deciders: addresses.map(({ path }) => stance.match(path)) })),
    warnings: warnings.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}

export function allAllowed({ columns }: Report): boolean {
  return columns.every(({ stance, deciders }) => deciders.every((rule) => rule?.allow ?? stance.otherwise));
}

function served({ reply }: Site): Exclude<Site['reply'], string> | undefined {
  return typeof reply !== 'string' && reply.status < 300 ? reply : undefined;
}

function subjectOf(source: Buffer | Site): Subject {
  const site = Buffer.isBuffer(source) ? undefined : source;
  const reply = site && served(site);
  const bytes = Buffer.isBuffer(source) ? source : (reply?.body ?? Buffer.alloc(0));
  const robots = parseRobots(bytes);
  const html =
    /^(text\/html|application\/xhtml)/i.test(String(reply?.headers['content-type'])) ||
    /^\s*<(!doctype|!--|html|head|body|meta|script)/i.test(bytes.toString('utf8', 0, 4096));
  return { robots, html, site, truncated: reply?.truncated ?? bytes.length > MAX_BYTES };
}

function* serving(site: Site): Generator<Warning> {
  const { url, reply, assets } = site;
  if (namesRobots(url) && url.pathname !== '/robots.txt') {
    const message = `no crawler reads ${oneLine(shown(url))}; these results are those of /robots.txt at the root`;
    yield { code: 'not-at-root', line: null, message };
  }
  if (typeof reply === 'string') return;
  if (reply.status === 401 || reply.status === 403) {
    const message = `status ${reply.status} does not keep crawlers out: if they get it too, they see no restriction`;
    yield { code: 'refused', line: null, message };
  }
  if (!served(site)) return;
  const type = String(reply.headers['content-type'] ?? '');
  if (!/^text\/plain\s*(;|$)/i.test(type)) {
    const message = `it is served ${type ? `as ${quote(type, 60)}` : 'with no Content-Type'}; it should be text/plain`;
    yield { code: 'content-type', line: null, message };
  }
  if (typeof assets === 'string') {
    const message = `the home page could not be read (${assets}), so its scripts and stylesheets were not checked`;
    yield { code: 'home-page', line: null, message };
  }
}

/** A local file does not say where it will be served. */
function* manySites(addresses: readonly Address[]): Generator<Warning> {
  const changes = addresses.filter(({ origin }, index) => origin !== addresses[index - 1]?.origin);
  const origins = [...new Set(changes.flatMap(({ origin }) => origin ?? []))];
  if (origins.length < 2) return;
  const message = `a file counts for one scheme, host and port, so each of these must serve it: ${abbreviateList(origins)}`;
  yield { code: 'many-sites', line: null, message };
}

import { shown } from '../../base/net/url.js';
import { abbreviateList, oneLine, quote } from '../../base/text.js';
import { effects } from './effects.js';
import { type RobotsFile, robotsFileOf, servedFile } from './file.js';
import { lint, type Warning } from './lint.js';
import type { Rule } from './match.js';
import { type Policy, policyFor } from './policy.js';
import type { Site } from './site.js';
import type { CheckedUrl } from './url.js';

export const ENGINES = ['Googlebot', 'Yeti'];

export interface CheckResult {
  file: RobotsFile;
  urls: readonly CheckedUrl[];
  /** One for each agent, with the rule that decides each URL. */
  columns: { policy: Policy; matches: (Rule | undefined)[] }[];
  warnings: Warning[];
}

/** Whether a URL names a robots.txt, rightly placed or not, rather than a page. */
export function namesRobots(url: URL): boolean {
  return /\/robots?[^/]*\.txt$/i.test(url.pathname);
}

export function check(source: Buffer | Site, agents: readonly string[], urls: readonly CheckedUrl[]): CheckResult {
  const file = robotsFileOf(source);
  const engines = ENGINES.map((agent) => policyFor(agent, file));
  const policies = agents.map((agent) => engines[ENGINES.indexOf(agent)] ?? policyFor(agent, file));
  const others = policies.filter((policy) => !engines.includes(policy));
  const { site } = file;
  const warnings = [
    ...(site ? siteWarnings(site) : manySites(urls)),
    ...effects(engines, others, Array.isArray(site?.assets) ? site.assets : undefined),
    ...(!site || servedFile(site) ? lint(file) : []),
  ];
  return {
    file,
    urls,
    columns: policies.map((policy) => ({ policy, matches: urls.map(({ path }) => policy.match(path)) })),
    warnings: warnings.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  };
}

export function allAllowed({ columns }: CheckResult): boolean {
  return columns.every(({ policy, matches }) => matches.every((rule) => rule?.allow ?? policy.defaultAllow));
}

function* siteWarnings(site: Site): Generator<Warning> {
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
  if (!servedFile(site)) return;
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
function* manySites(urls: readonly CheckedUrl[]): Generator<Warning> {
  const changes = urls.filter(({ origin }, index) => origin !== urls[index - 1]?.origin);
  const origins = [...new Set(changes.flatMap(({ origin }) => origin ?? []))];
  if (origins.length < 2) return;
  const message = `a file counts for one scheme, host and port, so each of these must serve it: ${abbreviateList(origins)}`;
  yield { code: 'many-sites', line: null, message };
}

import { abbreviateList, oneLine } from '../../base/text.js';
import type { Warning } from './lint.js';
import type { Rule } from './match.js';
import { allows, type Policy } from './policy.js';

const ASSET = /\.(m?js|css)\b|favicon|\/(js|css|scripts?|styles?|stylesheets?|assets|static)(\/|$)/i;

/** The shortest path that a rule matches. */
function sample({ pattern }: Rule): string {
  return pattern.replace(/^\*/, '/').replace(/\*|\$$/g, '');
}

/** Limits the paths taken from the site's own files. Without this, an extreme file could take minutes. */
function bounded(paths: readonly string[]): string[] {
  return paths.filter((path) => path.length <= 1000).slice(0, 500);
}

function blocksAll(policy: Policy): boolean {
  if (!policy.defaultAllow) return true;
  const blanket = policy.rules.some((rule) => !rule.allow && /^(\/|\/?\*+\$?)$/.test(rule.pattern));
  return (
    blanket && !bounded(policy.rules.filter((rule) => rule.allow).map(sample)).some((path) => allows(policy, path))
  );
}

function lineFor(policy: Policy, path: string): number | null {
  return policy.match(path)?.line ?? null;
}

/**
 * Warns of effects that the author may not want. `engines` are Googlebot and Yeti. `assets` are what the home page
 * loads; without them, scripts and stylesheets are inferred from the rules' paths.
 */
export function* effects(engines: Policy[], others: Policy[], assets: string[] | undefined): Generator<Warning> {
  const shut = [...engines, ...others].filter(blocksAll);
  for (const policy of shut) {
    yield { code: 'site-blocked', line: lineFor(policy, '/'), message: `the whole site is blocked to ${policy.agent}` };
  }

  const open = engines.filter((policy) => !shut.includes(policy));
  const [admitted] = open.length === 1 ? open : open.filter((policy) => allows(policy, '/'));
  const refused = engines.find((policy) => policy !== admitted && !allows(policy, '/'));
  if (admitted && refused) {
    const message = `${admitted.agent} is admitted and ${refused.agent} is not, so one search engine misses the site`;
    yield { code: 'one-engine', line: lineFor(refused, '/'), message };
  }

  const blocked = new Map<number, { agents: Set<string>; paths: Set<string> }>();
  for (const policy of open) {
    const guessed = (): string[] => policy.rules.flatMap((rule) => (rule.allow ? [] : likelyAssets(sample(rule))));
    for (const path of bounded(assets ?? ['/favicon.ico', ...guessed()])) {
      const rule = policy.match(path);
      if (!rule || rule.allow) continue;
      const entry = blocked.get(rule.line) ?? { agents: new Set(), paths: new Set() };
      blocked.set(rule.line, { agents: entry.agents.add(policy.agent), paths: entry.paths.add(oneLine(path, 80)) });
    }
  }
  for (const [line, { agents, paths }] of blocked) {
    const what = assets ? 'what the home page loads:' : 'scripts, stylesheets or the favicon, such as';
    const message = `${[...agents].join(' and ')} may not fetch ${what} ${abbreviateList([...paths], 3)}`;
    yield { code: 'asset-blocked', line, message };
  }
}

function likelyAssets(path: string): string[] {
  if (!ASSET.test(path)) return [];
  if (/\.\w+(\?|$)|favicon/.test(path)) return [path.replace(/\/\./, '/main.')];
  return [`${path.replace(/\/$/, '')}/main.${/css|style/i.test(path) ? 'css' : 'js'}`];
}

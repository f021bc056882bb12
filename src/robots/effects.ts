import { abbreviateList, oneLine } from '../text.js';
import { allows, type Stance } from './crawler.js';
import type { Warning } from './lint.js';
import type { Rule } from './match.js';

const ASSET = /\.(m?js|css)\b|favicon|\/(js|css|scripts?|styles?|stylesheets?|assets|static)(\/|$)/i;

/** The shortest path that a rule matches. */
function sample({ pattern }: Rule): string {
  return pattern.replace(/^\*/, '/').replace(/\*|\$$/g, '');
}

/** Paths that the site itself supplies are tried within these bounds, or a freak file could take minutes. */
function bounded(paths: readonly string[]): string[] {
  return paths.filter((path) => path.length <= 1000).slice(0, 500);
}

function shutOut(stance: Stance): boolean {
  if (!stance.otherwise) return true;
  const blanket = stance.rules.some((rule) => !rule.allow && /^(\/|\/?\*+\$?)$/.test(rule.pattern));
  return (
    blanket && !bounded(stance.rules.filter((rule) => rule.allow).map(sample)).some((path) => allows(stance, path))
  );
}

function lineFor(stance: Stance, path: string): number | null {
  return stance.match(path)?.line ?? null;
}

/**
 * What the rules do that their author may not want. `engines` are Googlebot and Yeti. Without `assets`, those that
 * the home page loads, the rules' own wording has to tell what is a script or a stylesheet.
 */
export function* effects(engines: Stance[], others: Stance[], assets: string[] | undefined): Generator<Warning> {
  const shut = [...engines, ...others].filter(shutOut);
  for (const stance of shut) {
    yield { code: 'site-blocked', line: lineFor(stance, '/'), message: `the whole site is blocked to ${stance.agent}` };
  }

  const open = engines.filter((stance) => !shut.includes(stance));
  const [admitted] = open.length === 1 ? open : open.filter((stance) => allows(stance, '/'));
  const refused = engines.find((stance) => stance !== admitted && !allows(stance, '/'));
  if (admitted && refused) {
    const message = `${admitted.agent} is admitted and ${refused.agent} is not, so one search engine misses the site`;
    yield { code: 'one-engine', line: lineFor(refused, '/'), message };
  }

  const blocked = new Map<number, { agents: Set<string>; paths: Set<string> }>();
  for (const stance of open) {
    const guessed = (): string[] => stance.rules.flatMap((rule) => (rule.allow ? [] : likelyAssets(sample(rule))));
    for (const path of bounded(assets ?? ['/favicon.ico', ...guessed()])) {
      const rule = stance.match(path);
      if (!rule || rule.allow) continue;
      const entry = blocked.get(rule.line) ?? { agents: new Set(), paths: new Set() };
      blocked.set(rule.line, { agents: entry.agents.add(stance.agent), paths: entry.paths.add(oneLine(path, 80)) });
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

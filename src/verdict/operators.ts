import { AGENTS, type RobotsHabit } from '../catalogue/agents.js';
import { CATALOGUE } from '../catalogue/catalogue.js';
import type { Source } from '../sources/source.js';

const TRUST = ['operator', 'users', 'customers'];

/**
 * The sources that play a part in a verdict: those that are on, and the rest of the catalogue, less the CDNs.
 * An operator's own crawlers come first, to win a tie.
 */
export function crawlerSources(enabled: readonly Source[]): Source[] {
  return [...new Map([...CATALOGUE, ...enabled.map((source) => [source.name, source] as const)]).values()]
    .filter(({ cdn }) => !cdn)
    .sort((a, b) => TRUST.indexOf(a.control) - TRUST.indexOf(b.control));
}

export interface CrawlerClass {
  name: string;
  /** Null for a source from the configuration, of which nothing is known. */
  robots: RobotsHabit | null;
}

const GOOGLE_CLASSES: Record<string, CrawlerClass> = {
  'common-crawlers': { name: 'common crawler', robots: 'obeys' },
  'special-crawlers': { name: 'special-case crawler', robots: 'own-group' },
  'user-triggered-agents': { name: 'user-triggered agent', robots: 'ignores' },
};

export function classOf({ name, operator, control }: Source): CrawlerClass {
  if (control === 'customers') return { name: 'customer-run fetcher', robots: 'ignores' };
  const usual: CrawlerClass =
    control === 'users'
      ? { name: 'user-triggered fetcher', robots: 'ignores' }
      : { name: 'crawler', robots: AGENTS.find((agent) => agent.operator === operator)?.robots ?? null };
  return (operator === 'Google' && GOOGLE_CLASSES[name]) || usual;
}

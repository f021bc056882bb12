import { AGENTS, type RobotsHabit } from '../sources/agents.js';
import { CATALOGUE, type Source } from '../sources/catalogue.js';

/** Whose crawlers are checked: Google's and Naver's, and those of every source that is on. */
export function operatorsOf(enabled: readonly Source[]): string[] {
  return [...new Set(['Google', 'Naver', ...enabled.map(({ operator }) => operator)])];
}

const TRUST = ['operator', 'users', 'customers'];

/** Every source of these operators, on or off. The operator's own come first, so that they win a tie. */
export function sourcesOf(operators: readonly string[], enabled: readonly Source[]): Source[] {
  return [...new Map([...CATALOGUE, ...enabled.map((source) => [source.name, source] as const)]).values()]
    .filter(({ operator }) => operators.includes(operator))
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

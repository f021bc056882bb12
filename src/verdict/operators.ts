import type { RobotsHabit } from '../catalogue/agents.js';
import { isCrawler, type Source } from '../sources/source.js';

const TRUST = ['operator', 'users', 'customers'];

/** An operator's own crawlers come first, to win a tie, and a list that is no crawler's comes last. */
export function inOrderOfTrust(sources: readonly Source[]): Source[] {
  const rank = (source: Source): number => (isCrawler(source) ? TRUST.indexOf(source.control) : TRUST.length);
  return sources.toSorted((a, b) => rank(a) - rank(b));
}

const GOOGLE_CLASSES: Record<string, string> = {
  'common-crawlers': 'common crawler',
  'special-crawlers': 'special-case crawler',
  'user-triggered-agents': 'user-triggered agent',
};

const CLASSES = { operator: 'crawler', users: 'user-triggered fetcher', customers: 'customer-run fetcher' };

/** `robots` is null if it is not known. */
export function classOf(source: Source): { name: string; robots: RobotsHabit | null } {
  if (!isCrawler(source)) return { name: 'address list', robots: null };
  const [first] = source.agents;
  const robots = (typeof first === 'object' && first.robots) || null;
  return { name: GOOGLE_CLASSES[source.name] ?? CLASSES[source.control], robots };
}

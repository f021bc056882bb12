import type { SourceSettings } from '../sources/schema.js';
import { type Source, toSource } from '../sources/source.js';
import { AI_CRAWLERS } from './crawlers/ai.js';
import { IN_USE, NO_METHOD } from './crawlers/entry.js';
import { GOOGLE } from './crawlers/google.js';
import { PREVIEWS } from './crawlers/previews.js';
import { SEARCH } from './crawlers/search.js';
import { SURVEYS } from './crawlers/surveys.js';
import { networksOf } from './networks.js';
import { PUBLISHED } from './published.js';

/** What an entry has unless it says otherwise. A JSON file that needs no `select` is in Google's schema. */
function defaultsOf(name: string, { url, select, dnsMasks }: SourceSettings): SourceSettings {
  return {
    basis: url || dnsMasks ? IN_USE : NO_METHOD,
    networks: networksOf(name),
    ...(String(url).endsWith('.json') && !select && { format: 'google' }),
    ...(name in PUBLISHED && { control: 'customers' }),
  };
}

const ENTRIES = Object.entries({ ...GOOGLE, ...SEARCH, ...AI_CRAWLERS, ...PREVIEWS, ...SURVEYS, ...PUBLISHED });

/** Every built-in source, on or off, as it would be written in a configuration. */
export const BUILT_IN: ReadonlyMap<string, SourceSettings> = new Map(
  ENTRIES.map(([name, entry]) => [name, { ...defaultsOf(name, entry), ...entry }]),
);

export const CATALOGUE: ReadonlyMap<string, Source> = new Map(
  [...BUILT_IN].map(([name, settings]) => [name, toSource(name, settings)]),
);

/** The sources that are on unless the configuration says otherwise. */
export const DEFAULT_SOURCES: ReadonlySet<string> = new Set(
  [...BUILT_IN].filter(([, { enabled }]) => enabled).map(([name]) => name),
);

/** The catalogue as a configuration has changed it and added to it. */
export function catalogueWith(configured: readonly Source[]): Source[] {
  return [...new Map([...CATALOGUE, ...configured.map((source) => [source.name, source] as const)]).values()];
}

export const DEFAULT_LISTS: ReadonlyMap<string, readonly string[]> = new Map([
  ['google_crawlers', ['common-crawlers', 'special-crawlers']],
  ['google_user_fetchers', ['user-triggered-fetchers-google', 'user-triggered-agents']],
  ['google_customer_fetchers', ['user-triggered-fetchers']],
]);

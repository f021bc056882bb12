import { CATALOGUE, DEFAULT_LISTS, DEFAULT_SOURCES, PROXY_SOURCES, SOURCE_DEFAULTS } from '../catalogue/catalogue.js';
import type { Source } from '../sources/source.js';
import { problem } from './problem.js';
import type { Settings, SourceSettings } from './schema.js';

/** The default sources and those of the trusted CDNs, with the configuration's changes and additions. */
export function resolveSources(settings: Settings['sources'], trustedProxies: readonly string[] = []): Source[] {
  const defaults = [...DEFAULT_SOURCES.keys(), ...PROXY_SOURCES.filter((name) => trustedProxies.includes(name))];
  const wanted = new Map<string, SourceSettings | null>(defaults.map((name) => [name, null]));
  for (const [name, changes] of Object.entries(settings)) wanted.set(name, changes);
  const sources = [...wanted].flatMap(([name, changes]) => {
    const { enabled = true, guard, ...rest } = changes ?? {};
    const base = CATALOGUE.get(name) ?? (rest.url && { ...SOURCE_DEFAULTS, name, operator: name, url: rest.url });
    if (!base)
      throw problem(['sources', name], `expected a url, or a built-in name: ${[...CATALOGUE.keys()].join(', ')}`);
    return enabled ? [{ ...base, ...rest, guard: { ...base.guard, ...guard } }] : [];
  });
  if (sources.length === 0) throw problem(['sources'], 'expected at least one source that is enabled');
  return sources;
}

/** The default lists, less any source that is off, with the configuration's own. */
export function resolveLists(settings: Settings['lists'], sources: readonly Source[]): Map<string, string[]> {
  const enabled = new Map(sources.map((source) => [source.name, source]));
  const lists = new Map<string, string[]>();
  for (const [name, members] of DEFAULT_LISTS) {
    const left = members.filter((member) => enabled.has(member));
    if (left.length > 0) lists.set(name, left);
  }
  for (const [name, members] of Object.entries(settings)) {
    members.forEach((member, index) => {
      const key = ['lists', name, index];
      if (CATALOGUE.get(member)?.listable === false) {
        const use = PROXY_SOURCES.includes(member) ? '; it is for trustedProxies' : '';
        throw problem(key, `${member} has addresses that any customer can use, so it cannot be in a list${use}`);
      }
      if (enabled.has(member)) return;
      if (CATALOGUE.has(member)) throw problem(key, `${member} is off; turn it on with "${member}: {}" under sources`);
      throw problem(key, `expected a source that is on: ${[...enabled.keys()].join(', ')}`);
    });
    lists.set(name, [...new Set(members)]);
  }
  return lists;
}

import { oneLine } from '../base/text.js';
import { BUILT_IN, CATALOGUE, DEFAULT_LISTS, DEFAULT_SOURCES } from '../catalogue/catalogue.js';
import { showInvisible } from '../sources/feed-formats.js';
import { describeExcess, findExcess } from '../sources/limits.js';
import { parseOwn } from '../sources/read.js';
import type { SourceSettings } from '../sources/schema.js';
import { checkPath } from '../sources/select.js';
import { hasRanges, type Source, toSource } from '../sources/source.js';
import { problem } from './problem.js';
import type { Settings } from './schema.js';

/**
 * On these built-in sources, `url` replaces the address and nothing else. Under any other name it makes a source of
 * the user's own, so that a name which joins the catalogue changes nobody's configuration.
 */
const URL_REPLACEABLE = [
  ...DEFAULT_SOURCES,
  ...['naverbot', 'daumbot', 'bingbot', 'applebot', 'gptbot', 'oai-searchbot', 'chatgpt-user', 'anthropic'],
  ...['perplexitybot', 'duckduckbot', 'ccbot', 'goog', 'cloudflare'],
];

/** The default sources and those of the trusted CDNs, with the configuration's changes and additions. */
export async function resolveSources(
  settings: Settings['sources'],
  trustedProxies: readonly string[],
): Promise<{ sources: Source[]; rangeless: Source[] }> {
  for (const [name, own] of Object.entries(settings)) await checkReading(name, own ?? {});
  const defaults = [...DEFAULT_SOURCES, ...trustedProxies.filter((name) => BUILT_IN.get(name)?.cdn)];
  const wanted = new Map([...defaults.map((name) => [name, null] as const), ...Object.entries(settings)]);
  const enabled = [...wanted].flatMap(([name, own]) => {
    const source = resolveSource(name, own ?? {});
    return own?.enabled === false ? [] : [source];
  });
  const sources = enabled.filter(hasRanges);
  if (sources.length === 0) throw problem(['sources'], 'expected at least one source that is enabled');
  return { sources, rangeless: enabled.filter((source) => !hasRanges(source)) };
}

/** Checks the keys that say where a source's addresses are. */
async function checkReading(name: string, own: SourceSettings): Promise<void> {
  const refuse = (why: string, ...key: (string | number)[]): Error => problem(['sources', name, ...key], why);
  if (own.select && own.format) throw refuse('expected select or format, not both');
  for (const path of [own.select ?? []].flat()) {
    const fault = await checkPath(path);
    if (fault) throw refuse(`expected a JSONPath such as $.addresses[*]: ${oneLine(fault)}`, 'select');
  }
  if (!own.addresses) return;
  const unused = (['url', 'select', 'format', 'guard'] as const).find((key) => own[key]);
  if (unused) throw refuse(`expected addresses or ${unused}, not both`);
  const refuseEntry = (index: number, why: string): Error =>
    refuse(`"${showInvisible(own.addresses?.[index] ?? '')}" ${why}`, 'addresses', index);
  const ranges = own.addresses.map(parseOwn).map((range, index) => {
    if (typeof range === 'string') throw refuseEntry(index, range);
    return range;
  });
  const excess = findExcess(ranges, toSource(name, own));
  if (excess) throw refuseEntry(excess.index, describeExcess(excess));
}

function resolveSource(name: string, own: SourceSettings): Source {
  const isOwn = own.addresses || (own.url && !URL_REPLACEABLE.includes(name));
  const builtIn = isOwn ? undefined : BUILT_IN.get(name);
  if (!builtIn && !isOwn && !own.agents) {
    throw problem(['sources', name], 'expected url, addresses or agents, or a name that "crawlgate sources" lists');
  }
  // Either key says how the file is read, and so replaces both.
  const reading = (own.select || own.format) && { select: undefined, format: undefined };
  return toSource(name, { ...builtIn, ...reading, ...own, guard: { ...builtIn?.guard, ...own.guard } });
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
      const refuse = (why: string): Error => problem(['lists', name, index], why);
      const source = enabled.get(member) ?? CATALOGUE.get(member);
      if (!source) throw refuse(`expected a source that is on and has addresses: ${[...enabled.keys()].join(', ')}`);
      if (!hasRanges(source)) throw refuse(`${member} publishes no addresses, so it cannot be in a list`);
      if (!source.listable)
        throw refuse(`${member} has addresses that any customer can use, so it cannot be in a list`);
      if (!enabled.has(member)) throw refuse(`${member} is off; turn it on with "${member}: {}" under sources`);
    });
    lists.set(name, [...new Set(members)]);
  }
  return lists;
}

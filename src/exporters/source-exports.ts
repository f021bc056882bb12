import { join } from 'node:path';
import type * as z from 'zod';
import { coverageOf } from '../base/ip/prefix.js';
import { merge, type RangeSet } from '../base/ip/ranges.js';
import { parseJsonAs } from '../base/json.js';
import { readIfPresent } from '../base/system/files.js';
import { jsonText } from '../base/text.js';
import type { Time } from '../base/time.js';
import { type Feed, parseFeed } from '../sources/feed.js';
import type { AllowList } from './exporter.js';
import type { Target } from './target.js';
import { rangesSchema, statusSchema } from './targets/json.js';

/** An export that keeps its sources apart, so that their snapshots can be had back from it. */
export interface SourceExport {
  sources: Map<string, { feed: Feed; origin: string; lastSuccess?: Time | undefined; pinned?: boolean | undefined }>;
  /** What each list was made of, if it says. */
  lists?: Record<string, string[]>;
  holds(list: AllowList): RangeSet | undefined;
}

/** Reads these sources back from ranges.json or a mirror. Undefined for any other target; throws if a file is invalid. */
export function readExport({ exporter, dir }: Target, sources: readonly string[]): SourceExport | undefined {
  if (exporter.type === 'mirror') return readMirror(dir, sources);
  return exporter.type === 'json' ? readRanges(dir) : undefined;
}

/** What of a json exporter's status.json can be read. */
export function readStatus(dir: string): Partial<z.output<typeof statusSchema>> | undefined {
  return parseJsonAs(statusSchema.partial(), String(readIfPresent(join(dir, 'status.json'))));
}

function readMirror(dir: string, names: readonly string[]): SourceExport {
  const sources: SourceExport['sources'] = new Map();
  for (const name of names) {
    const origin = join(dir, `${name}.json`);
    const bytes = readIfPresent(origin);
    if (bytes) sources.set(name, { feed: parseFeed(bytes), origin });
  }
  const holds = (list: AllowList): RangeSet | undefined =>
    list.sources.every((name) => sources.has(name))
      ? merge(list.sources.flatMap((name) => sources.get(name)?.feed.addresses ?? []))
      : undefined;
  return { sources, holds };
}

function readRanges(dir: string): SourceExport | undefined {
  const origin = join(dir, 'ranges.json');
  const ranges = parseJsonAs(rangesSchema, String(readIfPresent(origin)));
  if (!ranges) return undefined;
  const status = readStatus(dir);
  const sources = Object.entries(ranges.sources).map(([name, { digest, ipv4, ipv6 }]) => {
    const seen = status?.sources?.[name]?.digest === digest ? status.sources[name] : undefined;
    const prefixes = [...ipv4.map((ipv4Prefix) => ({ ipv4Prefix })), ...ipv6.map((ipv6Prefix) => ({ ipv6Prefix }))];
    const feed = parseFeed(Buffer.from(jsonText({ creationTime: seen?.creationTime ?? undefined, prefixes })));
    return [name, { feed, origin, lastSuccess: seen?.lastSuccess ?? undefined, pinned: seen?.pinned }] as const;
  });
  const lists = new Map(Object.entries(ranges.lists));
  return {
    sources: new Map(sources),
    lists: Object.fromEntries([...lists].map(([name, list]) => [name, list.sources])),
    holds: ({ name }) => coverageOf([...(lists.get(name)?.ipv4 ?? []), ...(lists.get(name)?.ipv6 ?? [])]),
  };
}

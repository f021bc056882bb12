import { join } from 'node:path';
import * as z from 'zod';
import { hashSchema as digest, digestOfLines } from '../../base/digest.js';
import { coverageOf, prefixOf } from '../../base/ip/prefix.js';
import { parseJsonAs } from '../../base/json.js';
import { readIfPresent } from '../../base/system/files.js';
import { jsonText } from '../../base/text.js';
import { toFeed } from '../../sources/feed.js';
import { hubDecisionsSchema } from '../../sources/manifest.js';
import type { AllowList, Files, RenderContext } from '../exporter.js';
import { allPrefixes } from '../sets.js';
import type { SourceExport } from '../source-exports.js';
import type { TargetExporter } from '../target.js';

const time = z.iso.datetime().nullable();
const cidrs = { ipv4: z.array(z.cidrv4()), ipv6: z.array(z.cidrv6()) };

/** Later versions may add keys without raising `schemaVersion`. */
export const rangesSchema = z.object({
  schemaVersion: z.literal(1),
  digest: digest.describe('SHA-256 of one line "LIST CIDR" for each prefix of each list, lists in name order'),
  lists: z.record(z.string(), z.object({ sources: z.array(z.string()), ...cidrs })).describe('Merged prefixes'),
  sources: z.record(z.string(), z.object({ digest, ...cidrs })).describe('Prefixes as published'),
});

export const statusSchema = z.object({
  schemaVersion: z.literal(1),
  ok: z.boolean().describe('Whether the exported files are fit to apply'),
  validUntil: time.describe('When they stop being current; null until every source has been read'),
  manifestIssued: time.describe('When the newest manifest read from a signed mirror was issued'),
  hubDecisions: hubDecisionsSchema
    .optional()
    .describe('By source, the last approval or rollback taken from a signed hub'),
  time: time.describe('When the last pass ran'),
  sources: z.record(
    z.string(),
    z.object({
      status: z.enum(['new', 'changed', 'unchanged', 'held', 'failed', 'missing']),
      lastAttempt: time,
      lastSuccess: time,
      creationTime: time,
      digest: digest.nullable(),
      pinned: z.boolean().optional().describe('Whether every change is held until the next approval'),
    }),
  ),
  exporters: z.record(
    z.string(),
    z.object({ type: z.string(), status: z.enum(['ok', 'waiting', 'failed']), reason: z.string().nullable() }),
  ),
});

function ranges(lists: readonly AllowList[], { sources }: RenderContext): z.input<typeof rangesSchema> {
  const sorted = lists.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  return {
    schemaVersion: 1,
    digest: digestOfLines(sorted.flatMap((list) => allPrefixes(list).map((cidr) => `${list.name} ${cidr}`))),
    lists: Object.fromEntries(
      lists.map(({ name, sources, ipv4, ipv6 }) => [name, { sources: [...sources], ipv4: [...ipv4], ipv6: [...ipv6] }]),
    ),
    sources: Object.fromEntries(
      sources.flatMap(({ name, snapshot }) =>
        snapshot ? [[name, { digest: snapshot.digest, ipv4: [...snapshot.ipv4], ipv6: [...snapshot.ipv6] }]] : [],
      ),
    ),
  };
}

function status({ time, sources, hubDecisions, fitness }: RenderContext): z.input<typeof statusSchema> {
  const rows = sources.map(({ name, status, lastAttempt, lastSuccess, creationTime, snapshot, pinned }) => [
    name,
    { status, lastAttempt, lastSuccess, creationTime, digest: snapshot?.digest ?? null, pinned },
  ]);
  return { schemaVersion: 1, ...fitness, hubDecisions, time, sources: Object.fromEntries(rows) };
}

function readRanges(dir: string): SourceExport | undefined {
  const origin = join(dir, 'ranges.json');
  const ranges = parseJsonAs(rangesSchema, String(readIfPresent(origin)));
  const status = parseJsonAs(statusSchema.partial(), String(readIfPresent(join(dir, 'status.json'))));
  const { manifestIssued, hubDecisions } = status ?? {};
  const hub = manifestIssued ? { manifestRead: manifestIssued, hubDecisions } : undefined;
  if (!ranges) return hub && { sources: new Map(), hub };
  const sources = Object.entries(ranges.sources).map(([name, { digest, ipv4, ipv6 }]) => {
    const seen = status?.sources?.[name]?.digest === digest ? status.sources[name] : undefined;
    const feed = toFeed([{ entries: [...ipv4, ...ipv6].map(prefixOf), created: seen?.creationTime ?? undefined }]);
    return [name, { feed, origin, lastSuccess: seen?.lastSuccess ?? undefined, pinned: seen?.pinned }] as const;
  });
  const lists = new Map(Object.entries(ranges.lists));
  return {
    sources: new Map(sources),
    lists: Object.fromEntries([...lists].map(([name, list]) => [name, list.sources])),
    hub,
    holds: ({ name }) => coverageOf([...(lists.get(name)?.ipv4 ?? []), ...(lists.get(name)?.ipv6 ?? [])]),
  };
}

export const json: TargetExporter = {
  type: 'json',
  everyList: true,
  partial: true,
  volatile: ['status.json'],
  reportsOnOthers: true,
  readSources: readRanges,
  render: (lists, _options, context): Files => ({
    ...(context.pending.length === 0 && { 'ranges.json': jsonText(ranges(lists, context)) }),
    'status.json': jsonText(status(context)),
  }),
};

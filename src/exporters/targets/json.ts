import * as z from 'zod';
import { hashSchema as digest, digestOfLines } from '../../base/digest.js';
import { jsonText } from '../../base/text.js';
import { type AllowList, defineExporter, type Files, type RenderContext } from '../exporter.js';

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
    digest: digestOfLines(
      sorted.flatMap(({ name, ipv4, ipv6 }) => [...ipv4, ...ipv6].map((cidr) => `${name} ${cidr}`)),
    ),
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

function status({
  time,
  sources,
  fitness: { ok, validUntil, manifestIssued, exporters },
}: RenderContext): z.input<typeof statusSchema> {
  const rows = sources.map(({ name, status, lastAttempt, lastSuccess, creationTime, snapshot, pinned }) => [
    name,
    { status, lastAttempt, lastSuccess, creationTime, digest: snapshot?.digest ?? null, pinned },
  ]);
  return { schemaVersion: 1, ok, validUntil, manifestIssued, time, sources: Object.fromEntries(rows), exporters };
}

export const json = defineExporter({
  type: 'json',
  everyList: true,
  partial: true,
  volatile: ['status.json'],
  render: (lists, _options, context): Files => ({
    ...(context.pending.length === 0 && { 'ranges.json': jsonText(ranges(lists, context)) }),
    'status.json': jsonText(status(context)),
  }),
});

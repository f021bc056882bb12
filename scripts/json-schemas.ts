import * as z from 'zod';
import { CHANNELS } from '../src/alerts/registry.js';
import { pathField } from '../src/base/system/path-field.js';
import { changesField } from '../src/config/channels.js';
import { settingsSchema } from '../src/config/schema.js';
import { targetSchema } from '../src/config/targets.js';
import { EXPORTERS } from '../src/exporters/registry.js';
import { rangesSchema, statusSchema } from '../src/exporters/targets/json.js';

/** The published schemas, by file name. */
export async function jsonSchemas(): Promise<Record<string, object>> {
  const path = pathField('.');
  const exporters = [...EXPORTERS.values()].map((exporter) => targetSchema(exporter, path));
  const channels = [...CHANNELS.values()].map((channel) =>
    (channel.options(path) as z.ZodObject).safeExtend(channel.send ? { changes: changesField } : {}),
  );
  const settings = settingsSchema(path) as z.ZodObject;
  const { shape } = settings.extend({
    proxy: z.union([z.string(), settings.shape.proxy]),
    exporters: z.array(z.union([...exporters, z.looseObject({ module: path })])),
    alerts: z.array(z.union(channels)),
  });
  // A key with nothing after it counts as absent.
  const config = z.strictObject(
    Object.fromEntries(Object.entries(shape).map(([key, value]) => [key, value.nullish()])),
  );
  return {
    'config.schema.json': z.toJSONSchema(config.meta({ title: "crawlgate's configuration" }), { io: 'input' }),
    'status.schema.json': z.toJSONSchema(statusSchema.meta({ title: "crawlgate's status.json" }), { io: 'input' }),
    'ranges.schema.json': z.toJSONSchema(rangesSchema.meta({ title: "crawlgate's ranges.json" }), { io: 'input' }),
  };
}

import * as z from 'zod';
import type { Network } from '../base/net/network.js';
import { parseProxy } from '../base/net/proxy.js';
import type { LogFormat } from '../base/system/log.js';
import type { PathField } from '../base/system/path-field.js';
import { type SourceSettings, sourceSchema } from '../sources/schema.js';
import { listName, sourceName } from './fields.js';

/** The file's keys. Each exporter and alert channel brings the schema of its own entry. */
export interface Settings extends Network {
  stateDir?: string;
  from?: string;
  fromKeyFile?: string | string[];
  schedule?: string;
  validForHours: number;
  log: LogFormat;
  download: { timeoutSeconds: number; retries: number };
  metrics?: { dir?: string };
  sources: Record<string, SourceSettings | null>;
  lists: Record<string, string[]>;
  trustedProxies: string[];
  exporters?: Record<string, unknown>[];
  alerts: Record<string, unknown>[];
}

export function settingsSchema(path: PathField): z.ZodType<Settings> {
  const proxyUrl = z.string().refine(parseProxy, 'expected a proxy URL such as http://proxy.example:3128');
  const proxy = z.strictObject({
    url: proxyUrl,
    username: z.string(),
    passwordFile: path,
    noProxy: z.array(z.string()),
  });
  const entries = z.array(z.record(z.string(), z.unknown()));
  return z.strictObject({
    stateDir: path.optional(),
    from: z.string().min(1).optional(),
    fromKeyFile: z.union([path, z.array(path).min(1)], 'expected a path, or a list of them').optional(),
    schedule: z.string().optional(),
    validForHours: z
      .number()
      .positive()
      .max(24 * 3660)
      .default(48),
    log: z.enum(['text', 'json']).default('text'),
    proxy: z.preprocess((value) => (typeof value === 'string' ? { url: value } : value), proxy.partial()).optional(),
    caFile: path.optional(),
    download: z
      .strictObject({
        timeoutSeconds: z.number().positive().max(600).default(20),
        retries: z.int().min(0).max(5).default(2),
      })
      .prefault({}),
    metrics: z.strictObject({ dir: path.optional() }).optional(),
    sources: z.record(sourceName, sourceSchema.nullable()).default({}),
    lists: z.record(listName, z.array(z.string()).min(1)).default({}),
    trustedProxies: z.array(z.string()).default([]),
    exporters: entries.optional(),
    alerts: entries.default([]),
  });
}

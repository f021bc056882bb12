import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { codeOf, messageOf } from '../base/errors.js';
import { inTime } from '../base/system/deadline.js';
import { readFile } from '../base/system/files.js';
import { oneLine, quote } from '../base/text.js';
import type { LiveReading } from '../kernel/sets.js';
import * as api from './api.js';
import type { Exporter, Files, LiveTarget } from './exporter.js';
import { EXPORTERS } from './registry.js';

const LOAD_SECONDS = 10;
const LIVE_SECONDS = 20;
const SHARED_KEYS = ['type', 'module', 'dir', 'lists', 'apply', 'reload'];

const method = z.custom((value) => typeof value === 'function', 'expected a function');

const exporterSchema = z.strictObject(
  {
    type: z
      .string()
      .regex(/^[a-z][a-z0-9_-]{0,63}$/, 'expected lower-case letters, digits, - and _')
      .refine((type) => !EXPORTERS.has(type), 'expected a name that no built-in exporter has'),
    options: z
      .instanceof(z.ZodObject, { error: 'expected z.object({ ... })' })
      .refine(
        ({ shape }) => !SHARED_KEYS.some((key) => key in shape),
        `expected no key named ${SHARED_KEYS.join(', ')}`,
      )
      .refine(({ def }) => !def.checks?.length, 'expected refinements on single keys; check the rest in render')
      .optional(),
    everyList: z.boolean().optional(),
    partial: z.boolean().optional(),
    maxListName: z.int().min(1).optional(),
    volatile: z.array(z.string()).optional(),
    render: method,
    live: z.object({ read: method, apply: method }).optional(),
  } satisfies Record<keyof Exporter, z.ZodType>,
  { error: ({ code }) => (code === 'invalid_type' ? 'expected an object with type and render' : undefined) },
);

/** Loads a module whose default export is an exporter, or a function from the API to one. */
export async function loadPlugin(file: string): Promise<Exporter> {
  // Node's own message for a missing or unreadable module names our bundle, and not the cause.
  readFile(file);
  const found = await inTime(evaluate(file), LOAD_SECONDS, 'it').catch((error: unknown) => {
    throw new Error(`${file} failed to load: ${oneLine(messageOf(error), 300)}${hint(error)}`);
  });
  const { error } = exporterSchema.safeParse(found);
  if (error) {
    const faults = error.issues.map(({ path, message }) =>
      [...path, message.replace(/^Invalid input: /, '')].join(': '),
    );
    throw new Error(`the default export of ${file} is not an exporter: ${oneLine(faults.join('; '), 400)}`);
  }
  const exporter = found as Exporter;
  return {
    ...exporter,
    live: exporter.live && guardLive(exporter.live),
    render(lists, options, { verdicts, ...context }): Files {
      // Copies, or a plug-in that sorts or trims its input would change what the firewall gets.
      const files = exporter.render(structuredClone(lists), options, { ...structuredClone(context), verdicts });
      return checkFiles(files, context.pending.length > 0);
    },
  };
}

const readingSchema = z.object({ sets: z.map(z.string(), z.array(z.string())), alsoLost: z.string().optional() });

function guardLive(live: LiveTarget<unknown>): LiveTarget<unknown> {
  return {
    async read(sets, options): Promise<LiveReading> {
      const reading = await inTime(live.read(structuredClone(sets), options), LIVE_SECONDS, "The plug-in's live.read");
      if (readingSchema.safeParse(reading).success) return reading;
      throw new Error("The plug-in's live.read gave no sets; expected { sets }, a Map from each name to its entries");
    },
    apply: (changes, options) =>
      inTime(live.apply(structuredClone(changes), options), LIVE_SECONDS, "The plug-in's live.apply"),
  };
}

async function evaluate(file: string): Promise<unknown> {
  const { default: exported } = await import(pathToFileURL(file).href);
  return typeof exported === 'function' ? exported(api) : exported;
}

function hint(error: unknown): string {
  if (codeOf(error) === 'ERR_UNKNOWN_FILE_EXTENSION') return '. A plug-in is JavaScript, in a file named *.mjs.';
  if (!/Cannot find (package|module) 'crawlgate'/.test(messageOf(error))) return '';
  return '. In place of the import, export a function that takes the API: export default ({ z }) => ({ ... })';
}

/** Junk must not pass for "no files", which would remove the old ones. */
function checkFiles(files: unknown, mayBeEmpty: boolean): Files {
  if (files instanceof Promise) {
    files.catch(() => {});
    throw new Error("The plug-in's render gave a promise; it must not be async.");
  }
  const entries = z.core.util.isPlainObject(files) ? Object.entries(files) : undefined;
  if (!entries || (entries.length === 0 && !mayBeEmpty)) {
    throw new Error("The plug-in's render gave no files; expected an object such as { 'allow.txt': text }.");
  }
  for (const [name, content] of entries) {
    if (typeof content !== 'string' && !(content instanceof Uint8Array)) {
      throw new Error(`The plug-in's render gave neither text nor bytes for ${quote(name)}.`);
    }
  }
  return files as Files;
}

import { join, relative } from 'node:path';
import * as z from 'zod';
import type { Target } from '../exporters/target.js';
import { readIfPresent, writeAtomic } from '../system/files.js';
import { jsonText } from '../text.js';
import { DamagedState, type Home } from './damage.js';
import { hashSchema, parseJsonAs } from './journal.js';

export const STATE_FILE = 'state.json';
const FORMAT = 1;

const time = z.iso.datetime();

const observationSchema = z.object({
  status: z.enum(['new', 'changed', 'unchanged', 'held', 'failed']),
  lastAttempt: time,
  lastSuccess: time.optional(),
  failure: z.object({ stage: z.enum(['download', 'invalid']), cause: z.string() }).optional(),
  movedTo: z.string().optional(),
  /** The newest download that held the prefixes in force. */
  latest: z.object({ digest: hashSchema, file: hashSchema, created: time.optional() }).optional(),
});

const deliverySchema = z.object({
  /** Every list that it has exported. */
  lists: z.array(z.string()),
  retired: z.array(z.string()),
  /** The SHA-256 of each file and set as last delivered; empty while one is being replaced. */
  files: z.record(z.string(), z.string()),
  sets: z.record(z.string(), z.string()),
  status: z.enum(['ok', 'waiting', 'failed']),
  reason: z.string().optional(),
});

const stateFileSchema = z.object({
  format: z.literal(FORMAT),
  /** The journal's last entry, so that a shortened journal is noticed. */
  head: z.object({ seq: z.int(), hash: hashSchema }).nullable(),
  lastPass: time.nullable(),
  sources: z.record(z.string(), observationSchema),
  /** The sources from which each list was last filled. */
  lists: z.record(z.string(), z.array(z.string())),
  /** By exporter type and folder. */
  targets: z.record(z.string(), deliverySchema),
});

/** What the last passes saw and did. Decisions are in the journal. */
export type StateFile = z.output<typeof stateFileSchema>;
export type Observation = z.output<typeof observationSchema>;
export type Delivery = z.output<typeof deliverySchema>;

export const EMPTY_STATE_FILE: StateFile = {
  format: FORMAT,
  head: null,
  lastPass: null,
  sources: {},
  lists: {},
  targets: {},
};

/** A target's name in the state. It survives a reordered configuration, and a state folder that is moved. */
export function targetKey({ stateDir }: Home, { exporter, dir }: Target): string {
  const inside = relative(stateDir, dir);
  return `${exporter.type} ${inside.startsWith('..') ? dir : inside}`;
}

export function readStateFile(home: Home): StateFile | undefined {
  const text = readIfPresent(join(home.stateDir, STATE_FILE))?.toString();
  if (text === undefined) return undefined;
  const stateFile = parseJsonAs(stateFileSchema, text);
  if (stateFile) return stateFile;
  const format = parseJsonAs(z.object({ format: z.number() }), text)?.format ?? FORMAT;
  if (format <= FORMAT) throw new DamagedState(home, `${STATE_FILE} is not what crawlgate wrote`);
  throw new Error(
    `The state in ${home.stateDir} has format ${format}, from a newer crawlgate; this one reads format ${FORMAT}. ` +
      'Install the newer version again.',
  );
}

export function writeStateFile(home: Home, stateFile: StateFile): void {
  writeAtomic(join(home.stateDir, STATE_FILE), jsonText(stateFile));
}

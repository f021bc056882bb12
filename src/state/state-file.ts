import { join, relative } from 'node:path';
import * as z from 'zod';
import { hashSchema } from '../base/digest.js';
import { parseJsonAs } from '../base/json.js';
import { readIfPresent, writeAtomic } from '../base/system/files.js';
import { jsonText } from '../base/text.js';
import type { Target } from '../exporters/target.js';
import { hubDecisionsSchema } from '../sources/manifest.js';
import { rulesRecordSchema } from './admissions.js';
import { DamagedState, type Home } from './damage.js';

export const STATE_FILE = 'state.json';
export const FORMAT = 3;

const time = z.iso.datetime();

const observationSchema = z.object({
  status: z.enum(['new', 'changed', 'unchanged', 'held', 'failed']),
  lastAttempt: time,
  lastSuccess: time.optional(),
  /** When a valid file was last read, held or not. */
  lastRead: time.optional(),
  /** The last sign that the publisher keeps the file current: its newest creationTime, or an undated change. */
  freshAt: time.optional(),
  failure: z.object({ stage: z.enum(['download', 'invalid', 'mirror']), cause: z.string() }).optional(),
  movedTo: z.string().optional(),
  /** The newest download that held the prefixes in force. If it is undated, `created` is that of the one before. */
  latest: z.object({ digest: hashSchema, file: hashSchema, created: time.optional() }).optional(),
});

const deliverySchema = z.object({
  /** Every list that it has exported. */
  lists: z.array(z.string()),
  retired: z.array(z.string()),
  /** The SHA-256 of each file and set as last delivered; empty while one is being replaced. */
  files: z.record(z.string(), z.string()),
  sets: z.record(z.string(), z.string()),
  /** Set from the record of a change until the change has been made or has failed. */
  underWay: z.literal(true).optional(),
  /** Set from the record of a change of its files until its `reload` command has succeeded. */
  reloadDue: z.literal(true).optional(),
  status: z.enum(['ok', 'waiting', 'failed']),
  reason: z.string().optional(),
});

const stateFileSchema = z.object({
  /** As read. Each format only adds to the one before, and `migrate` raises it once it has kept the old files. */
  format: z.literal([1, 2, FORMAT]),
  /** The journal's last entry, so that a shortened journal is noticed. */
  head: z.object({ seq: z.int(), hash: hashSchema }).nullable(),
  /** The exports of the journal's changes are on record up to this line. */
  settled: z.int().optional(),
  lastPass: time.nullable(),
  /** The daemon that runs the passes, if one does. */
  daemon: z.object({ pid: z.int(), pidNamespace: z.string(), nextPass: time.nullable() }).optional(),
  /** The SHA-256 of the configuration file that was last acted on. */
  configDigest: z.string().optional(),
  /** The time of issue of the last manifest that this host signed, and of the newest that it has read. */
  manifestSigned: time.optional(),
  manifestRead: time.optional(),
  hubDecisions: hubDecisionsSchema.optional(),
  sources: z.record(z.string(), observationSchema),
  /** The sources from which each list was last filled. */
  lists: z.record(z.string(), z.array(z.string())),
  /** By exporter type and folder. */
  targets: z.record(z.string(), deliverySchema),
  /** What the firewall's rules have admitted. */
  rules: z.record(z.string(), rulesRecordSchema).optional(),
});

/** What the last passes saw and did. Decisions are in the journal. */
export type StateFile = z.output<typeof stateFileSchema>;
export type Observation = z.output<typeof observationSchema>;
export type Delivery = z.output<typeof deliverySchema>;

export const EMPTY_STATE_FILE: StateFile = {
  format: FORMAT,
  head: null,
  settled: 0,
  lastPass: null,
  sources: {},
  lists: {},
  targets: {},
};

/** A target's name in the state. It survives a reordered configuration, and a state folder that is moved. */
export function targetKey(home: Pick<Home, 'stateDir'>, { exporter, dir }: Target): string {
  return `${exporter.type} ${recordedDir(home, dir)}`;
}

export function recordedDir({ stateDir }: Pick<Home, 'stateDir'>, dir: string): string {
  const inside = relative(stateDir, dir);
  return inside.startsWith('..') ? dir : inside;
}

export function readStateFile(home: Home): StateFile | undefined {
  const text = readIfPresent(join(home.stateDir, STATE_FILE))?.toString();
  if (text === undefined) return undefined;
  const stateFile = parseJsonAs(stateFileSchema, text);
  if (stateFile) {
    const { format, head, settled = head?.seq ?? 0 } = stateFile;
    return { ...(format === 1 ? fromFormat1(stateFile) : stateFile), settled };
  }
  const format = parseJsonAs(z.object({ format: z.number() }), text)?.format ?? FORMAT;
  if (format <= FORMAT) throw new DamagedState(home, `${STATE_FILE} is not what crawlgate wrote`);
  throw new Error(
    `The state in ${home.stateDir} has format ${format}, from a newer crawlgate; this one reads format ${FORMAT}. ` +
      'Install the newer version again.',
  );
}

/** Format 1 did not note when a source was read, or how fresh it was. */
function fromFormat1(stateFile: StateFile): StateFile {
  const sources = Object.entries(stateFile.sources).map(([name, seen]) => [
    name,
    { ...seen, lastRead: seen.status === 'held' ? seen.lastAttempt : seen.lastSuccess, freshAt: seen.latest?.created },
  ]);
  return { ...stateFile, sources: Object.fromEntries(sources) };
}

export function writeStateFile(home: Home, stateFile: StateFile): void {
  writeAtomic(join(home.stateDir, STATE_FILE), jsonText({ ...stateFile, format: FORMAT }));
}

import { userInfo } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { hashSchema, sha256 } from '../base/digest.js';
import { parseJsonAs } from '../base/json.js';
import { readIfPresent, writeAtomic } from '../base/system/files.js';
import type { Time } from '../base/time.js';
import { hubStepSchema } from '../sources/manifest.js';
import { DamagedState, type Home } from './damage.js';

export const JOURNAL = 'journal.jsonl';

const common = {
  seq: z.int(),
  time: z.iso.datetime(),
  actor: z.string(),
  reasons: z.array(z.string()),
  prev: hashSchema.nullable(),
  hash: hashSchema,
};

const targetSchema = z.object({
  label: z.string(),
  type: z.string(),
  /** Absolute, or relative to the state folder; after ./, relative to the configuration file. */
  dir: z.string(),
  apply: z.boolean(),
  table: z.string().optional(),
  lists: z.array(z.string()),
});

const placeSchema = z.object({
  label: z.string(),
  kind: z.enum(['files', 'sets', 'table']),
  /** In words. */
  place: z.string(),
  target: targetSchema,
});

const settingsSchema = z.object({
  /** The mirror that stands in for every source's own URL. */
  from: z.string().nullable(),
  /** The SHA-256 of each public key that may sign the mirror. */
  fromKeys: z.array(hashSchema),
  sources: z.record(z.string(), z.record(z.string(), z.unknown())),
});

/** What a person adds to a decision. `by` stands beside `actor`, which the system vouches for. */
const noteShape = { by: z.string().optional(), reason: z.string().optional() };

const entrySchema = z.discriminatedUnion('action', [
  z.object({
    ...common,
    ...noteShape,
    /** `recover` carries a snapshot over from damaged state, and `adopt` takes one from an export. */
    action: z.enum(['first', 'accept', 'hold', 'approve', 'rollback', 'recover', 'adopt']),
    source: z.string(),
    digest: hashSchema,
    /** The stored download. */
    file: hashSchema,
    /** The URL or path that it was read from. */
    origin: z.string().optional(),
    /** How many prefixes come and go. */
    added: z.int(),
    removed: z.int(),
    /** With `adopt`: the export says that the source had been rolled back, which still holds every change. */
    pinned: z.literal(true).optional(),
    /** What people decided at a signed hub, on the way to this snapshot. */
    hub: z.array(hubStepSchema).optional(),
    /** With `adopt`: the history in this hub's own signed mirror, which its next manifests continue. */
    inherited: z.array(hubStepSchema).optional(),
  }),
  z.object({
    ...common,
    /** `release`: the feed turned normal, which ends a hold. `lose`: the snapshot did not survive damage. */
    action: z.enum(['release', 'lose']),
    source: z.string(),
    digest: hashSchema.nullable(),
  }),
  z.object({
    ...common,
    /**
     * `drift`: a target was found altered. `lag`: it missed a change, until `resume`. `retire`: a list left it.
     * `forget`: a person has cleared what was left.
     */
    action: z.enum(['drift', 'lag', 'resume', 'retire', 'forget']),
    target: z.string(),
    /** With `lag`: the lists that it holds, though they have no snapshot. */
    unexplained: z.array(z.string()).optional(),
    /** With `lag`: it began at this earlier line, whose operation was cut short. */
    sinceLine: z.int().optional(),
    /** With `drift`: what its sets had gained, at some time after the pass at `since`. */
    gained: z.object({ since: z.iso.datetime().nullable(), prefixes: z.array(z.string()) }).optional(),
  }),
  z.object({
    ...common,
    /** The lists, the targets or the settings changed. It holds them all, as they are from now on. */
    action: z.literal('configure'),
    /** The sources of each list that is filled. */
    lists: z.record(z.string(), z.array(z.string())),
    targets: z.array(targetSchema),
    /** What a target once filled, and nothing updates now. */
    abandoned: z.array(placeSchema),
    /** As of the last pass. Missing before the first pass of format 3. */
    settings: settingsSchema.optional(),
  }),
]);

export type RecordedSettings = z.output<typeof settingsSchema>;
export type Place = z.output<typeof placeSchema>;
export type RecordedTarget = z.output<typeof targetSchema>;

export type JournalEntry = z.output<typeof entrySchema>;
export type ChangeEntry = Extract<JournalEntry, { file: string }>;

type Unstamped<T> = T extends unknown ? Omit<T, 'seq' | 'time' | 'actor' | 'prev' | 'hash'> : never;
/** Something that happened, before it has a place in the chain. */
export type JournalEvent = Unstamped<JournalEntry>;

/** An event that puts a file in force, or holds it. */
export type ChangeEvent = Extract<JournalEvent, { file: string }>;

/** An entry's hash is the SHA-256 of its line up to `,"hash"`, and that part names the hash before it. */
export function chain(
  entries: readonly JournalEntry[],
  events: readonly JournalEvent[],
  time: Time,
): readonly JournalEntry[] {
  if (events.length === 0) return entries;
  const chained = [...entries];
  for (const event of events) {
    const open = { seq: chained.length + 1, time, actor: actor(), ...event, prev: chained.at(-1)?.hash ?? null };
    chained.push({ ...open, hash: sha256(JSON.stringify(open).slice(0, -1)) });
  }
  return chained;
}

function actor(): string {
  const { SUDO_USER: behindSudo } = process.env;
  try {
    const { username, uid } = userInfo();
    return behindSudo && uid === 0 ? `${behindSudo} (sudo)` : username;
  } catch {
    return `uid ${process.getuid?.()}`;
  }
}

/** The journal as this process last checked it. The daemon reads it every 30 s, and it may hold years of drift. */
let checked = { length: 0, hash: sha256(''), entries: [] as readonly JournalEntry[] };

/** The journal, with every link of its chain checked. Bytes that have passed before are only hashed. */
export function readJournal(home: Home): readonly JournalEntry[] {
  const bytes = readIfPresent(join(home.stateDir, JOURNAL)) ?? Buffer.alloc(0);
  const isContinued = sha256(bytes.subarray(0, checked.length)) === checked.hash;
  if (isContinued && bytes.length === checked.length) return checked.entries;

  const entries = isContinued ? [...checked.entries] : [];
  const fault = (what: string): Error => new DamagedState(home, `${JOURNAL}, line ${entries.length + 1}, ${what}`);
  for (let start = isContinued ? checked.length : 0; start < bytes.length; ) {
    const end = bytes.indexOf('\n', start);
    if (end < 0) throw fault('is cut off or altered');
    const line = bytes.toString('utf8', start, end);
    const open = line.slice(0, line.lastIndexOf(',"hash":'));
    if (line.slice(open.length) !== `,"hash":"${sha256(open)}"}`) throw fault('does not match its hash');
    const entry = parseJsonAs(entrySchema, line);
    if (!entry) throw fault('is not a journal entry');
    const follows = entry.prev === (entries.at(-1)?.hash ?? null) && entry.seq === entries.length + 1;
    if (!follows) throw fault('does not follow the line before it');
    entries.push(entry);
    start = end + 1;
  }
  checked = { length: bytes.length, hash: sha256(bytes), entries };
  return entries;
}

/** Appends by replacing the file, so that neither a full disk nor a power cut can leave half a line. */
export function appendToJournal(home: Home, fresh: readonly JournalEntry[]): void {
  const path = join(home.stateDir, JOURNAL);
  const prev = fresh[0]?.prev;
  const kept = (prev && readIfPresent(path)) || Buffer.alloc(0);
  const ending = `"${prev}"}\n`;
  if (prev && kept.subarray(-ending.length).toString() !== ending) {
    throw new Error(`another process has just written ${path}; try again`);
  }
  writeAtomic(path, Buffer.concat([kept, ...fresh.map((entry) => Buffer.from(`${JSON.stringify(entry)}\n`))]));
}

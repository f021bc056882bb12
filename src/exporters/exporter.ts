import type * as z from 'zod';
import type { Family } from '../ip/address.js';
import type { Cidrs } from '../ip/prefix.js';
import type { Time } from '../time.js';

/** A list whose sources all have a snapshot: the fewest prefixes that cover exactly their addresses. Never empty. */
export interface AllowList extends Cidrs {
  name: string;
  sources: readonly string[];
}

export interface SourceView {
  name: string;
  /** The outcome of the last pass; `missing` before the first. */
  status: 'new' | 'changed' | 'unchanged' | 'held' | 'failed' | 'missing';
  lastAttempt: Time | null;
  /** When a download last agreed with the snapshot in force. */
  lastSuccess: Time | null;
  creationTime: Time | null;
  /** The prefixes in force, as published, and the latest file that held them. */
  snapshot: (Cidrs & { digest: string; bytes: Uint8Array }) | null;
}

/** What an exporter may need beyond the lists. */
export interface RenderContext {
  /** When the last pass ran. */
  time: Time | null;
  sources: readonly SourceView[];
  /** Lists that still wait for a source's first snapshot. Empty unless the exporter is `partial`. */
  pending: readonly string[];
  /** Lists that this exporter once exported and that are no longer configured for it. */
  retired: readonly string[];
}

/** Content by file name. A name has no folder in it. */
export type Files = Record<string, string | Uint8Array>;

/** One family of one list, as a live target holds it. */
export interface NamedSet {
  name: string;
  family: Family;
  /** Undefined while the list is pending: the set must exist, and its entries must be left alone. */
  prefixes: readonly string[] | undefined;
}

export interface SetChange extends NamedSet {
  /** What `read` found; undefined if there is no such set. */
  found: readonly string[] | undefined;
}

export interface LiveReading {
  /** The entries of each set that exists: addresses, prefixes or `first-last` ranges. */
  sets: ReadonlyMap<string, readonly string[]>;
  /** What else has gone with the sets, which putting them back does not repair. */
  alsoLost?: string;
}

/** Something that holds the lists and can be read back, such as the kernel. Used only with `apply: true`. */
export interface LiveTarget<Options> {
  read(sets: readonly NamedSet[], options: Options): Promise<LiveReading>;
  /** Makes all the changes at once, or throws having made none. */
  apply(changes: readonly SetChange[], options: Options): Promise<void>;
}

export interface Exporter<Options = unknown> {
  type: string;
  /** Its keys in the configuration, beside `type`, `dir`, `lists` and `apply`. */
  options?: z.ZodType<Options> & { shape: z.ZodRawShape };
  /** Without `lists` it takes every list, and not `google_crawlers` alone. */
  everyList?: boolean;
  /** It renders while some lists are pending. Any other exporter waits for them all. */
  partial?: boolean;
  /** The longest list name that the target can carry. */
  maxListName?: number;
  /** Files that change with every pass, and so are no sign of a change. */
  volatile?: readonly string[];
  /** Pure: the same input gives the same bytes. Throw to refuse; the old files then stay. */
  render(lists: readonly AllowList[], options: Options, context: RenderContext): Files;
  live?: LiveTarget<Options>;
}

/** Infers the type of `options` from its schema. */
export function defineExporter<Options = Record<string, never>>(exporter: Exporter<Options>): Exporter<Options> {
  return exporter;
}

/** The files of several items, such as lists or rules, as one result. */
export function filesOf<T>(items: readonly T[], render: (item: T, index: number) => Files): Files {
  return Object.fromEntries(items.flatMap((item, index) => Object.entries(render(item, index))));
}

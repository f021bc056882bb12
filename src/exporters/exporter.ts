import type * as z from 'zod';
import type { Cidrs } from '../base/ip/prefix.js';
import type { Time } from '../base/time.js';
import type { LiveReading, NamedSet, SetChange } from '../kernel/sets.js';
import type { HubDecisions, Manifest } from '../sources/manifest.js';
import type { VerdictModel } from '../verdict/model.js';
import type { SourceView } from './source-view.js';

/** A list whose sources all have a snapshot: the fewest prefixes that cover exactly their addresses. Never empty. */
export interface AllowList extends Cidrs {
  name: string;
  sources: readonly string[];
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
  /** Works out what a server needs to give each request its verdict. */
  verdicts(): VerdictModel;
  /** The folder that the files go to. */
  dir: string;
  /** The files that it was last given. */
  written?: readonly string[];
  /** For volatile files, which are rendered again once every exporter has run. */
  fitness: Fitness;
  /** What a mirror signs. Only a pass, an approval or a rollback issues one. */
  manifest?: Manifest | undefined;
  /** By source, the last approval or rollback taken from a signed hub. */
  hubDecisions?: HubDecisions | undefined;
}

/** Whether the exported files are fit to apply. */
export interface Fitness {
  ok: boolean;
  /** Null until every source has been read. */
  validUntil: Time | null;
  /** Of the newest manifest read from a signed mirror. */
  manifestIssued: Time | null;
  /** By label. */
  exporters: Record<string, { type: string; status: 'ok' | 'waiting' | 'failed'; reason: string | null }>;
}

/** Content by file name. A name has no folder in it. */
export type Files = Record<string, string | Uint8Array>;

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
  /** Files that change with every pass, and so are no sign of a change. They are written last. */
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

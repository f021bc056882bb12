import type { Command } from '../base/system/path-field.js';
import type { NamedSet } from '../kernel/sets.js';
import type { Exporter, Files } from './exporter.js';
import type { SourceExport } from './source-exports.js';

/** What some built-in exporters can do beyond a plug-in. */
export interface TargetExporter<Options = unknown> extends Exporter<Options> {
  setsFile?: SetsFile<Options>;
  /** Reads these sources back from its folder. Throws if a file is invalid. */
  readSources?(dir: string, sources: readonly string[], options: Options): SourceExport | undefined;
  /** It has one file a source, as published, and none for a list. */
  bySource?: boolean;
  /** Its volatile files report on every other target, so they are written last, and after a failure too. */
  reportsOnOthers?: boolean;
}

/** A file that declares and fills named sets. The host's rules need it at boot, and it can be read back exactly. */
export interface SetsFile<Options = unknown> {
  name: string;
  render(sets: readonly NamedSet[], options: Options): Files;
  /** A set that the file only declares has no prefixes. */
  parse(text: string): NamedSet[];
  /** Why the host's rules would not load once these sets have left the file, and `rest` is all that it holds. */
  neededBy(leaving: readonly string[], rest: string, place: FilePlace<Options>): Promise<string | undefined>;
  /** For a file that is loaded as part of the host's ruleset, and so can make it fail. */
  ruleset?: {
    /** What to write in place of `text`, so that the ruleset loads. */
    fit(text: string, place: FilePlace<Options>, occasion: Occasion): Promise<Fit>;
    /** A file as `render` gave it. */
    original(text: string): string;
    prepareLoad(place: FilePlace<Options>): Promise<void>;
  };
}

export interface FilePlace<Options = unknown> {
  dir: string;
  apply: boolean;
  options: Options;
}

/** Asking takes time, so a repair asks only if the file changes, or if something was wrong before. */
export interface Occasion {
  isRepair: boolean;
  hasFailed: boolean;
  /** The firewall has just failed to answer. */
  isUnread: boolean;
}

export interface Fit {
  /** Undefined if the file must stay as it is. */
  text: string | undefined;
  /** The lists that `text` sets aside. */
  aside: string[];
  fault?: string | undefined;
}

/** One entry of `exporters`: an exporter with its options. */
export interface Target {
  exporter: TargetExporter;
  options: unknown;
  /** The type, numbered from its second use: `text`, `text#2`. */
  label: string;
  dir: string;
  lists: readonly string[];
  apply: boolean;
  /** What to run after its files change. */
  reload?: Command | undefined;
  /** Where a copy of its file is kept, which the boot loads without crawlgate. */
  bootFile?: string | undefined;
}

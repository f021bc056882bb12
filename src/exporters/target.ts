import type { Exporter } from './exporter.js';

/** One entry of `exporters`: an exporter with its options. */
export interface Target {
  exporter: Exporter;
  options: unknown;
  /** The type, numbered from its second use: `text`, `text#2`. */
  label: string;
  dir: string;
  lists: readonly string[];
  apply: boolean;
  /** Where a copy of its file is kept, which the boot loads without crawlgate. */
  bootFile?: string | undefined;
}

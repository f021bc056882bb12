import { realPath } from '../base/system/files.js';
import type { Files } from './exporter.js';
import type { TargetExporter } from './target.js';

interface Writer {
  exporter: TargetExporter;
  label: string;
  dir: string;
}

/**
 * Lets exporters share a folder. File names are known only once rendered, so the first to render a name owns it,
 * and another that renders the same name fails before it writes anything.
 */
export function withFileOwnership<T extends Writer>(writers: readonly T[]): T[] {
  const owners = new Map<string, string>();
  return writers.map((writer) => {
    const { exporter, label, dir } = writer;
    const claim = (files: Files): Files => {
      const folder = realPath(dir);
      const paths = Object.keys(files).map((name) => `${folder}/${name}`);
      const taken = paths.find((path) => (owners.get(path) ?? label) !== label);
      if (taken)
        throw new Error(`The ${owners.get(taken)} exporter writes ${taken} too. Give one of them another dir.`);
      for (const path of paths) owners.set(path, label);
      return files;
    };
    const owning: TargetExporter = { ...exporter, render: (...input) => claim(exporter.render(...input)) };
    const { setsFile } = exporter;
    if (setsFile) owning.setsFile = { ...setsFile, render: (...input) => claim(setsFile.render(...input)) };
    return { ...writer, exporter: owning };
  });
}

import { realPath } from '../base/system/files.js';
import type { Exporter, Files } from './exporter.js';

interface Writer {
  exporter: Exporter;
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
    const render: Exporter['render'] = (...input): Files => {
      const files = exporter.render(...input);
      const folder = realPath(dir);
      const paths = Object.keys(files).map((name) => `${folder}/${name}`);
      const taken = paths.find((path) => (owners.get(path) ?? label) !== label);
      if (taken)
        throw new Error(`The ${owners.get(taken)} exporter writes ${taken} too. Give one of them another dir.`);
      for (const path of paths) owners.set(path, label);
      return files;
    };
    return { ...writer, exporter: { ...exporter, render } };
  });
}

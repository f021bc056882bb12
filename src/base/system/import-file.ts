import { pathToFileURL } from 'node:url';

/** The build makes this a file of its own, since code that comes from a code cache cannot call `import()`. */
export function importFile(file: string): Promise<{ default?: unknown }> {
  return import(pathToFileURL(file).href);
}

import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** Where the build keeps a bundle's bytecode. Only the release of Node that wrote it may read it. */
export function codeCacheOf(bundle: string): string {
  return `${bundle}.${process.version}-${process.arch}.cache`;
}

export function compileBundle(bundle: string, cachedData?: Buffer): Script {
  const source = `(function (exports, require, module, __filename) {${readFileSync(bundle, 'utf8')}\n})`;
  return new Script(source, { filename: bundle, cachedData });
}

const modules = new Map<string, { exports: unknown }>();

/**
 * Runs a CommonJS bundle from its code cache, which saves a quarter of a short command's time. Node 20 has no cache of
 * its own, and that of later releases is written at run time. A bundle with a cache cannot use `import()`.
 */
export function runBundle(bundle: string): unknown {
  const loaded = modules.get(bundle);
  if (loaded) return loaded.exports;
  const [require, cache] = [createRequire(bundle), codeCacheOf(bundle)];
  if (!existsSync(cache)) return require(bundle);
  const module = { exports: {} };
  modules.set(bundle, module);
  const requireBeside = (id: string): unknown =>
    id.startsWith('.') ? runBundle(join(dirname(bundle), id)) : require(id);
  compileBundle(bundle, readFileSync(cache)).runInThisContext()(module.exports, requireBeside, module, bundle);
  return module.exports;
}

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

/** With 16 bytes the bytecode stays aligned, which saves V8 a copy. */
const CHECKSUM_LENGTH = 16;

/** Where the build keeps a bundle's bytecode. Only the release of Node that wrote it may read it. */
export function codeCacheOf(bundle: string): string {
  return `${bundle}.${process.version}-${process.arch}.cache`;
}

export function compileBundle(bundle: string, source: Buffer, cachedData?: Buffer): Script {
  return new Script(`(function (exports, require, module, __filename) {${source}\n})`, {
    filename: bundle,
    cachedData,
  });
}

/** The first line of a cache. V8 itself would crash on damaged bytecode, and would not notice an edited bundle. */
export function checksumOf(source: Buffer, bytecode: Buffer): string {
  return `${String(crc32(bytecode, crc32(source))).padStart(CHECKSUM_LENGTH - 1)}\n`;
}

export function readBytecode(bundle: string): { source: Buffer; bytecode: Buffer } | undefined {
  try {
    const cache = readFileSync(codeCacheOf(bundle));
    const [source, bytecode] = [readFileSync(bundle), cache.subarray(CHECKSUM_LENGTH)];
    return cache.toString('latin1', 0, CHECKSUM_LENGTH) === checksumOf(source, bytecode)
      ? { source, bytecode }
      : undefined;
  } catch {
    return undefined;
  }
}

const modules = new Map<string, { exports: unknown }>();

/**
 * Runs a CommonJS bundle from its code cache, which saves every command about 20 ms. Node 20 has no cache of
 * its own, and that of later releases is written at run time. A bundle with a cache cannot use `import()`.
 */
export function runBundle(bundle: string): unknown {
  const loaded = modules.get(bundle);
  if (loaded) return loaded.exports;
  const [require, cached] = [createRequire(bundle), readBytecode(bundle)];
  if (!cached) return require(bundle);
  const module = { exports: {} };
  modules.set(bundle, module);
  const requireBeside = (id: string): unknown =>
    id.startsWith('.') ? runBundle(join(dirname(bundle), id)) : require(id);
  compileBundle(bundle, cached.source, cached.bytecode).runInThisContext()(
    module.exports,
    requireBeside,
    module,
    bundle,
  );
  return module.exports;
}

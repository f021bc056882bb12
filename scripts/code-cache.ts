// Usage: NODE --import tsx scripts/code-cache.ts DIST. Writes that Node's bytecode for what every command loads.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { checksumOf, codeCacheOf, compileBundle } from '../src/base/system/code-cache.js';

for (const name of ['main', 'lib/commander', 'lib/yaml', 'lib/zod']) {
  const bundle = resolve(process.argv[2] ?? 'dist', `${name}.cjs`);
  const source = readFileSync(bundle);
  // Otherwise only the top level is compiled. V8 refuses a cache that was saved under other flags.
  setFlagsFromString('--no-lazy');
  const script = compileBundle(bundle, source);
  setFlagsFromString('--lazy');
  const bytecode = script.createCachedData();
  writeFileSync(codeCacheOf(bundle), Buffer.concat([Buffer.from(checksumOf(source, bytecode)), bytecode]));
}

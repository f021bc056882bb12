import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { checksumOf, codeCacheOf, compileBundle, runBundle } from '../../../src/base/system/code-cache.js';
import { tempDir } from '../../support/cleanup.js';
import { gateway } from '../../support/gateway.js';
import { CLI } from '../../support/machine.js';

function installed() {
  const dist = tempDir();
  cpSync(dirname(CLI), dist, { recursive: true });
  const run = async (...words) => (await execa(process.execPath, [join(dist, 'crawlgate.cjs'), ...words])).stdout;
  return { bundle: join(dist, 'main.cjs'), run };
}

test('Node accepts the cache that the build wrote', async () => {
  const script = `import { compileBundle, readBytecode } from './src/base/system/code-cache.ts';
    const { source, bytecode } = readBytecode('dist/main.cjs');
    console.log(compileBundle('dist/main.cjs', source, bytecode).cachedDataRejected);`;
  const { stdout } = await execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  expect(stdout).toBe('false');
});

test.each([
  ['missing', (cache) => rmSync(cache)],
  ['cut short', (cache) => truncateSync(cache, 5000)],
  ['zeroed in part', (cache) => writeFileSync(cache, readFileSync(cache).fill(0, 4096, 65_536))],
])('the program runs with a cache that is %s', async (_, damage) => {
  const { bundle, run } = installed();
  damage(codeCacheOf(bundle));
  expect(await run('--config', gateway().file, 'sync')).toContain('common-crawlers');
});

test('an edit of the program takes effect, even if it keeps the length', async () => {
  const { bundle, run } = installed();
  const edited = manifest.version.replace(/\d/g, '9');
  writeFileSync(bundle, readFileSync(bundle, 'utf8').replaceAll(`"${manifest.version}"`, `"${edited}"`));
  expect(await run('--version')).toBe(edited);
});

test('a bundle that is required twice runs once', () => {
  const dir = tempDir();
  const sources = { a: "exports.same = require('./b.cjs') === require('./b.cjs')", b: 'module.exports = {}' };
  for (const [name, text] of Object.entries(sources)) {
    const [bundle, source] = [join(dir, `${name}.cjs`), Buffer.from(text)];
    const bytecode = compileBundle(bundle, source).createCachedData();
    writeFileSync(bundle, source);
    writeFileSync(codeCacheOf(bundle), Buffer.concat([Buffer.from(checksumOf(source, bytecode)), bytecode]));
  }
  expect(runBundle(join(dir, 'a.cjs'))).toEqual({ same: true });
});

import { cpSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { codeCacheOf, compileBundle, runBundle } from '../../src/system/code-cache.js';
import { tempDir } from '../support/cleanup.js';
import { gateway } from '../support/gateway.js';
import { CLI } from '../support/machine.js';

test('Node accepts the cache that the build wrote', async () => {
  const script = `import { readFileSync } from 'node:fs';
    import { codeCacheOf, compileBundle } from './src/system/code-cache.ts';
    console.log(compileBundle('dist/main.cjs', readFileSync(codeCacheOf('dist/main.cjs'))).cachedDataRejected);`;
  const { stdout } = await execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  expect(stdout).toBe('false');
});

test.each([
  ['missing', (cache) => rmSync(cache)],
  ['cut short', (cache) => truncateSync(cache, 5000)],
  ['zeroed', (cache) => writeFileSync(cache, Buffer.alloc(readFileSync(cache).length))],
])('the program runs with a cache that is %s', async (_, damage) => {
  const dist = tempDir();
  cpSync(dirname(CLI), dist, { recursive: true });
  damage(codeCacheOf(join(dist, 'main.cjs')));
  const run = (...words) => execa(process.execPath, [join(dist, 'crawlgate.cjs'), ...words]);
  expect((await run('--version')).stdout).toBe(manifest.version);
  expect((await run('--config', gateway().file, 'sync')).stdout).toContain('common-crawlers');
});

test('a bundle that is required twice runs once', () => {
  const dir = tempDir();
  const sources = { a: "exports.same = require('./b.cjs') === require('./b.cjs')", b: 'module.exports = {}' };
  for (const [name, source] of Object.entries(sources)) {
    const bundle = join(dir, `${name}.cjs`);
    writeFileSync(bundle, source);
    writeFileSync(codeCacheOf(bundle), compileBundle(bundle).createCachedData());
  }
  expect(runBundle(join(dir, 'a.cjs'))).toEqual({ same: true });
});

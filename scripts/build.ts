import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, rmSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';

/** Each library's entry point, by its name in dist. */
const libraries: Record<string, string> = {};

/** Makes each library a file of its own, read when it is first imported, so that a command loads only what it uses. */
const loadOnDemand: Plugin = {
  name: 'load-on-demand',
  setup({ onResolve, onLoad }): void {
    onResolve({ filter: /./ }, ({ path, namespace }) => {
      if (namespace === 'library') return { external: true };
      if (/^(node:|\.)/.test(path)) return undefined;
      const name = `lib/${path.replace(/\.js$/, '').replaceAll('/', '-')}`;
      libraries[name] = path;
      return { path: name, namespace: 'library' };
    });
    onLoad({ filter: /./, namespace: 'library' }, ({ path }) => ({
      contents: `export * from './${path}.cjs'; export { default } from './${path}.cjs';`,
    }));
  },
};

/** Plug-ins get zod whole, and its translations would be half of what every command loads. */
const englishOnly: Plugin = {
  name: 'english-only',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

const common = {
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  minify: true,
  // One character beyond ASCII in a licence comment makes V8 keep the whole file at two bytes a character.
  legalComments: 'external',
  plugins: [englishOnly],
  logLevel: 'warning',
} satisfies BuildOptions;

// Node's ES module loader takes about a millisecond a file, and several to start. CommonJS needs neither.
const program = {
  ...common,
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  banner: { js: "'use strict';const __url=require('node:url').pathToFileURL(__filename).href;" },
  define: { 'import.meta.url': '__url', 'process.env.NODE_ENV': '"production"' },
  logOverride: { 'empty-import-meta': 'error' },
} satisfies BuildOptions;

rmSync('dist', { recursive: true, force: true });
await build({
  ...program,
  entryPoints: {
    crawlgate: './src/cli/main.ts',
    'scan.worker': './src/tools/audit/scan/scan.worker.ts',
  },
  plugins: [loadOnDemand],
});
// undici's cookie helpers, which we never call, read that global as they load, and so load Node's own copy of undici.
await build({ ...program, entryPoints: libraries, define: { ...program.define, 'globalThis.Headers': 'undefined' } });
await build({
  ...common,
  format: 'esm',
  entryPoints: ['src/index.ts'],
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  // The libraries that are CommonJS need `require` for Node's own modules.
  banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
});
copyFileSync('src/kernel/ruleset.sh', 'dist/ruleset.sh');
for (const script of ['dist/crawlgate.cjs', 'dist/ruleset.sh']) chmodSync(script, 0o755);
execFileSync('node_modules/.bin/tsc', ['--project', 'tsconfig.types.json'], { stdio: 'inherit' });

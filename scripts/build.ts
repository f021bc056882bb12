import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { build, type Plugin } from 'esbuild';

/** Plug-ins get zod whole, and its translations would be half of what every command loads. */
const englishOnly: Plugin = {
  name: 'english-only',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

rmSync('dist', { recursive: true, force: true });

const workers = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.worker.ts'));
await build({
  entryPoints: [
    { in: 'src/cli/main.ts', out: 'crawlgate' },
    { in: 'src/index.ts', out: 'index' },
    ...workers.map((path) => ({ in: `src/${path}`, out: path.replace(/^.*\/|\.ts$/g, '') })),
  ],
  outdir: 'dist',
  bundle: true,
  // Each `import()` becomes a chunk, so that a command loads only what it uses. That of a CommonJS package gives
  // `default` alone.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  minify: true,
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  define: { __filename: 'import.meta.url', 'process.env.NODE_ENV': '"production"' },
  plugins: [englishOnly],
  logLevel: 'warning',
});
chmodSync('dist/crawlgate.js', 0o755);
execFileSync('node_modules/.bin/tsc', ['--project', 'tsconfig.types.json'], { stdio: 'inherit' });

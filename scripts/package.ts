// Builds the packages, as docs/install.md describes.
// Usage: npm run package -- [FOLDER] [--node FOLDER | --no-node] [--format deb,rpm,tar]
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { sha256 } from '../src/base/digest.js';
import { messageOf } from '../src/base/errors.js';
import { FORMATS } from './package/formats.js';
import { readRuntime } from './package/runtime.js';
import { stage } from './package/stage.js';

async function buildPackages(work: string): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      node: { type: 'string', default: join(process.execPath, '../..') },
      'no-node': { type: 'boolean' },
      format: { type: 'string', default: 'deb,rpm,tar' },
    },
  });
  const formats = [...new Set(values.format.split(','))].map((name) => {
    if (!FORMATS[name]) throw new Error(`There is no format ${name}; expected deb, rpm or tar.`);
    return FORMATS[name];
  });
  const runtime = values['no-node'] ? undefined : readRuntime(realpathSync(values.node));
  const build = { root: join(work, 'root'), work, out: resolve(positionals[0] ?? 'build'), runtime };

  mkdirSync(build.out, { recursive: true });
  stage(build.root, runtime);
  const files = await Promise.all(formats.map((format) => format(build)));
  const sums = files.map((file) => `${sha256(readFileSync(join(build.out, file)))}  ${file}\n`);
  writeFileSync(join(build.out, 'SHA256SUMS'), sums.join(''));
  for (const file of [...files, 'SHA256SUMS']) console.log(join(build.out, file));
}

process.umask(0o022);
const work = mkdtempSync(join(tmpdir(), 'crawlgate-package-'));
try {
  await buildPackages(work);
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
} finally {
  rmSync(work, { recursive: true, maxRetries: 3 });
}

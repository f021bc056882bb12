import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { execaSync } from 'execa';
import manifest from '../../package.json' with { type: 'json' };
import { licences, sbom } from './inventory.js';
import type { Runtime } from './runtime.js';

export const HOME = '/usr/lib/crawlgate';
export const DOC = '/usr/share/doc/crawlgate';
export const CONFIG = '/etc/crawlgate/config.yaml';

/** The package's hooks copy this one out of the package, so that removing the package leaves it. */
const BOOT_UNIT = 'crawlgate-boot.service';
export const UNITS = readdirSync('systemd').filter((file) => file.startsWith('crawlgate') && file !== BOOT_UNIT);

export function write(path: string, content: string, mode = 0o644): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

/** Lays out under `root` every file that a package installs. */
export function stage(root: string, runtime?: Runtime): void {
  const copies = [
    ['dist', `${HOME}/dist`],
    [`systemd/${BOOT_UNIT}`, `${HOME}/${BOOT_UNIT}`],
    ['systemd/nftables-crawlgate.conf', `${HOME}/nftables-crawlgate.conf`],
    ['config/config.yaml', CONFIG],
    ['LICENSE', `${DOC}/copyright`],
    ...['README.md', 'SECURITY.md', 'CHANGELOG.md', 'docs', 'config', 'examples', 'systemd'].map((name) => [
      name,
      `${DOC}/${name}`,
    ]),
    ...UNITS.map((unit) => [`systemd/${unit}`, `/usr/lib/systemd/system/${unit}`]),
    ...(runtime?.files.map((file) => [join(runtime.folder, file), `${HOME}/node/${file}`]) ?? []),
  ] as [string, string][];
  for (const [from, to] of copies) cpSync(from, join(root, to), { recursive: true, dereference: true });

  const { name, version } = manifest;
  write(`${root}${HOME}/package.json`, `${JSON.stringify({ name, version, type: 'module' })}\n`);
  write(`${root}${HOME}/bin/crawlgate`, readFileSync('scripts/package/launcher.sh', 'utf8'), 0o755);
  write(`${root}${HOME}/bin/copy-secrets`, readFileSync('scripts/package/copy-secrets.sh', 'utf8'), 0o755);
  write(`${root}${DOC}/THIRD-PARTY-LICENSES.txt`, `${licences(runtime)}\n`);
  write(`${root}${DOC}/sbom.cdx.json`, sbom(runtime));
  // It runs as root, so it is a program of its own, which can read no configuration and load no plug-in.
  buildSync({
    entryPoints: ['src/kernel/firewalld/helper.ts'],
    outfile: `${root}${HOME}/dist/firewalld-helper.cjs`,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20.19',
  });
  mkdirSync(`${root}/usr/bin`);
  symlinkSync('../lib/crawlgate/bin/crawlgate', `${root}/usr/bin/crawlgate`);
  execaSync('chmod', ['-R', 'u=rwX,go=rX', root]);
}

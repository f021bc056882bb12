// Builds the packages once, before the first container boots.
import { chmodSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { debianRoot, RELEASES } from '../support/debian.js';
import { CACHE, lacking, ROOT } from '../support/machine.js';

const RUNTIME = `${CACHE}/node24`;
/** The commit of version 0.1.0. */
const RELEASED = 'f7d48a2';

/** For `needs(...)`. */
export const CONTAINER = [
  'root',
  'systemd-nspawn',
  'debootstrap',
  'dpkg-deb',
  'rpmbuild',
  'git',
  `${RUNTIME}/bin/node`,
];

async function buildReleased(out: string) {
  const source = join(out, 'source');
  mkdirSync(source, { recursive: true });
  await execa('git', ['archive', RELEASED], { cwd: ROOT, encoding: 'buffer' }).pipe('tar', ['-xC', source]);
  await execa('npm', ['run', 'package', '--', out], { cwd: source, env: { npm_config_prefer_offline: 'true' } });
  rmSync(source, { recursive: true });
}

/** The folder holds the packages with their Node, those without in `plain/`, and version 0.1.0's in `released/`. */
export default async function setup(project) {
  if (lacking(CONTAINER).length > 0) return;
  const dir = mkdtempSync(join(tmpdir(), 'crawlgate-packages-'));
  chmodSync(dir, 0o755);
  const build = (...args: string[]) => execa('npx', ['tsx', 'scripts/package.ts', ...args], { cwd: ROOT });
  await Promise.all([
    build(dir, '--node', RUNTIME),
    build(join(dir, 'plain'), '--no-node'),
    buildReleased(join(dir, 'released')),
    ...RELEASES.map(debianRoot),
  ]);
  project.provide('packages', dir);
  return () => rmSync(dir, { recursive: true });
}

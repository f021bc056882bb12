import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const ROOT = resolve(import.meta.dirname, '../..');
export const CLI = join(ROOT, 'dist/crawlgate.cjs');

/** Third-party reference data, which is not ours to ship: Google's files, their history, and robots.txt cases. */
export const DATA = process.env.CRAWLGATE_DATA ?? resolve(ROOT, '../shared/data');
export const LATEST = join(DATA, 'google/latest');

/** Where .ci/run keeps Debian systems, and the tools that Debian does not package. */
export const CACHE = '/var/cache/crawlgate-test';

process.env.PATH += `:/usr/sbin:/sbin:${CACHE}/tools/bin`;

const SPECIAL = {
  data: () => existsSync(DATA) || 'the reference data (set CRAWLGATE_DATA)',
  root: () => process.getuid?.() === 0 || 'root',
  namespace: () => spawnSync('unshare', ['-rn', 'ip', 'link']).status === 0 || 'unshare -rn and iproute2',
};

/** Which needs this machine lacks. A need is a program's name or path, or `data`, `root` or `namespace`. */
export function lacking(needs: string[]) {
  return needs
    .map((need) => SPECIAL[need]?.() ?? (spawnSync('sh', ['-c', 'command -v "$0"', need]).status === 0 || need))
    .filter((found) => found !== true);
}

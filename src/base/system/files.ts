import {
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf, fileError } from '../errors.js';
import { grouped } from '../text.js';

export const MIB = 1024 * 1024;

/** A file's bytes, or undefined if there is no such file. */
export function readIfPresent(path: string, limit = 512 * MIB): Buffer | undefined {
  try {
    const stats = statSync(path);
    // A pipe or a device could be read for ever.
    if (!stats.isFile() && path !== '/dev/null') throw new Error('it is not a regular file');
    if (stats.size > limit) throw new Error(`it has ${grouped(stats.size)} bytes; the limit is ${limit / MIB} MiB`);
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw fileError('read', path, error);
  }
}

export function readFile(path: string, limit?: number): Buffer {
  const bytes = readIfPresent(path, limit);
  if (!bytes) throw new Error(`cannot read ${path}: no such file`);
  return bytes;
}

/** Replaces a file whole or not at all, and returns once that would survive a power cut. */
export function writeAtomic(path: string, content: string | Uint8Array): void {
  writeAllAtomic([{ path, content }]);
}

/**
 * The same for several files, none of which is replaced until all are written. A link is followed, and the mode is
 * kept. A temporary name starts with a dot, so that no include pattern matches it.
 */
export function writeAllAtomic(files: readonly { path: string; content: string | Uint8Array }[]): void {
  const suffix = Math.random().toString(36).slice(2);
  const staged = files.map(({ path, content }) => {
    const real = existsSync(path) ? realpathSync(path) : path;
    return { path, content, real, temporary: join(dirname(real), `.${basename(real)}.${suffix}.tmp`) };
  });
  const onEach = (action: (file: (typeof staged)[number]) => void): void => {
    for (const file of staged) change('write', file.path, () => action(file));
  };
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) makeFolder(folder);
  try {
    onEach(({ temporary, real, content }) => {
      writeFileSync(temporary, Buffer.from(content), { flag: 'wx', flush: true });
      if (existsSync(real)) chmodSync(temporary, statSync(real).mode);
    });
    onEach(({ temporary, real }) => renameSync(temporary, real));
  } catch (error) {
    onEach(({ temporary }) => existsSync(temporary) && rmSync(temporary));
    throw error;
  }
  for (const folder of new Set(staged.map(({ real }) => dirname(real)))) flushFolder(folder);
}

function flushFolder(path: string): void {
  const folder = openSync(path, 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** Opens a file for reading and writing, and creates it empty if need be, which takes no space on a disk. */
export function openOrCreate(path: string, mode: number): number {
  makeFolder(dirname(path));
  return change('write', path, () => openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, mode));
}

function makeFolder(path: string): void {
  if (!existsSync(path)) change('create', path, () => mkdirSync(path, { recursive: true }));
}

export function removeFile(path: string): void {
  change('remove', path, () => rmSync(path, { force: true }));
}

/**
 * Root changes a folder as that folder's owner. So `sudo crawlgate approve` leaves nothing that the service cannot
 * rewrite, and follows no link of the service's with root's rights. The fixed umask keeps files open to auditors.
 */
function change<T>(verb: string, path: string, action: () => T): T {
  const umask = process.umask(0o022);
  const [uid, gid] = [process.geteuid?.(), process.getegid?.() ?? 0];
  let owner: { uid: number; gid: number } | undefined;
  try {
    if (uid === 0) owner = ownerOf(verb === 'create' ? path : dirname(path));
    if (owner) {
      process.setegid?.(owner.gid);
      process.seteuid?.(owner.uid);
    }
    return action();
  } catch (error) {
    throw fileError(verb, path, error);
  } finally {
    if (owner) {
      process.seteuid?.(0);
      process.setegid?.(gid);
    }
    process.umask(umask);
  }
}

/** Who owns the nearest folder that exists, unless that is root or the folder is shared, as /tmp is. */
function ownerOf(path: string): { uid: number; gid: number } | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats) return ownerOf(dirname(path));
  return stats.uid === 0 || stats.mode & 0o1000 ? undefined : stats;
}

/** The path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

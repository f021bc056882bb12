import { closeSync, fsyncSync, lstatSync, mkdirSync, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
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
export function writeAtomic(path: string, data: string | Uint8Array): void {
  makeFolder(dirname(path));
  change('write', path, () => {
    writeFileAtomic.sync(path, Buffer.from(data), { chown: false as never });
    const folder = openSync(dirname(path), 'r');
    try {
      fsyncSync(folder);
    } finally {
      closeSync(folder);
    }
  });
}

export function makeFolder(path: string): void {
  change('create', path, () => mkdirSync(path, { recursive: true }));
}

export function removeFile(path: string): void {
  change('remove', path, () => rmSync(path, { force: true }));
}

/**
 * Root changes a folder as that folder's owner. So `sudo crawlgate approve` leaves nothing that the service cannot
 * rewrite, and follows no link of the service's with root's rights. The fixed umask keeps files open to auditors.
 */
function change(verb: string, path: string, action: () => void): void {
  const umask = process.umask(0o022);
  const [uid, gid] = [process.geteuid?.(), process.getegid?.() ?? 0];
  let owner: { uid: number; gid: number } | undefined;
  try {
    if (uid === 0) owner = ownerOf(verb === 'create' ? path : dirname(path));
    if (owner) {
      process.setegid?.(owner.gid);
      process.seteuid?.(owner.uid);
    }
    action();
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

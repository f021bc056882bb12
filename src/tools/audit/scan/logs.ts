import { fstatSync, openSync, readdirSync, readSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../../../base/errors.js';

export interface Log {
  name: string;
  fd: number;
  /** Its size when it was opened, if it is a file. What a server appends later is left out. */
  size: number | undefined;
  /** Threads share a plain file. Anything else is read from start to end. */
  isPlain: boolean;
}

export interface OpenLogs {
  logs: Log[];
  /** The files in a folder that were passed over, because their names show that they are no access logs. */
  skipped: string[];
}

const NO_ACCESS_LOG = /^\.|(?:^|[._-])errors?(?:[._-]|$)|\.(?:pid|lock|html?)$/i;

/** Opens every log, so that a wrong name is told at once, and so that rotation cannot swap one. */
export function openLogs(paths: readonly string[]): OpenLogs {
  const found: OpenLogs = { logs: [], skipped: [] };
  const seen = new Set<string>();
  const add = (path: string): void => {
    const stats = attempt(path, () => statSync(path));
    const identity = `${stats.dev} ${stats.ino}`;
    if (seen.has(identity)) return;
    seen.add(identity);
    if (!stats.isDirectory()) {
      found.logs.push(attempt(path, () => openLog(path)));
      return;
    }
    for (const name of attempt(path, () => readdirSync(path)).sort()) {
      const inner = join(path, name);
      if (NO_ACCESS_LOG.test(name) || !isFileOrFolder(statSync(inner, { throwIfNoEntry: false })))
        found.skipped.push(inner);
      else add(inner);
    }
  };
  for (const path of new Set(paths)) {
    if (path === '-') found.logs.push({ name: 'standard input', fd: 0, size: undefined, isPlain: false });
    else add(path);
  }
  if (found.logs.length === 0) throw new Error(`there is no access log in ${paths.join(', ')}`);
  return found;
}

function isFileOrFolder(stats: Stats | undefined): boolean {
  return stats !== undefined && (stats.isFile() || stats.isDirectory());
}

function attempt<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw fileError('read', path, error);
  }
}

function openLog(name: string): Log {
  const fd = openSync(name, 'r');
  const stats = fstatSync(fd);
  if (!stats.isFile()) return { name, fd, size: undefined, isPlain: false };
  const head = Buffer.alloc(8);
  readSync(fd, head, 0, head.length, 0);
  return { name, fd, size: stats.size, isPlain: stats.size > 0 && decompressorOf(head) === undefined };
}

const SIGNATURES: readonly [start: string, command: string][] = [
  // No text starts with this byte, and a pipe may bring it alone.
  ['\x1f', 'gzip -dc'],
  ['\x28\xb5\x2f\xfd', 'zstd -dc'],
  ['BZh', 'bzip2 -dc'],
  ['\xfd7zXZ', 'xz -dc'],
  ['\x04\x22\x4d\x18', 'lz4 -dc'],
  ['PK\x03\x04', 'unzip -p'],
  ['\xff\xfe', 'iconv -f UTF-16 -t UTF-8'],
  ['\xfe\xff', 'iconv -f UTF-16 -t UTF-8'],
];

/** The command that turns a file with these first bytes into plain text, if it is not that already. */
export function decompressorOf(head: Buffer): string | undefined {
  const text = head.toString('latin1', 0, 8);
  return SIGNATURES.find(([start]) => text.startsWith(start))?.[1];
}

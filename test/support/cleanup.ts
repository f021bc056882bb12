import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const pending: (() => unknown)[] = [];

/** Undoes something when the test or benchmark ends. */
export function later(undo: () => unknown) {
  pending.push(undo);
}

export async function cleanUp() {
  while (pending.length > 0) await pending.pop()?.();
}

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'crawlgate-'));
  chmodSync(dir, 0o755);
  later(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

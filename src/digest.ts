import { createHash } from 'node:crypto';

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** The digest of a list: each line followed by a line feed. */
export function digestOfLines(lines: readonly string[]): string {
  return sha256(lines.map((line) => `${line}\n`).join(''));
}

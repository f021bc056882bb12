import { createHash } from 'node:crypto';
import * as z from 'zod';

export function sha256(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex');
}

/** The digest of a list: each line followed by a line feed. */
export function digestOfLines(lines: readonly string[]): string {
  return sha256(lines.map((line) => `${line}\n`).join(''));
}

export const hashSchema = z.string().regex(/^[0-9a-f]{64}$/);

import { hash } from 'node:crypto';
import * as z from 'zod';

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

/** The digest of a list: each line followed by a line feed. */
export function digestOfLines(lines: readonly string[]): string {
  return sha256([...lines, ''].join('\n'));
}

export const hashSchema = z.string().regex(/^[0-9a-f]{64}$/);

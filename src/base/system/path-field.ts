import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as z from 'zod';

export type PathField = z.ZodType<string, string>;

/** A path in the configuration, which starts at the folder of that file. */
export function pathField(base: string): PathField {
  return z
    .string()
    .regex(/^.+$/, 'expected a path')
    .transform((path) => resolve(base, path.replace(/^~(?=\/|$)/, homedir)));
}

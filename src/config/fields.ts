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

/** Fit for a kernel set, an nginx variable, a Terraform variable and every cloud's names. */
export const listName = z
  .string()
  .regex(/^[a-z][a-z0-9_]{0,63}$/, 'expected a list name of lower-case letters, digits and _, such as search_engines');

/** Fit for a file name and a shell command. */
export const sourceName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, 'expected a source name of lower-case letters, digits, - and _');

import * as z from 'zod';

/** Fit for a kernel set, an nginx variable, a Terraform variable and every cloud's names. */
export const listName = z
  .string()
  .regex(/^[a-z][a-z0-9_]{0,63}$/, 'expected a list name of lower-case letters, digits and _, such as search_engines');

/** Fit for a file name and a shell command. */
export const sourceName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, 'expected a source name of lower-case letters, digits, - and _');

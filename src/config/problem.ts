import * as z from 'zod';
import { UsageError } from '../base/errors.js';
import { oneLine } from '../base/text.js';

type Key = readonly PropertyKey[];

/** A fault at one key. It never repeats a value, which could be a secret. */
export function problem(key: Key, expected: string): UsageError {
  return new UsageError(describe(key, expected));
}

function describe(key: Key, expected: string): string {
  return key.length > 0 ? `${oneLine(z.core.toDotPath(key), 100)}: ${expected}` : expected;
}

export function parseAt<T>(key: Key, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value, { error: nameKnownKeys, jitless: true });
  if (result.success) return result.data;
  const lines = result.error.issues.flatMap((issue) => {
    const at = [...key, ...issue.path];
    if (issue.code === 'unrecognized_keys') return issue.keys.map((name) => describe([...at, name], issue.message));
    const { message } = (issue.code === 'invalid_key' && issue.issues[0]) || issue;
    return describe(at, message.replace(/^Invalid (input|option): /, ''));
  });
  throw new UsageError(lines.join('\n'));
}

function nameKnownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code !== 'unrecognized_keys') return undefined;
  return `unknown key; expected one of ${Object.keys((issue.inst as z.ZodObject).shape).join(', ')}`;
}

import type * as z from 'zod';

/** JSON text as the schema's type, or undefined if it is not that. */
export function parseJsonAs<T>(schema: z.ZodType<T>, text: string): T | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

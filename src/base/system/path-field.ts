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

export interface Command {
  program: string;
  args: string[];
}

/** A command in the configuration. A program with no slash in its name is looked for in PATH. */
export function commandField(path: PathField): z.ZodType<Command, string[]> {
  return z
    .array(z.string(), 'expected a list, the program and then each argument, since there is no shell')
    .min(1)
    .transform(([program = '', ...args]) => ({ program: program.includes('/') ? path.parse(program) : program, args }));
}

import { getSystemErrorMap } from 'node:util';

export const EXIT = { ok: 0, failed: 1, usage: 2, held: 3, finding: 4 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** A bad flag, argument or configuration: exit 2. Any other error is a failed operation: exit 1. */
export class UsageError extends Error {}

/** A target that this user or host has no means to look at, as opposed to one that is wrong. */
export class UnreadableError extends Error {}

export function isNotInstalled(error: unknown): boolean {
  return error instanceof UnreadableError && error.message.includes('not installed');
}

/** The `code` of a system or library error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** "cannot write /x: no space left on device". Node's own text often lacks the path, or names a temporary one. */
export function fileError(verb: string, path: string, error: unknown): Error {
  const { errno = 0, code } = error as NodeJS.ErrnoException;
  const message = `cannot ${verb} ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? messageOf(error)}`;
  return code === 'EACCES' ? new UnreadableError(message) : new Error(message);
}

import * as z from 'zod';

export const alertSchema = z.object({
  /** The same for a condition's first alert, its reminders and its recovery. */
  id: z.string(),
  kind: z.enum(['failed', 'held', 'stale', 'moved', 'exporter', 'pass', 'config', 'first', 'drift', 'retire', 'test']),
  /** The source or exporter concerned. */
  subject: z.string(),
  severity: z.enum(['error', 'warning', 'notice']),
  /** `event` is for something that happened once, and has no recovery. */
  status: z.enum(['firing', 'reminder', 'resolved', 'event']),
  title: z.string(),
  /** The whole message: the title, the cause, and what to do. */
  text: z.string(),
  host: z.string(),
  time: z.iso.datetime(),
});

export type Alert = z.output<typeof alertSchema>;

/** Something that needs a person's attention. */
export interface Condition extends Pick<Alert, 'kind' | 'subject' | 'severity' | 'title'> {
  /** The cause, then what to do. */
  lines: readonly string[];
  /** When this changes, it is news again. */
  variant?: string;
}

export function idOf({ kind, subject }: Pick<Alert, 'kind' | 'subject'>): string {
  return `${kind}:${subject}`;
}

export function textOf({ title, lines }: Condition): string {
  const [cause, ...rest] = lines;
  return [cause ? `${title}. ${cause}` : `${title}.`, ...rest].join('\n');
}

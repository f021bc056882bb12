import { hostname } from 'node:os';
import * as z from 'zod';
import type { Time } from '../base/time.js';

const CONDITIONS = [
  'failed',
  'held',
  'stale',
  'moved',
  'pinned',
  'quiet',
  'exporter',
  'abandoned',
  'blocked',
  'firewall',
  'pass',
  'overdue',
  'config',
  'channel',
] as const;
const EVENTS = [
  'first',
  'adopt',
  'change',
  'approve',
  'rollback',
  'configure',
  'drift',
  'retire',
  'undelivered',
  'test',
] as const;

export const alertSchema = z.object({
  /** The same for a condition's first alert, its reminders and its recovery. */
  id: z.string(),
  kind: z.enum([...CONDITIONS, ...EVENTS]),
  /** The source, exporter or channel concerned. */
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

export const conditionSchema = alertSchema.pick({ kind: true, subject: true, severity: true, title: true }).extend({
  /** The cause, then what to do. */
  lines: z.array(z.string()).readonly(),
  /** When this changes, it is news again. */
  variant: z.string().optional(),
  /** Sources' conditions of one kind and group have one cause, and reach people as one message. */
  group: z.string().optional(),
});

/** Something that needs a person's attention. */
export type Condition = z.output<typeof conditionSchema>;

export function idOf({ kind, subject }: Pick<Alert, 'kind' | 'subject'>): string {
  return `${kind}:${subject}`;
}

export function textOf({ title, lines }: Condition): string {
  const [cause, ...rest] = lines;
  return [cause ? `${title}. ${cause}` : `${title}.`, ...rest].join('\n');
}

export function toAlert(condition: Condition, status: Alert['status'], time: Time): Alert {
  const { kind, subject, severity, title } = condition;
  return {
    id: idOf(condition),
    kind,
    subject,
    severity,
    status,
    title,
    text: textOf(condition),
    host: hostname(),
    time,
  };
}

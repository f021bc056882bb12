import type { JournalEntry } from '../state/journal.js';
import { shortDigest, table } from '../text.js';
import { minuteOf, type Time } from '../time.js';

export interface Filter {
  source?: string | undefined;
  /** Both ends count. */
  since?: Time | undefined;
  until?: Time | undefined;
}

function subjectOf(entry: JournalEntry): string {
  return 'source' in entry ? entry.source : 'target' in entry ? entry.target : '';
}

export function select(entries: readonly JournalEntry[], { source, since, until }: Filter): JournalEntry[] {
  return entries.filter(
    (entry) =>
      (!source || subjectOf(entry) === source) && (!since || entry.time >= since) && (!until || entry.time <= until),
  );
}

export function describeHistory(entries: readonly JournalEntry[]): string[] {
  if (entries.length === 0) return ['The journal has no such entries.'];
  const [header = '', ...rows] = table([
    ['LINE', 'TIME', 'BY', 'ACTION', 'OF', 'DIGEST', 'PREFIXES'],
    ...entries.map((entry) => [
      String(entry.seq),
      minuteOf(entry.time),
      entry.actor,
      entry.action,
      subjectOf(entry),
      'digest' in entry ? shortDigest(entry.digest ?? '') : '',
      'added' in entry ? `+${entry.added} -${entry.removed}` : '',
    ]),
  ]);
  return [
    header,
    ...entries.flatMap(({ reasons }, index) => [rows[index] ?? '', ...reasons.map((line) => `      ${line}`)]),
  ];
}

const COLUMNS = [
  'seq',
  'time',
  'actor',
  'action',
  'source',
  'target',
  'digest',
  'file',
  'added',
  'removed',
  'reasons',
  'hash',
];

export function historyCsv(entries: readonly JournalEntry[]): string[] {
  const rows = entries.map((entry) => {
    const fields: Record<string, unknown> = { ...entry, reasons: entry.reasons.join(' ') };
    return COLUMNS.map((column) => cell(String(fields[column] ?? '')));
  });
  return [COLUMNS, ...rows].map((row) => row.join(','));
}

/** The apostrophe keeps a spreadsheet from running text as a formula. */
function cell(text: string): string {
  const inert = text.replace(/^\s*[=+\-@]/, "'$&");
  return /[",;\t\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

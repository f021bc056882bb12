import { stringify } from 'csv-stringify/sync';
import { describeDefinitions, describeSettings, describeTargets } from './describe.js';
import type { DetailedEntry } from './entries.js';

/** Scripts read these by position, so a new one goes last. */
const COLUMNS = [
  ...['seq', 'time', 'actor', 'action', 'source', 'target', 'digest', 'file', 'added', 'removed', 'reasons', 'hash'],
  ...['by', 'reason', 'origin', 'lists', 'targets'],
];

export function entriesCsv(entries: readonly DetailedEntry[], withPrefixes: boolean): string {
  const rows = entries.map((entry) => ({
    ...entry,
    reasons: entry.reasons.join(' '),
    ...(entry.action === 'configure' && {
      lists: describeDefinitions(entry).join(' '),
      targets: describeTargets(entry).join(' '),
      settings: describeSettings(entry).join(' '),
    }),
    addedPrefixes: entry.prefixes?.added.join(' '),
    removedPrefixes: entry.prefixes?.removed.join(' '),
  }));
  return stringify(rows, {
    header: true,
    columns: [...COLUMNS, ...(withPrefixes ? ['addedPrefixes', 'removedPrefixes'] : []), 'settings'],
    eof: false,
    // A spreadsheet may skip spaces before a formula, and may split a cell at a semicolon or a tab.
    escape_formulas: true,
    cast: { string: (text) => text.trimStart() },
    quoted_match: /[;\t]/,
  });
}

export const NOTICE = 'Written by crawlgate, which overwrites any edit.';

/** A text file's content: each line ended by a line feed. */
export function lines(rows: readonly string[]): string {
  return rows.map((row) => `${row}\n`).join('');
}

import { type Content, html, type Markup } from './markup.js';

/** A heading, what a row shows under it, and its style: `number` aligns right, and `short` never wraps. */
export type Column<T> = [heading: string, cell: (row: T) => Content, style?: 'number' | 'short'];

export function htmlTable<T>(rows: readonly T[], columns: readonly Column<T>[]): Markup {
  const head = columns.map(([heading, , style = '']) => html`<th class="${style}">${heading}</th>`);
  const body = rows.map(
    (row) => html`<tr>${columns.map(([, cell, style = '']) => html`<td class="${style}">${cell(row)}</td>`)}</tr>\n`,
  );
  return html`<div class="table"><table><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table></div>\n`;
}

/** Addresses, paths or digests for a cell: each on a line of its own, in a fixed-width font. */
export function codeLines(texts: readonly string[] = []): Content {
  return texts.map((text) => html`<code>${text}</code>`);
}

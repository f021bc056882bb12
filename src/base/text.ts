const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029](?<![\n\t])/gu;

/** Shows control and direction characters as `\uXXXX`, so that they cannot steer a terminal. JSON stays valid. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Outside text, made one short, harmless line. */
export function oneLine(text: string, limit = 200): string {
  const line = printable(text.slice(0, limit).replace(/\s+/g, ' ').trim());
  return text.length > limit ? `${line}...` : line;
}

export function quote(text: string, limit?: number): string {
  return `"${oneLine(text, limit)}"`;
}

/** 5056 as "5,056". Intl takes 20 ms to load its data, which a small number can do without. */
export function grouped(value: number | bigint): string {
  return value < 1000 ? String(value) : value.toLocaleString('en-US');
}

export function plural(count: number | bigint, one: string, many = `${one}s`): string {
  return `${grouped(count)} ${Number(count) === 1 ? one : many}`;
}

/** "a, b, c and 7 more". */
export function abbreviateList(items: readonly string[], limit = 5): string {
  const shown = items.slice(0, limit).join(', ');
  return items.length > limit ? `${shown} and ${grouped(items.length - limit)} more` : shown;
}

/** Rows as left-aligned columns. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = Math.max(widths[column] ?? 0, cell.length);
    });
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export function shortDigest(digest: string): string {
  return digest.slice(0, 12);
}

/** Indented JSON with a final newline. */
export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** As any system writes it: LF, CRLF, or CR alone. */
export const LINE_END = /\r\n?|\n/g;

/** UTF-8 bytes as text, without a byte order mark. */
export function utf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text; save it as UTF-8');
  }
}

/** The text as one word of a shell command. */
export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

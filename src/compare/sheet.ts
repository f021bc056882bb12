import { CsvError, parse } from 'csv-parse/sync';
import { abbreviateList, plural, quote } from '../text.js';
import { findCandidates, hasNoWords, type Located } from './entries.js';
import { type Doubt, refusedBy, splitCamelCase, wordingOf } from './words.js';

export interface Row {
  line: number;
  cells: readonly string[];
}

interface Column {
  heading: string;
  role: (typeof ROLES)[number][0] | undefined;
  refusal: Doubt | undefined;
}

/** What a column's heading says that it holds, in English or Korean. The first that fits counts. */
const ROLES = [
  ['note', /\b(?:note|comment|remark|description|reason|memo)s?\b|비고|설명|메모|사유/i],
  ['destination', /\bdest|\bdst|목적지|도착/i],
  ['end', /\b(?:end|ending|last|to)(?:\b|ip|addr)|끝|종료|마지막/i],
  ['mask', /mask|(?:^|prefix |cidr )len|bits|마스크|길이/i],
  ['address', /\bip|addr|cidr|prefix|network|subnet|range|start|first|from|source|\bsrc|주소|대역|아이피|시작|출발/i],
] as const;

const FORMULA_ERROR = /^#(?:N\/A|[A-Z/0]+[!?])$/;

/** A word for every address, or the number or formula's error into which a spreadsheet has turned an address. */
const IN_PLACE_OF_ADDRESS = /^(?:(?:any|all|\*|전체|모두|\d[\d,.E+]{4,})$|#\D)/i;

/** How many rows may come before the first address. */
const HEADER_ROWS = 200;

/** The rows of a CSV file, or nothing if no delimiter gives it a header. */
export function readCsv(text: string): Row[] | undefined {
  const options = { relax_column_count: true, relax_quotes: true, ltrim: true, record_delimiter: '\n' };
  const rowsOf = (records: string[][]): Row[] => {
    let next = 1;
    return records.map((cells) => {
      const line = next++;
      for (const cell of cells) if (cell.includes('\n')) next += cell.split('\n').length - 1;
      return { line, cells };
    });
  };
  const start = text.slice(0, 64 * 1024);
  const delimiter = [',', ';', '\t', '|'].find(
    (delimiter) =>
      start.includes(delimiter) &&
      hasHeader(rowsOf(parse(start, { ...options, delimiter, to: HEADER_ROWS, skip_records_with_error: true }))),
  );
  try {
    return delimiter ? rowsOf(parse(text, { ...options, delimiter })) : undefined;
  } catch (error) {
    throw error instanceof CsvError ? new Error(`it is not valid CSV (${error.message})`) : error;
  }
}

/** Whether a header names the column of the first address that has a cell to itself. */
export function hasHeader(rows: readonly Row[]): boolean {
  const top = rows.slice(0, HEADER_ROWS).filter((row) => !isComment(row));
  const first = top.find(({ cells }) => cells.some((cell) => hasAddress(cell) && hasNoWords(cell)));
  return first !== undefined && top.some((row) => row.line < first.line && fits(columnsOf(row), first));
}

/** Reads a table by its header. A later header starts another table. */
export function readSheet(rows: readonly Row[]): { found: Located[]; warnings: string[] } {
  const found: Located[] = [];
  const skipped = new Map<string, number[]>();
  let columns: readonly Column[] = [];
  let header: Column[] | undefined;
  let title: Doubt | undefined;
  for (const row of rows) {
    if (isComment(row)) continue;
    const { line, cells } = row;
    if (header && fits(header, row)) [columns, header] = [header, undefined];
    const inRow = readRow(row, columns, title);
    for (const each of inRow.found) found.push(each);
    for (const heading of inRow.skipped) {
      if (!skipped.has(heading)) skipped.set(heading, []);
      skipped.get(heading)?.push(line);
    }
    if (inRow.found.length > 0) continue;
    const headings = columnsOf(row);
    header = headings ?? header;
    // A title such as "Blocked" applies to the rows below it.
    const { refusal, permits } = wordingOf(headings ? '' : cells.join(' '), line);
    if (refusal || permits) title = refusal;
  }
  const warnings = [...skipped].map(
    ([heading, lines]) =>
      `The addresses in column ${quote(heading, 40)} are not counted (${plural(lines.length, 'line')}: ${abbreviateList(lines.map(String))}).`,
  );
  return { found, warnings };
}

/** The columns that a row would name as a header. */
function columnsOf({ line, cells }: Row): Column[] | undefined {
  const named = cells.filter((cell) => cell.trim());
  if (named.length < 2 || named.some((cell) => hasAddress(cell) || /^\d+$/.test(cell))) return undefined;
  const columns = cells.map((heading): Column => {
    const words = splitCamelCase(heading).replaceAll('_', ' ');
    const role = ROLES.find(([, pattern]) => pattern.test(words))?.[0];
    return { heading, role, refusal: wordingOf(heading, line).refusal };
  });
  return columns.some(({ role }) => role === 'address') ? columns : undefined;
}

function fits(columns: readonly Column[] | undefined, { cells }: Row): boolean {
  return cells.length > 1 && cells.some((cell, index) => columns?.[index]?.role && hasAddress(cell));
}

function hasAddress(cell: string): boolean {
  return findCandidates(cell).length > 0;
}

/** "#", "#3" or "#N/A" in a first column is a heading, a row's number or a formula's error. */
function isComment({ cells: [first = ''] }: Row): boolean {
  return /^\s*#(?!\s*$|\d+(?![\w.:]))/.test(first) && !FORMULA_ERROR.test(first);
}

/**
 * A row's candidates, and the headings of the notes and destinations that hold an address. Beside an entry such an
 * address is a comment. With no entry it may be one in the wrong column, so it is listed.
 */
function readRow(row: Row, columns: readonly Column[], title?: Doubt): { found: Located[]; skipped: string[] } {
  const { line } = row;
  const found: Located[] = [];
  const skipped: string[] = [];
  const rowRefusal = refusalIn(row, columns) ?? title;
  const asides: Located[] = [];
  const lacksMask = columns.some(({ role }, index) => role === 'mask' && !row.cells[index]?.trim());
  for (const [index, cell] of joinCells(row, columns).entries()) {
    const { heading = '', role, refusal = rowRefusal } = columns[index] ?? {};
    const candidates = findCandidates(cell, role === 'address' && hasNoWords(cell));
    if (role === 'note' || role === 'destination') {
      if (candidates.length > 0) skipped.push(heading);
      for (const { text } of candidates)
        asides.push({ text, index: 0, line, fault: `is in the column ${quote(heading, 40)}, in a row with no entry` });
      continue;
    }
    if (role === 'address' && candidates.length === 0 && IN_PLACE_OF_ADDRESS.test(cell))
      found.push({ text: cell, index: 0, line, fault: 'is not an address' });
    const unnamed = role === 'address' ? undefined : 'is in a column whose heading does not say that it is allowed';
    const fault = refusal ? refusedBy(refusal, line) : unnamed;
    for (const each of candidates) {
      if (lacksMask && each.single) each.fault ??= 'has an empty mask cell; it was read as one address';
      found.push(Object.assign(each, { line }, fault && { fault, range: undefined }));
    }
  }
  return found.length > 0 ? { found, skipped } : { found: asides, skipped: [] };
}

/** A word of refusal in any cell, "no" under a heading such as "Allowed", or "yes" under one such as "Blocked". */
function refusalIn({ line, cells }: Row, columns: readonly Column[]): Doubt | undefined {
  for (const [index, cell] of cells.entries()) {
    const { heading = '', role, refusal: refusing } = columns[index] ?? {};
    const isOff = refusing
      ? /^(?:y|yes|true|o|1|예)$/i.test(cell)
      : /^(?:n|no|false|off|x|0|아니[오요])$/i.test(cell) && /allow|permit|enable|active|허용|사용/i.test(heading);
    if (isOff) return { word: `${heading.slice(0, 40)}: ${cell}`, line };
    const { refusal, negation } = wordingOf(cell, line);
    const doubt = refusal ?? (role === 'note' || FORMULA_ERROR.test(cell) ? undefined : negation);
    if (doubt) return doubt;
  }
  return undefined;
}

/** Moves a mask or a range's end into the cell of its address: the nearest to its left, or else the first. */
function joinCells({ cells }: Row, columns: readonly Column[]): string[] {
  const joined = cells.map((cell) => (FORMULA_ERROR.test(cell) ? cell : cell.replace(/#(?!\d).*/g, '').trim()));
  let start = columns.findIndex(({ role }, index) => role === 'address' && joined[index]);
  for (const [index, cell] of joined.entries()) {
    const role = columns[index]?.role;
    const isLength =
      role === 'mask' ? cell !== '' : role === 'address' && /^(?:\/?\d{1,3}(?:\.0+)?|255\.[\d.]+)$/.test(cell);
    const isEnd = role === 'end' && hasAddress(cell);
    const address = joined[start] ?? '';
    if ((isLength || isEnd) && index !== start && /^[\da-f.:]+$/i.test(address)) {
      joined[start] = isEnd ? `${address}-${cell}` : `${address}/${cell.replace(/^\/?(\d+)\.0+$|^\//, '$1')}`;
      joined[index] = '';
    } else if (isLength && address.includes('/')) joined[index] = '';
    else if (role === 'address' && /[.:]/.test(cell)) start = index;
  }
  return joined;
}

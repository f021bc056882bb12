import { CsvError, parse } from 'csv-parse/sync';
import { abbreviateList, plural, quote } from '../../base/text.js';
import { findCandidates, hasNoWords, type Located } from './entries.js';
import { type Heading, STATUS, turnsRowOff } from './row-status.js';
import { type Doubt, INBOUND, refusedBy, STAND_IN, splitCamelCase, wordingOf } from './words.js';

export interface Row {
  line: number;
  cells: readonly string[];
}

interface Column extends Heading {
  role: (typeof ROLES)[number][0] | undefined;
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

/** A host name, or the number or formula's error into which a spreadsheet has turned an address. */
const NO_ADDRESS = /^(?:[\w.*-]+\.[a-z]{2,}$|\d[\d,.E+]{4,}$|#\D)/i;
/** A stand-in that is a whole cell, or one item of it. */
const STAND_IN_ITEM = new RegExp(
  String.raw`(?:^|[,;\n] ?)(${STAND_IN})(?: ?(?:\(.{0,40}\)|ip\w*|address\w*|대역|허용))?(?:$|[,;\n])`,
  'i',
);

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
export function readSheet(rows: readonly Row[], addressesOnly: boolean): { found: Located[]; warnings: string[] } {
  const found: Located[] = [];
  const skipped = new Map<string, number[]>();
  let columns: readonly Column[] = [];
  let header: { row: Row; columns: Column[] } | undefined;
  let title: Doubt | undefined;
  // A title such as "Blocked" applies to the rows below it.
  const readTitle = ({ line, cells }: Row): void => {
    const text = cells.join(' ');
    const { refusal, outbound, permits } = wordingOf(text, line);
    if (refusal || outbound || permits || INBOUND.test(text)) title = refusal ?? outbound;
  };
  for (const row of rows) {
    if (isComment(row)) continue;
    const { line, cells } = row;
    const headings = columnsOf(row);
    if (header && (headings || cells.some(hasAddress))) {
      // What looked like a header, and has no rows of its own, is a title.
      if (fits(header.columns, row)) columns = header.columns;
      else readTitle(header.row);
      header = undefined;
    }
    const refusal = refusalIn(row, columns) ?? title ?? (startsWithHash(row) ? { word: '#', line } : undefined);
    const inRow = readRow(row, columns, (column) => (addressesOnly ? undefined : (column?.refusal ?? refusal)));
    for (const each of inRow.found) found.push(each);
    for (const heading of inRow.skipped) {
      if (!skipped.has(heading)) skipped.set(heading, []);
      skipped.get(heading)?.push(line);
    }
    if (inRow.found.length > 0) continue;
    if (headings) header = { row, columns: headings };
    else readTitle(row);
  }
  const warnings = [...skipped].map(
    ([heading, lines]) =>
      `The addresses in column ${quote(heading, 40)} are not counted (${plural(lines.length, 'line')}: ${abbreviateList(lines.map(String))}).`,
  );
  return { found, warnings };
}

/** The columns that a row would name as a header. A number is no heading, and nor is a piece of a program's syntax. */
function columnsOf({ line, cells }: Row): Column[] | undefined {
  const named = cells.filter((cell) => cell.trim());
  if (named.length < 2 || named.some((cell) => hasAddress(cell) || /^\d+$|[{}]|\w ?= ?[["]/.test(cell)))
    return undefined;
  const columns = cells.map((heading): Column => {
    const words = splitCamelCase(heading).replaceAll('_', ' ');
    const role = ROLES.find(([, pattern]) => pattern.test(words))?.[0];
    return { heading, role, refusal: wordingOf(heading, line).refusal, isStatus: STATUS.test(words.trim()) };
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
function startsWithHash({ cells: [first = ''] }: Row): boolean {
  return /^\s*#(?!\s*$|\d+(?![\w.:]))/.test(first) && !FORMULA_ERROR.test(first);
}

/** `#INC-12` may be a ticket's number, so a row with an address in a cell or line of its own after that is read. */
function isComment(row: Row): boolean {
  if (!startsWithHash(row)) return false;
  const [first = '', ...rest] = row.cells.flatMap((cell) => cell.split('\n'));
  return hasAddress(first) || !rest.some((cell) => hasAddress(cell) && hasNoWords(cell));
}

/**
 * A row's candidates, and the headings of the notes and destinations that hold an address. Beside an entry such an
 * address is a comment. With no entry it may be one in the wrong column, so it is listed.
 */
function readRow(
  row: Row,
  columns: readonly Column[],
  refusalOf: (column: Column | undefined) => Doubt | undefined,
): { found: Located[]; skipped: string[] } {
  const { line } = row;
  const found: Located[] = [];
  const skipped: string[] = [];
  const asides: Located[] = [];
  const lacksMask = columns.some(({ role }, index) => role === 'mask' && !row.cells[index]?.trim());
  for (const [index, cell] of joinCells(row, columns).entries()) {
    const { heading = '', role } = columns[index] ?? {};
    const refusal = refusalOf(columns[index]);
    const candidates = findCandidates(cell, role === 'address' && hasNoWords(cell));
    if (role === 'note' || role === 'destination') {
      if (candidates.length > 0) skipped.push(heading);
      for (const { text } of candidates)
        asides.push({ text, index: 0, line, fault: `is in the column ${quote(heading, 40)}, in a row with no entry` });
      continue;
    }
    // To refuse everyone else is what an allowlist is for.
    const standIn = refusal && refusal.word !== '#' ? undefined : STAND_IN_ITEM.exec(cell)?.[1];
    const text = standIn ?? (candidates.length === 0 && NO_ADDRESS.test(cell) && cell);
    if (role === 'address' && text) found.push({ text, index: 0, line, fault: 'is not an address' });
    const unnamed = role === 'address' ? undefined : 'is in a column whose heading does not say that it is allowed';
    const fault = refusal ? refusedBy(refusal, line) : unnamed;
    for (const each of candidates) {
      if (lacksMask && each.single) each.fault ??= 'has an empty mask cell; it was read as one address';
      found.push(Object.assign(each, { line }, fault && { fault, range: undefined }));
    }
  }
  return found.length > 0 ? { found, skipped } : { found: asides, skipped: [] };
}

/** A word of refusal in any cell, or a value that turns the row off. */
function refusalIn({ line, cells }: Row, columns: readonly Column[]): Doubt | undefined {
  for (const [index, cell] of cells.entries()) {
    const [column, value] = [columns[index], cell.trim()];
    const { refusal, negation, outbound } = wordingOf(value, line);
    if (refusal) return refusal;
    // A column such as "IPs allowed" holds entries, and no status.
    if (column && turnsRowOff(column, value) && !hasAddress(value) && !STAND_IN_ITEM.test(value))
      return { word: `${column.heading.slice(0, 40)}: ${value.slice(0, 40)}`, line };
    const doubt = outbound?.word === value ? outbound : negation;
    if (doubt && column?.role !== 'note' && !FORMULA_ERROR.test(cell)) return doubt;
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

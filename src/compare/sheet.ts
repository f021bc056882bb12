import { findEntries, isOnlyEntries } from './entries.js';

/** A piece of the file that may hold entries. */
export interface Passage {
  line: number;
  text: string;
}

interface Row {
  line: number;
  cells: string[];
}

/** What a column's heading says that it holds, in English or Korean. The first that fits counts. */
const ROLES = [
  ['skip', /note|comment|remark|descr|reason|date|version|\bdest|\bdst|비고|설명|메모|사유|일자|날짜|목적|도착/i],
  ['end', /\b(?:end|last|to)(?:\b|ip|addr)|끝|종료|마지막/i],
  ['mask', /mask|length|bits|마스크|길이/i],
  ['address', /\bip|addr|cidr|prefix|network|subnet|range|start|first|from|주소|대역|아이피|시작|출발/i],
] as const;
type Role = (typeof ROLES)[number][0] | undefined;

/** The cells of a spreadsheet that hold its addresses, or nothing if the text has no header that names such a column. */
export function readSheet(text: string): Passage[] | undefined {
  for (const delimiter of [',', ';', '\t', '|'].filter((char) => text.includes(char))) {
    const rows = readRows(text, delimiter);
    const start = rows.findIndex(
      ({ cells }) => cells.some((cell) => isOnlyEntries(cell) && hasEntry(cell)) && !isComment(cells),
    );
    const header = rows.slice(0, Math.max(0, start)).findLast(({ cells }) => isHeader(cells));
    if (!header || (rows[start] as Row).cells.length < 2) continue;
    const roles = header.cells.map(roleOf);
    return rows
      .filter(({ line, cells }) => line > header.line && !isComment(cells))
      .flatMap((row) => passagesOf(row, roles));
  }
  return undefined;
}

function roleOf(heading: string): Role {
  const spaced = heading.replace(/_|(?<=[a-z])(?=[A-Z])/g, ' ');
  return ROLES.find(([, words]) => words.test(spaced))?.[0];
}

function hasEntry(cell: string): boolean {
  return findEntries(cell).length > 0;
}

function isHeader(cells: readonly string[]): boolean {
  const named = cells.filter((cell) => cell.trim());
  return named.length > 1 && !named.some(hasEntry) && named.some((cell) => roleOf(cell) === 'address');
}

/** "#3" in a first column is a row's number. */
function isComment([first = '']: readonly string[]): boolean {
  return /^\s*#(?!\d+$)/.test(first);
}

/** A row's addresses, each joined to the range's end or the mask that another column gives. */
function passagesOf({ line, cells }: Row, roles: readonly Role[]): Passage[] {
  const passages: Passage[] = [];
  for (const column of new Set([roles.indexOf('address'), ...cells.keys()])) {
    const [text, role, open] = [cells[column]?.replace(/#.*/g, '').trim(), roles[column], passages.at(-1)];
    if (!text || role === 'skip') continue;
    const bare = open !== undefined && !/[/\s~-]/.test(open.text);
    const isLength = role === 'mask' || (role === 'address' && /^(?:\/?\d{1,3}|255\.[\d.]+)$/.test(text));
    if (isLength) {
      if (bare) open.text += `/${text.replace(/^\//, '')}`;
    } else if (role === 'end' && bare && hasEntry(text)) open.text += `-${text}`;
    else if (hasEntry(text) && (role === 'address' || isOnlyEntries(text))) passages.push({ line, text });
  }
  return passages;
}

/** RFC 4180: a quoted cell may hold the delimiter, doubled quotes and line breaks. */
function readRows(text: string, delimiter: string): Row[] {
  const cell = new RegExp(` *(?:"([^"]*(?:""[^"]*)*)" *|([^${delimiter}\\n]*))([${delimiter}\\n]|$)`, 'gy');
  const rows: Row[] = [];
  let row: Row = { line: 1, cells: [] };
  let line = 1;
  for (const [whole, quoted, plain = '', end] of text.matchAll(cell)) {
    row.cells.push(quoted ?? plain);
    line += whole.split('\n').length - 1;
    if (end === delimiter) continue;
    rows.push(row);
    row = { line, cells: [] };
  }
  return rows;
}

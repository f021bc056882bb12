import { posix } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { messageOf } from '../../base/errors.js';
import { grouped, oneLine } from '../../base/text.js';

const MAX_UNPACKED_MIB = 64;
/** Rows times columns, over all sheets. The library fills in every empty cell up to the last one. */
const MAX_CELLS = 10_000_000;
const TOO_LARGE = `it is too large: the limit is ${MAX_UNPACKED_MIB} MiB once unpacked`;
/** A row or a cell. Groups: its column, its row, and the slash if it closes itself. */
const POSITION = /<(?:[^\s<:]+:)?(?:row|c)(?=\s)[^<]*?\sr\s*=\s*["']([A-Za-z]*)([^"'<]*)["'][^<>/]{0,200}(\/?)/g;

/** A font that strikes text out, in a cell's style, a part of its text or a conditional format. */
const STRIKE = /<(?:\w+:)?strike(?:\s+val=["'](?:1|true)["'])?\s*\/?>/;

export interface Worksheet {
  name: string;
  rows: string[][];
  /** Anywhere in the workbook. The library gives no styles. */
  hasStruckText: boolean;
}

/** The XML of a workbook's files, by their paths. */
type Parts = ReadonlyMap<string, string>;

/** A merged cell's first column, and its first and last row, counted from 1. */
interface Merge {
  column: number;
  first: number;
  last: number;
}

class TooLargeError extends Error {}

/** Every sheet of an .xlsx file, as text. */
export async function readWorksheets(bytes: Buffer): Promise<Worksheet[]> {
  try {
    const parts = unpack(bytes);
    const sheets = await readWorkbook(new Blob([bytes]), { parseNumber: (digits) => digits });
    const merges = mergesOf(parts);
    const hasStruckText = [...parts.values()].some((xml) => STRIKE.test(xml));
    // A chart sheet has no data.
    const worksheets = sheets.map(({ sheet, data = [] }, index) => {
      const rows = data.map((cells) =>
        cells.map((cell) => (cell === null || cell instanceof Date ? '' : String(cell))),
      );
      fillDown(rows, merges[index] ?? []);
      return { name: sheet, rows, hasStruckText };
    });
    // Many cells can share one long string, which the file holds once.
    const length = worksheets.flatMap(({ rows }) => rows).reduce((sum, cells) => sum + lengthOf(cells), 0);
    if (length > MAX_UNPACKED_MIB * 2 ** 20) throw new TooLargeError(TOO_LARGE);
    return worksheets;
  } catch (error) {
    if (error instanceof TooLargeError) throw error;
    throw new Error(`it is a zip file, but no readable .xlsx workbook (${oneLine(messageOf(error))})`);
  }
}

function lengthOf(cells: readonly string[]): number {
  return cells.reduce((sum, cell) => sum + cell.length, 0);
}

/** For each sheet in order, its merged cells, which the library does not give. */
function mergesOf(parts: Parts): Merge[][] {
  const tags = (path: string, name: string): string[] =>
    parts.get(path)?.match(new RegExp(String.raw`<(?:\w+:)?${name}\s[^<]*`, 'g')) ?? [];
  const attribute = (tag: string, name: string): string =>
    new RegExp(String.raw`[\s:]${name}\s*=\s*["']([^"']*)`).exec(tag)?.[1] ?? '';
  const links = tags('xl/_rels/workbook.xml.rels', 'Relationship');
  const targets = new Map(links.map((link) => [attribute(link, 'Id'), attribute(link, 'Target')]));
  return tags('xl/workbook.xml', 'sheet').map((sheet) => {
    const path = posix.resolve('/xl', targets.get(attribute(sheet, 'id')) ?? '').slice(1);
    return tags(path, 'mergeCell').map((merge) => {
      const [, letters = '', first, last] = /^([A-Z]+)(\d+):[A-Z]+(\d+)$/.exec(attribute(merge, 'ref')) ?? [];
      return { column: columnOf(letters), first: Number(first), last: Number(last) };
    });
  });
}

/** A file keeps a merged cell's value in its first row alone. */
function fillDown(rows: string[][], merges: readonly Merge[]): void {
  let filled = 0;
  for (const { column, first, last } of merges) {
    const value = rows[first - 1]?.[column - 1];
    if (!value) continue;
    for (const cells of rows.slice(first, last)) cells[column - 1] = value;
    filled += Math.min(last, rows.length) - first;
    if (filled > MAX_CELLS) throw new Error('its merged cells overlap');
  }
}

/** A small file can unpack to gigabytes, or name a cell far away. fflate keeps no more of a part than its stated size. */
function unpack(bytes: Buffer): Parts {
  let size = 0;
  const files = unzipSync(bytes, {
    filter({ name, size: packed, originalSize }): boolean {
      if (!/\.(xml|rels)$/.test(name)) return false;
      size += Math.max(packed, originalSize);
      if (size <= MAX_UNPACKED_MIB * 2 ** 20) return true;
      throw new TooLargeError(TOO_LARGE);
    },
  });
  const parts = new Map(Object.entries(files).map(([path, file]) => [path, strFromU8(file)]));
  const cells = [...parts.values()].reduce((sum, part) => sum + cellsIn(part), 0);
  // A row number that is no number gives NaN, and is refused too.
  if (!(cells <= MAX_CELLS)) {
    throw new TooLargeError(`its sheets span over ${grouped(MAX_CELLS)} cells; delete far rows and columns`);
  }
  return parts;
}

function cellsIn(xml: string): number {
  let [rows, columns] = [0, 1];
  // A cell that closes itself is empty, and is not filled in.
  for (const [, letters = '', row, empty] of xml.matchAll(POSITION)) {
    rows = Math.max(rows, Number(row));
    if (!empty) columns = Math.max(columns, columnOf(letters));
  }
  return rows * columns;
}

function columnOf(letters: string): number {
  return [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
}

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

export interface Worksheet {
  name: string;
  rows: string[][];
}

class TooLargeError extends Error {}

/** Every sheet of an .xlsx file, as text. */
export async function readWorksheets(bytes: Buffer): Promise<Worksheet[]> {
  try {
    checkSize(bytes);
    const sheets = await readWorkbook(new Blob([bytes]), { parseNumber: (digits) => digits });
    // Many cells can share one long string, which the file holds once.
    const length = sheets.flatMap(({ data }) => data).reduce((sum, cells) => sum + lengthOf(cells), 0);
    if (length > MAX_UNPACKED_MIB * 2 ** 20) throw new TooLargeError(TOO_LARGE);
    return sheets.map(({ sheet, data }) => ({
      name: sheet,
      rows: data.map((cells) => cells.map((cell) => (cell === null || cell instanceof Date ? '' : String(cell)))),
    }));
  } catch (error) {
    if (error instanceof TooLargeError) throw error;
    throw new Error(`it is a zip file, but no readable .xlsx workbook (${oneLine(messageOf(error))})`);
  }
}

function lengthOf(cells: readonly unknown[]): number {
  return cells.reduce<number>((sum, cell) => sum + (typeof cell === 'string' ? cell.length : 0), 0);
}

/** A small file can unpack to gigabytes, or name a cell far away. fflate keeps no more of a part than its stated size. */
function checkSize(bytes: Buffer): void {
  let size = 0;
  const parts = unzipSync(bytes, {
    filter({ name, size: packed, originalSize }): boolean {
      if (!/\.(xml|rels)$/.test(name)) return false;
      size += Math.max(packed, originalSize);
      if (size <= MAX_UNPACKED_MIB * 2 ** 20) return true;
      throw new TooLargeError(TOO_LARGE);
    },
  });
  const cells = Object.values(parts).reduce((sum, part) => sum + cellsIn(strFromU8(part)), 0);
  // A row number that is no number gives NaN, and is refused too.
  if (!(cells <= MAX_CELLS)) {
    throw new TooLargeError(`its sheets span over ${grouped(MAX_CELLS)} cells; delete far rows and columns`);
  }
}

function cellsIn(xml: string): number {
  let [rows, columns] = [0, 1];
  // A cell that closes itself is empty, and is not filled in.
  for (const [, letters = '', row, empty] of xml.matchAll(POSITION)) {
    rows = Math.max(rows, Number(row));
    const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0);
    if (!empty) columns = Math.max(columns, column);
  }
  return rows * columns;
}

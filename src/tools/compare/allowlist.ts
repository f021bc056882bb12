import type { TextDecoder } from 'node:util';
import type { Range } from '../../base/ip/ranges.js';
import { grouped, LINE_END } from '../../base/text.js';
import type { Located } from './entries.js';
import type { Line } from './lines.js';
import { hasHeader, readCsv, readSheet } from './sheet.js';
import { readText } from './text.js';
import { wordingOf } from './words.js';
import type { Worksheet } from './workbook.js';

const LONGEST_LINE = 1024 * 1024;
const MAX_LINES = 500_000;
const MAX_ADDRESSES = 500_000;

export const NOT_JUDGED = 'is in no form that is read exactly';

/** What a text, a table or a workbook's sheet holds. */
type Reading = { found: Located[]; unjudged?: Line[]; warnings?: string[]; sheet?: string };

export interface Place {
  /** In a workbook, the row. */
  line: number;
  sheet?: string | undefined;
}

export interface AllowedEntry extends Place {
  text: string;
  range: Range;
}

export interface Fault extends Place {
  text: string;
  fault: string;
}

export interface Allowlist {
  entries: AllowedEntry[];
  faults: Fault[];
  /** The lines that may be rules. */
  unjudged: Fault[];
  warnings: string[];
}

/** Reads a workbook, or a text file in the decoder's encoding. */
export async function readAllowlist(bytes: Buffer, decoder: TextDecoder, addressesOnly: boolean): Promise<Allowlist> {
  const signature = bytes.toString('hex', 0, 4);
  if (signature === 'd0cf11e0')
    throw new Error('it is an .xls file or has a password; save it as a plain .xlsx or CSV');
  if (signature !== '504b0304') return parseAllowlist(decode(bytes, decoder), addressesOnly);
  // Loaded here, since the workbook libraries would slow every comparison of a text file.
  const worksheets = await (await import('./workbook.js')).readWorksheets(bytes);
  checkAddressCount(worksheets.flatMap(({ rows }) => rows.flat().filter(Boolean)).join(' '));
  return allowlistOf(worksheets.map((worksheet) => readWorksheet(worksheet, addressesOnly)));
}

/** Reads a plain list, a CSV file or a configuration. */
export function parseAllowlist(content: string, addressesOnly = false): Allowlist {
  const text = normalize(content);
  const lines = text.split('\n', MAX_LINES + 2);
  if (lines.length > MAX_LINES + 1) throw new Error(`it is too long: the limit is ${grouped(MAX_LINES)} lines`);
  const long = lines.findIndex((line) => line.length > LONGEST_LINE);
  if (long >= 0) throw new Error(`line ${long + 1} is over 1 MiB; give one entry a line`);
  checkAddressCount(text);
  const rows = readCsv(text);
  return allowlistOf([rows ? readSheet(rows, addressesOnly) : readText(text, addressesOnly)]);
}

/** Each address takes about a kilobyte, so they are counted roughly before any is read. */
function checkAddressCount(text: string): void {
  if (text.split(/[.:][\da-f]*[.:][\w.:]*/i, MAX_ADDRESSES + 2).length <= MAX_ADDRESSES + 1) return;
  throw new Error(`it is too long: the limit is ${grouped(MAX_ADDRESSES)} addresses`);
}

function decode(bytes: Buffer, decoder: TextDecoder): string {
  try {
    const text = decoder.decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // The message below names the cause.
  }
  const examples = 'euc-kr for CSV from Korean Excel, or utf-16le for "Unicode text"';
  throw new Error(
    `it is not ${decoder.encoding.toUpperCase()} text; name its encoding with --encoding, such as ${examples}`,
  );
}

/** Full-width digits, no-break spaces and invisible characters come along when a list is pasted from a document. */
function normalize(text: string): string {
  return text
    .normalize('NFKC')
    .replace(LINE_END, '\n')
    .replace(/\p{Cf}/gu, '');
}

function readWorksheet({ name, rows: values, hasStruckText }: Worksheet, addressesOnly: boolean): Reading {
  const rows = values.map((cells, index) => ({ line: index + 1, cells: cells.map((cell) => cell && normalize(cell)) }));
  const asText = (): string => rows.map(({ cells }) => cells.join('\t').replaceAll('\n', ' ').trim()).join('\n');
  const reading: Reading = hasHeader(rows) ? readSheet(rows, addressesOnly) : readText(asText(), addressesOnly);
  // A row with no address is a title or a remark, however it is written.
  reading.unjudged &&= reading.unjudged.filter(({ candidates }) => candidates.length > 0);
  const { refusal, outbound } = wordingOf(name, 0);
  const word = addressesOnly ? undefined : (refusal ?? outbound)?.word;
  if (word) {
    const fault = `is in a sheet named "${word}", so it is not counted as allowed`;
    reading.found = reading.found.map((each) => ({ ...each, fault, range: undefined }));
  }
  if (hasStruckText && !addressesOnly && reading.found.length > 0) {
    const fault = 'is in a workbook with struck-out text, which may turn an entry off; delete that text and its format';
    reading.found.push({ text: name, index: 0, line: 1, fault });
  }
  return { ...reading, sheet: name };
}

function allowlistOf(readings: readonly Reading[]): Allowlist {
  const list: Allowlist = { entries: [], faults: [], unjudged: [], warnings: [] };
  for (const { found, unjudged = [], warnings = [], sheet } of readings) {
    for (const { line, text, range, fault } of found) {
      if (fault) list.faults.push({ line, sheet, text, fault });
      if (range) list.entries.push({ line, sheet, text, range });
    }
    for (const { line, text } of unjudged) list.unjudged.push({ line, sheet, text: text.trim(), fault: NOT_JUDGED });
    list.warnings.push(...warnings);
  }
  return list;
}

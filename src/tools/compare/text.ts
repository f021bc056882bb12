import type { Located } from './entries.js';
import { FORMS, type Form } from './forms.js';
import { ADDRESS, type Line, linesOf } from './lines.js';
import { plainListReader } from './plain-list.js';
import { type Doubt, refusedBy } from './words.js';

interface TextReading {
  found: Located[];
  /** The lines that are not in the file's form. Their addresses are counted, whatever the lines do with them. */
  unjudged: Line[];
}

/** Gives a line's addresses, or nothing if the line is not in the reader's form. */
type Reader = (line: Line) => Located[] | undefined;

/** Reads a file in the form that fits the most of its lines. */
export function readText(text: string, addressesOnly: boolean): TextReading {
  const lines = linesOf(text);
  if (addressesOnly) return { found: lines.flatMap(addressesIn), unjudged: [] };
  let best = readWith(plainListReader(), lines);
  for (const form of FORMS) {
    if (best.unjudged.length === 0) break;
    const reading = (form.marker?.test(text) ?? true) ? readWith(formReader(form), lines) : best;
    if (reading.unjudged.length <= best.unjudged.length) best = reading;
  }
  return best;
}

function readWith(read: Reader, lines: readonly Line[]): TextReading {
  const unjudged: Line[] = [];
  const found = lines.flatMap((line) => {
    const known = read(line);
    if (!known) unjudged.push(line);
    return known ?? addressesIn(line);
  });
  return { found, unjudged };
}

function addressesIn({ line, candidates }: Line): Located[] {
  return candidates.map((candidate) => ({ ...candidate, line }));
}

/** A line is in a form if it is nothing but the form's statements. */
function formReader({ statements, refusal = '(?!)', end = '(?!)' }: Form): Reader {
  const source = String.raw`\s*(?:(${end})|${refusal}|${statements.join('|')})`;
  const statement = new RegExp(source.replaceAll('@', ADDRESS).replaceAll(' ', String.raw`\s+`), 'giy');
  let ended: Doubt | undefined;
  return (each) => {
    const { line, shape } = each;
    const matches = [...shape.matchAll(statement)];
    if (matches.reduce((length, [text]) => length + text.length, 0) < shape.length) return undefined;
    const doubts = matches.flatMap(([text, last, ...words]) => {
      if (last) ended ??= { word: last, line };
      const word = words.find(Boolean);
      return Array<Doubt | undefined>(text.split(ADDRESS).length - 1).fill(word ? { word, line } : ended);
    });
    return addressesIn(each).map((found, index) => {
      const doubt = doubts[index];
      return doubt ? { ...found, fault: refusedBy(doubt, line), range: undefined } : found;
    });
  };
}

import { W3C_FIELDS } from './builtin.js';
import { cloudFrontDecoded, type Layout, patternLayout } from './layout.js';

/** Starts the line that names the fields of the lines after it. */
export const FIELDS_DIRECTIVE = '#Fields:';

/** A word, or text in quotes that holds a space. */
const FIELD = String.raw`[^ \t\r\n]+|"[^" \n]* [^"\n]*"`;

/** The layout that a `#Fields` line describes, as IIS and CloudFront write it. */
export function w3cLayout(fields: string): Layout {
  const groups: Partial<Record<(typeof W3C_FIELDS)[string], number>> = {};
  let groupCount = 0;
  const patterns = fields
    .toLowerCase()
    .trim()
    .split(/\s+/, 200)
    .map((name) => {
      const role = Object.hasOwn(W3C_FIELDS, name) ? W3C_FIELDS[name] : undefined;
      if (role) groups[role] = ++groupCount;
      return role ? `(${role === 'date' ? '[\\d-]+' : FIELD})` : `(?:${FIELD})`;
    });
  const { date = 0, clock = 0 } = groups;
  return patternLayout('w3c', `(?!#)${patterns.join('[ \\t]')}`, groups, {
    // CloudFront writes a space as %20, and IIS as "+".
    decodeAgent: fields.includes('x-edge-')
      ? cloudFrontDecoded
      : (agent): string => agent.replace(/^"|"$/g, '').replace(/\+(?!http)|%20/g, ' '),
    timeOf: (match) => (date && clock ? `${match[date]}T${match[clock]}Z` : ''),
  });
}

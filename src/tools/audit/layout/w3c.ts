import { mayNameClient } from './doubt.js';
import { cloudFrontDecoded, type Field, fieldLayout, type Groups, type Layout, splitter } from './layout.js';

/** Starts the line that names the fields of the lines after it. */
export const FIELDS_DIRECTIVE = '#Fields:';

/** The fields of that line, in lower case. */
const FIELDS = new Map<string, Field>([
  ['c-ip', 'client'],
  ['x-forwarded-for', 'forwarded'],
  ['cs(x-forwarded-for)', 'forwarded'],
  ['cs(user-agent)', 'agent'],
  ['date', 'date'],
  ['time', 'clock'],
  ['sc-status', 'status'],
  ['cs-uri', 'target'],
  ['cs-uri-stem', 'target'],
  ['cs-uri-query', 'query'],
]);

/** A word, or text in quotes that holds a space. */
const VALUE = String.raw`[^ \t\r\n]+|"[^" \n]* [^"\n]*"`;

/** The layout that a `#Fields` line describes, as IIS, CloudFront and STON write it. */
export function w3cLayout(fields: string): Layout {
  const names = fields.toLowerCase().trim().split(/\s+/, 200);
  const groups: Groups = [];
  const patterns = names.map((name) => {
    const field = FIELDS.get(name) ?? (mayNameClient(name) ? 'other' : undefined);
    if (!field) return `(?:${VALUE})`;
    groups.push([field, groups.length + 1]);
    return `(${field === 'date' ? '[\\d.-]+' : VALUE})`;
  });
  return fieldLayout('w3c', splitter(`(?!#)${patterns.join('[ \\t]')}`), groups, {
    // CloudFront writes a space as %20, and IIS as "+".
    decodeAgent: fields.includes('x-edge-')
      ? cloudFrontDecoded
      : (agent): string => agent.replace(/^"|"$/g, '').replace(/\+(?!http)|%20/g, ' '),
    // STON writes local time.
    zone: names.includes('sc-cachehit') ? '' : 'Z',
    // IIS logs a proxy's header under whatever name the site gives it.
    isOtherForwarded: true,
  });
}

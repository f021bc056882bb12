import { abbreviateList, oneLine, plural, quote } from '../../base/text.js';
import type { Place } from './allowlist.js';
import type { Comparison, Excess } from './compare.js';

export function describeComparison(name: string, comparison: Comparison): string[] {
  const { list, matches, entries, missing, extra, customer, invalid } = comparison;
  return [
    `${name} (${plural(entries, 'entry', 'entries')}) ${matches ? 'matches' : 'does not match'} ${list}.`,
    ...section('Missing: published, but not allowed', missing),
    ...section(
      `Allowed, but not published in ${list}`,
      extra.map((each) => describeExcess(each) + (each.sources.length > 0 ? `; see ${each.sources.join(', ')}` : '')),
    ),
    ...section(
      'Allowed, and controlled by customers: anyone can send requests from there',
      customer.map(describeExcess),
    ),
    ...section(
      'Not understood',
      invalid.map((each) => `${placeOf(each)}: ${quote(each.text, 100)} ${oneLine(each.fault)}`),
    ),
  ];
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', `${heading} (${lines.length})`, ...lines.map((line) => `  ${line}`)] : [];
}

function placeOf({ line, sheet }: Place): string {
  return sheet === undefined ? `line ${line}` : `sheet ${quote(sheet, 40)}, row ${line}`;
}

function describeExcess({ entry, prefixes, ...place }: Excess): string {
  const isWhole = prefixes.length === 1 && [entry, `${entry}/32`, `${entry}/128`].includes(prefixes[0] as string);
  return `${placeOf(place)}: ${oneLine(entry)}${isWhole ? '' : `, namely ${abbreviateList(prefixes)}`}`;
}

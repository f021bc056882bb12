import { abbreviateList, oneLine, plural, quote } from '../../base/text.js';
import { type Fault, NOT_JUDGED, type Place } from './allowlist.js';
import type { Comparison, Excess } from './compare.js';

/** A firewall's configuration has thousands of lines that are not judged. */
const SHOWN_UNJUDGED = 10;

export function describeComparison(name: string, comparison: Comparison): string[] {
  const { list, matches, judged, entries, missing, extra, customer, invalid } = comparison;
  const unjudged = invalid.filter(({ fault }) => fault === NOT_JUDGED);
  return [
    `${name} (${plural(entries, 'entry', 'entries')}) ${matches ? 'matches' : 'does not match'} ${list}.`,
    ...(judged ? [] : ['Its rules were not judged: an address counts as allowed, whatever the file does with it.']),
    ...section('Missing: published, but not allowed', missing),
    ...section(
      `Allowed, but not published in ${list}`,
      extra.map((each) => describeExcess(each) + (each.sources.length > 0 ? `; see ${each.sources.join(', ')}` : '')),
    ),
    ...section(
      'Allowed, and controlled by customers: anyone can send requests from there',
      customer.map(describeExcess),
    ),
    ...section('Not understood', invalid.filter(({ fault }) => fault !== NOT_JUDGED).map(describeFault)),
    ...section('Not judged', unjudged.slice(0, SHOWN_UNJUDGED).map(describeFault), unjudged.length),
  ];
}

function section(heading: string, lines: readonly string[], count = lines.length): string[] {
  return count > 0 ? ['', `${heading} (${count})`, ...lines.map((line) => `  ${line}`)] : [];
}

function describeFault({ text, fault, ...place }: Fault): string {
  return `${placeOf(place)}: ${quote(text, 100)} ${oneLine(fault)}`;
}

function placeOf({ line, sheet }: Place): string {
  return sheet === undefined ? `line ${line}` : `sheet ${quote(sheet, 40)}, row ${line}`;
}

function describeExcess({ entry, prefixes, ...place }: Excess): string {
  const isWhole = prefixes.length === 1 && [entry, `${entry}/32`, `${entry}/128`].includes(prefixes[0] as string);
  return `${placeOf(place)}: ${oneLine(entry)}${isWhole ? '' : `, namely ${abbreviateList(prefixes)}`}`;
}

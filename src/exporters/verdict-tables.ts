import { groupBy } from '../base/group-by.js';
import { cidrsOf, coverageOf, toPrefixes } from '../base/ip/prefix.js';
import { cutAtEdges, merge, overlaps, type Range } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import { anyOf } from '../verdict/claim.js';
import { type AgentGroup, LISTED_VERDICTS } from '../verdict/model.js';

// nginx and HAProxy look the address up once, and then match "TOKEN:SECONDS:WHAT THE ADDRESS GAVE" against patterns.

/** Each prefix with the verdicts that it gives, such as `Googlebot=genuine:Google-Agent=genuine`. */
export function addressTable(groups: readonly AgentGroup[]): [prefix: string, value: string][] {
  const lists = groups.flatMap((group) =>
    LISTED_VERDICTS.map((verdict) => ({ entry: `${group.name}=${verdict}`, addresses: coverageOf(group[verdict]) })),
  );
  const verdictsOf = (piece: Range): string =>
    lists
      .filter(({ addresses }) => overlaps(addresses, piece))
      .map(({ entry }) => entry)
      .join(':');
  return groupBy(cutAtEdges(lists.flatMap(({ addresses }) => addresses)), verdictsOf)
    .filter(([value]) => value !== '')
    .flatMap(([value, pieces]) =>
      cidrsOf(toPrefixes(merge(pieces))).map((prefix): [string, string] => [prefix, value]),
    );
}

/** How a server writes a row whose value is the pattern's first group, and one whose value is `fake`. */
interface RowWriters {
  listed(pattern: string): string;
  fake(pattern: string): string;
}

/** The rows that turn the key into a verdict. The first that matches decides, and with none it is `unknown`. */
export function verdictTable(groups: readonly AgentGroup[], { listed, fake }: RowWriters): string[] {
  return groups.flatMap(({ name, tokens, fakeUntil, note }) => {
    const agent = `^(?:${anyOf(tokens)}):`;
    return [
      `# ${note}`,
      listed(`${agent}.*:${anyOf([name])}=(\\w+)`),
      ...(fakeUntil ? [fake(agent + secondsBefore(fakeUntil))] : []),
    ];
  });
}

/** A pattern for the seconds since 1970 at any moment from 2001 up to this time. A map cannot compare numbers. */
export function secondsBefore(time: Time): string {
  const digits = [...String(Date.parse(time) / 1000)];
  const starts = digits.flatMap((digit, index) =>
    digit === '0' ? [] : `${digits.slice(0, index).join('')}[0-${Number(digit) - 1}]`,
  );
  return `(?:${starts.join('|')})`;
}

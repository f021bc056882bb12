import { abbreviateList, oneLine, plural, shortDigest, table } from '../base/text.js';
import { minuteOf, type Time } from '../base/time.js';
import type { Configuration } from '../state/configuration.js';
import { type DetailedEntry, type Interval, subjectOf } from './entries.js';
import type { AddressHistory, ListsAt } from './lookup.js';
import { ENGLISH } from './messages.js';
import { describeDecider } from './notices.js';
import type { Gap } from './periods.js';

export function describeEntries(entries: readonly DetailedEntry[]): string[] {
  if (entries.length === 0) return ['The journal has no such entries.'];
  const [header = '', ...rows] = table([
    ['LINE', 'TIME', 'BY', 'ACTION', 'OF', 'DIGEST', 'PREFIXES', 'FROM'],
    ...entries.map((entry) => [
      String(entry.seq),
      minuteOf(entry.time),
      oneLine(entry.actor),
      entry.action,
      subjectOf(entry),
      'digest' in entry ? shortDigest(entry.digest ?? '') : '',
      ...('file' in entry ? [`+${entry.added} -${entry.removed}`, oneLine(entry.origin ?? '', 2000)] : []),
    ]),
  ]);
  // Each `configure` entry holds the whole configuration, of which only what is new is shown.
  let shown: string[] = [];
  const details = entries.map((entry) => {
    if (entry.action !== 'configure') return detailsOf(entry);
    const before = shown;
    shown = describeConfiguration(entry);
    return [...detailsOf(entry), ...shown.filter((line) => !before.includes(line))];
  });
  return [header, ...details.flatMap((lines, index) => [rows[index] ?? '', ...lines.map((line) => `      ${line}`)])];
}

function detailsOf(entry: DetailedEntry): string[] {
  const { added = [], removed = [] } = entry.prefixes ?? {};
  return [
    ...entry.reasons.map((reason) => oneLine(reason, Number.POSITIVE_INFINITY)),
    ...('file' in entry && (entry.by || entry.reason) ? [`By ${describeDecider(entry)}.`] : []),
    ...added.map((cidr) => `+ ${cidr}`),
    ...removed.map((cidr) => `- ${cidr}`),
  ];
}

export function describeConfiguration(configuration: Configuration, words = ENGLISH): string[] {
  return [describeDefinitions, describeTargets, describeSettings].flatMap((describe) => describe(configuration, words));
}

export function describeSettings({ settings }: Configuration, words = ENGLISH): string[] {
  if (!settings) return [];
  const { from, fromKeys, sources } = settings;
  const mirror = from === null ? [] : [words.mirror(describeValue(from), fromKeys.map(shortDigest).join(', '))];
  const each = Object.entries(sources).map(([name, values]) => {
    const pairs = Object.entries(values).map(([key, value]) => `${key} ${describeValue(value)}`);
    return words.settings(name, pairs.join('; '));
  });
  return [...mirror, ...each];
}

/** A recorded setting, on one line. */
export function describeValue(value: unknown): string {
  const items = [value ?? []].flat().map((item) => oneLine(String(item), 2000));
  return abbreviateList(items, 50) || 'none';
}

export function describeDefinitions({ lists }: Configuration, words = ENGLISH): string[] {
  return Object.entries(lists).map(([name, sources]) => words.definition(name, sources.join(', ')));
}

export function describeTargets({ targets, abandoned }: Configuration, words = ENGLISH): string[] {
  return [
    ...targets.map(({ label, dir, apply, table, lists }) => {
      const where = [dir, ...(table ? [table] : []), ...(apply ? [words.live] : [])].join(', ');
      return words.delivery(`${label} (${where})`, lists.join(', '));
    }),
    ...abandoned.map(({ place }) => words.abandoned(place)),
  ];
}

export function describeLists({ time, lists, targets, lagging, abandoned, unknown }: ListsAt): string[] {
  const known = Object.entries(lists ?? {}).flatMap(([name, list]) => (list ? [{ name, ...list }] : []));
  const summary = table([
    ['LIST', 'IPV4', 'IPV6', 'SOURCES', 'EXPORTERS'],
    ...known.map(({ name, sources, ipv4, ipv6 }) => [
      name,
      String(ipv4.length),
      String(ipv6.length),
      sources.join(', '),
      targets[name]?.join(', ') ?? '',
    ]),
  ]);
  const heading = known.length === 0 && unknown.length > 0 ? 'unknown' : plural(known.length, 'list');
  return [
    `In force at ${secondOf(time)}: ${heading}.`,
    ...unknown.map(describeGap),
    ...lagging.map(ENGLISH.lagging),
    ...abandoned.map(ENGLISH.abandoned),
    ...(known.length > 0 ? summary : []),
    ...known.flatMap(({ name, ipv4, ipv6 }) => ['', `${name}:`, ...[...ipv4, ...ipv6].map((cidr) => `  ${cidr}`)]),
  ];
}

export function describeAddress(
  address: string,
  { since, until }: Interval & { until: Time },
  history: AddressHistory,
): string[] {
  const { spans, details, unknown } = history;
  const when =
    since && since === until
      ? `at ${secondOf(since)}`
      : `from ${since ? secondOf(since) : "the journal's start"} to ${secondOf(until)}`;
  if (!spans) return [`It is unknown whether a list held ${address} ${when}.`, ...unknown.map(describeGap)];
  if (spans.length === 0) return [`No list that an exporter got held ${address} ${when}.`];
  return [
    `The lists that held ${address}, ${when}:`,
    ...table([
      ['LIST', 'FROM', 'UNTIL', 'SOURCES', 'EXPORTERS'],
      ...details.map((span) => [
        span.list,
        span.from ? secondOf(span.from) : '',
        span.until ? secondOf(span.until) : 'still',
        span.sources.join(', '),
        span.targets.join(', '),
      ]),
    ]),
    ...unknown.map(describeGap),
  ];
}

export function describeGap(gap: Gap): string {
  return ENGLISH.gap(gap, secondOf);
}

/** To the second, as in the log line that an auditor is asking about. */
function secondOf(time: Time): string {
  return `${time.slice(0, 19).replace('T', ' ')} UTC`;
}

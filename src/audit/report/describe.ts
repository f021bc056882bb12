import { abbreviateList, grouped, oneLine, plural, table } from '../../text.js';
import { minuteOf } from '../../time.js';
import { VERDICTS } from '../../verdict/verdict.js';
import type { Counts } from '../tally.js';
import { fakesOf, findingsOf } from './findings.js';
import { ENGLISH as words } from './messages.js';
import { type ClientReport, type RefusalReport, type Report, total } from './report.js';

const SHOWN = 20;

/** The report for a terminal. */
export function describeReport(report: Report): string[] {
  const { headings, columns, verdicts } = words;
  const { crawlers, requests, first, last } = report;
  const counts = (each: Counts): string[] => VERDICTS.map((verdict) => grouped(each[verdict]));
  const totals = table([
    [columns.crawler, ...VERDICTS.map((verdict) => verdicts[verdict])],
    ...crawlers.map((each) => [each.crawler, ...counts(each)]),
    ['Total', ...counts(requests)],
  ]);
  return [
    words.claims(total(requests), report.lines),
    ...(first && last ? [words.period(minuteOf(first), minuteOf(last))] : []),
    ...findingsOf(report, words).map(({ text }) => text),
    ...section(headings.crawlers, crawlers.length > 0 ? [totals] : [], (lines) => lines),
    ...section(headings.refused, report.refused, describeRefusal),
    ...section(headings.fakes, fakesOf(report), describeFake),
    ...section(headings.unparsed, report.unparsedLines, ({ log, line, text }) => [`${log}:${line}: ${oneLine(text)}`]),
  ];
}

function section<T>(heading: string, items: readonly T[], describe: (item: T) => string[]): string[] {
  if (items.length === 0) return [];
  const lines = items.slice(0, SHOWN).flatMap(describe);
  if (items.length > SHOWN) lines.push(words.more(items.length - SHOWN));
  return ['', heading, ...lines.map((line) => `  ${line}`)];
}

function describeRefusal({ crawler, status, requests, last, addresses, paths }: RefusalReport): string[] {
  return [
    `${crawler} got ${status} ${plural(requests, 'time')}${last ? `, last on ${minuteOf(last)}` : ''}`,
    `  from   ${abbreviateList(addresses, 3)}`,
    describePaths(paths),
  ];
}

function describeFake({ address, requests, last, network, agents = [], paths = [] }: ClientReport): string[] {
  const seen = `${plural(requests, 'request')}${last ? `, last on ${minuteOf(last)}` : ''}`;
  return [
    `${address}  ${seen}${network ? `; ${words.network(network)}` : ''}`,
    ...agents.slice(0, 3).map((agent) => `  agent  ${oneLine(agent, 240)}`),
    describePaths(paths),
  ];
}

function describePaths(paths: readonly string[]): string {
  return `  paths  ${paths.map((path) => oneLine(path, 60)).join('  ')}`;
}

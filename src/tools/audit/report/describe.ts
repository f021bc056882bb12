import { abbreviateList, grouped, oneLine, plural, table } from '../../../base/text.js';
import { minuteOf } from '../../../base/time.js';
import { VERDICTS } from '../../../verdict/verdict.js';
import { DROPPED } from '../layout/status.js';
import { findingsOf, summaryOf } from './findings.js';
import { readablePath } from './log-text.js';
import { ENGLISH as messages } from './messages.js';
import {
  type ClientReport,
  type Counts,
  type DisallowReport,
  firstOf,
  type RefusalReport,
  type Report,
} from './report.js';

const SHOWN = 20;

/** The report for a terminal. */
export function describeReport(report: Report): string[] {
  const { headings, columns, verdicts } = messages;
  const { crawlers, requests } = report;
  const counts = (each: Counts): string[] => VERDICTS.map((verdict) => grouped(each[verdict]));
  const totals = table([
    [columns.crawler, ...VERDICTS.map((verdict) => verdicts[verdict])],
    ...crawlers.map((each) => [each.crawler, ...counts(each)]),
    ['Total', ...counts(requests)],
  ]);
  return [
    ...summaryOf(report, messages, minuteOf),
    ...findingsOf(report, messages).map(({ text }) => text),
    ...section(headings.crawlers, crawlers.length > 0 ? [totals] : [], (lines) => lines),
    ...section(headings.refused, report.refused, describeRefusal),
    ...section(headings.disallowed, report.disallowed ?? [], describeDisallowed),
    ...section(headings.exempt, report.disallowedExempt ?? [], describeDisallowed),
    ...section(headings.fakes, firstOf(report.clients.list(['fake']), SHOWN), describeFake, report.addresses.fake),
    ...section(headings.unparsed, report.unparsedLines, ({ log, line, text }) => [
      `${oneLine(log)}:${line}: ${oneLine(text)}`,
    ]),
  ];
}

function section<T>(
  heading: string,
  items: readonly T[],
  describe: (item: T) => string[],
  count = items.length,
): string[] {
  if (count === 0) return [];
  const lines = items.slice(0, SHOWN).flatMap(describe);
  if (count > SHOWN) lines.push(messages.more(count - SHOWN));
  return ['', heading, ...lines.map((line) => `  ${line}`)];
}

function describeRefusal({ crawler, status, requests, last, addresses, paths }: RefusalReport): string[] {
  return [
    `${crawler} got ${status === DROPPED ? 'no response' : status} ${plural(requests, 'time')}${last ? `, last on ${minuteOf(last)}` : ''}`,
    `  from   ${abbreviateList(addresses, 3)}`,
    describePaths(paths),
  ];
}

function describeDisallowed({ crawler, line, rule, requests, paths }: DisallowReport): string[] {
  return [
    `${crawler} made ${plural(requests, 'request')} against line ${line}: ${oneLine(rule, 80)}`,
    describePaths(paths),
  ];
}

function describeFake({ address, requests, last, network, agents = [], paths = [] }: ClientReport): string[] {
  const seen = `${plural(requests, 'request')}${last ? `, last on ${minuteOf(last)}` : ''}`;
  return [
    `${address}  ${seen}${network ? `; ${messages.network(network)}` : ''}`,
    ...agents.slice(0, 3).map((agent) => `  agent  ${oneLine(agent, 240)}`),
    describePaths(paths),
  ];
}

function describePaths(paths: readonly string[]): string {
  return `  paths  ${paths.map((path) => oneLine(readablePath(path), 60)).join('  ')}`;
}

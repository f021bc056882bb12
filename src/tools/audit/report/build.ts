import { HOUR } from '../../../base/time.js';
import type { Agent } from '../../../catalogue/agents.js';
import type { Period } from '../../../verdict/period.js';
import { isNeeded, VERDICTS } from '../../../verdict/verdict.js';
import { parseRobots, textOf } from '../../robots/parse.js';
import { isExempt } from '../disallow.js';
import { type AuditReason, type Judged, kindReader, type Outcome } from '../judge.js';
import type { ScanRules } from '../scan/claims.js';
import type { Log } from '../scan/logs.js';
import { type Reading, SHOWN_UNPARSED } from '../scan/reading.js';
import type { Kind } from '../tally/kind.js';
import { CLIENT, cell, FIRST, LAST, REQUESTS, Table } from '../tally/table.js';
import { eachTriple, entry, type Tally } from '../tally/tally.js';
import { listTop } from '../tally/top.js';
import { addressesOf, clientsOf, spanOf, timeOf } from './clients.js';
import { shownLine, shownPaths } from './log-text.js';
import {
  type Counts,
  type DoubtReport,
  noCounts,
  type RangesReport,
  type Report,
  type Span,
  sum,
  total,
} from './report.js';

export interface Context extends Pick<Report, 'time' | 'dns' | 'since' | 'until' | 'skipped' | 'problems'> {
  logs: readonly Log[];
  readings: readonly Reading[];
  rules: ScanRules;
  periods: readonly Period[];
}

export function buildReport(tally: Tally, judged: Judged, context: Context): Report {
  const { logs, readings, rules, periods, ...given } = context;
  const sums = sumRows(tally, judged, periods, rules.agents);
  const { clients, addresses } = clientsOf(tally, judged, rules.output === 'data' ? VERDICTS : ['fake']);
  const nameAt = (index: number): string => (logs[index] as Log).name;
  const count = (key: 'lines' | 'unparsed' | 'withoutStatus' | 'withoutTime'): number =>
    sum(readings, (reading) => reading[key]);
  return {
    ...given,
    lines: count('lines'),
    unparsed: count('unparsed'),
    addresses,
    ...sums,
    logs: readings.map(({ lines, layouts }, index) => ({
      name: nameAt(index),
      lines,
      layout: layouts.toSorted().join(', ') || null,
    })),
    partlyRead: readings.flatMap(({ readable, unreadable }, index) =>
      readable > 0 && unreadable > readable ? nameAt(index) : [],
    ),
    agentsCutOff: readings.flatMap(({ longestCapture, longestCutOff }, index) =>
      longestCutOff > 0 && longestCutOff === longestCapture ? nameAt(index) : [],
    ),
    refused: genuineBy('refusal', tally, judged, rules.agents).map(({ agent, value, span, ids, paths }) => {
      return { crawler: agent.token, status: value, ...span, addresses: addressesOf(tally, ids), paths };
    }),
    withoutStatus: count('withoutStatus'),
    withoutTime: count('withoutTime'),
    ...(rules.robots && disallowed(tally, judged, rules.robots, rules.agents)),
    suspectedProxies: addressesOf(tally, judged.suspected),
    spared: addressesOf(tally, judged.spared),
    unparsedLines: readings
      .flatMap(({ examples }, index) => examples.map(({ line, text }) => ({ log: nameAt(index), line, text })))
      .slice(0, SHOWN_UNPARSED)
      .map((example) => ({ ...example, text: shownLine(example.text) })),
    ranges: rangesUsed(periods),
    hours: hoursOf(tally, judged),
    clients,
  };
}

type Sums = Pick<
  Report,
  'requests' | 'first' | 'last' | 'crawlers' | 'doubts' | 'refusedUnknown' | 'judgedByNewerRanges' | 'allForwarded'
>;

function sumRows(tally: Tally, { outcomes }: Judged, periods: readonly Period[], agents: readonly Agent[]): Sums {
  const { table } = tally;
  const kindAt = kindReader(tally, agents);
  const requests = noCounts();
  const crawlers = new Map<string, Counts>();
  const doubts = new Map<AuditReason, DoubtReport>();
  const early = new Map<Kind, boolean>();
  let [first, last, refusedUnknown, judgedByNewerRanges] = [Infinity, -Infinity, 0, 0];
  outcomes.forEach(({ verdict, reason, sourcesOff }, row) => {
    const kind = kindAt(row);
    const agent = agents[kind.claim] as Agent;
    const count = cell(table, row, REQUESTS);
    first = Math.min(first, cell(table, row, FIRST));
    last = Math.max(last, cell(table, row, LAST));
    requests[verdict] += count;
    entry(crawlers, agent.token, noCounts)[verdict] += count;
    const isEarly = entry(early, kind, () =>
      (periods[kind.period] as Period).sources.some((ranges) => ranges.early && isNeeded(ranges, agent)),
    );
    if (isEarly && !kind.doubt && reason !== 'private' && reason !== 'proxy') judgedByNewerRanges += count;
    if (verdict !== 'unknown') return;
    if (kind.refusal !== 0) refusedUnknown += count;
    const doubt = entry(doubts, reason, (): DoubtReport => ({ reason, requests: 0 }));
    doubt.requests += count;
    for (const name of sourcesOff ?? []) {
      if (!doubt.sources?.includes(name)) doubt.sources = [...(doubt.sources ?? []), name].sort();
    }
  });
  return {
    requests,
    first: timeOf(first),
    last: timeOf(last),
    crawlers: [...crawlers]
      .sort(([a, x], [b, y]) => total(y) - total(x) || (a < b ? -1 : 1))
      .map(([crawler, counts]) => ({ crawler, ...counts })),
    doubts: [...doubts.values()].sort((a, b) => b.requests - a.requests || (a.reason < b.reason ? -1 : 1)),
    refusedUnknown,
    judgedByNewerRanges,
    allForwarded: requests.fake > 0 && outcomes.every((_, row) => kindAt(row).header !== 'none'),
  };
}

interface Group {
  agent: Agent;
  value: number;
  span: Span;
  ids: Set<number>;
  paths: string[];
}

/** The genuine requests that were refused or disallowed, by crawler and by status or rule, the most first. */
function genuineBy(key: 'refusal' | 'rule', tally: Tally, { outcomes }: Judged, agents: readonly Agent[]): Group[] {
  const table = new Table();
  const kindAt = kindReader(tally, agents);
  const groups = new Map<number, Pick<Group, 'agent' | 'value' | 'ids'>>();
  outcomes.forEach(({ verdict }, row) => {
    if (verdict !== 'genuine' || kindAt(row)[key] === 0) return;
    const { claim, [key]: value } = kindAt(row);
    const group = entry(groups, table.add(claim, value, tally.table, row), () => ({
      agent: agents[claim] as Agent,
      value,
      ids: new Set<number>(),
    }));
    group.ids.add(cell(tally.table, row, CLIENT));
  });
  return [...groups]
    .map(([row, group]) => ({ ...group, span: spanOf(table, row), paths: shownPaths(listTop(table.paths[row])) }))
    .sort((a, b) => b.span.requests - a.span.requests || a.value - b.value || (a.agent.token < b.agent.token ? -1 : 1));
}

function disallowed(
  tally: Tally,
  judged: Judged,
  bytes: Uint8Array,
  agents: readonly Agent[],
): Pick<Report, 'disallowed' | 'disallowedExempt'> {
  const robots = parseRobots(Buffer.from(bytes));
  const groups = genuineBy('rule', tally, judged, agents);
  const where = (exempt: boolean): Report['disallowed'] =>
    groups
      .filter(({ agent }) => isExempt(agent) === exempt)
      .map(({ agent, value, span, paths }) => ({
        crawler: agent.token,
        line: value,
        rule: textOf(robots, value).trim(),
        ...span,
        paths,
      }));
  return { disallowed: where(false), disallowedExempt: where(true) };
}

function hoursOf(tally: Tally, { outcomes }: Judged): Report['hours'] {
  const hours = new Map<number, Counts>();
  eachTriple(tally.hours, (row, hour, requests) => {
    entry(hours, hour, noCounts)[(outcomes[row] as Outcome).verdict] += requests;
  });
  return [...hours]
    .sort(([a], [b]) => a - b)
    .map(([hour, counts]) => ({ hour: new Date(hour * HOUR).toISOString(), ...counts }));
}

function rangesUsed(periods: readonly Period[]): RangesReport[] {
  const used = new Map<string, RangesReport>();
  for (const { source, feeds } of periods.toSorted((a, b) => a.from - b.from).flatMap(({ sources }) => sources)) {
    for (const { digest, created = null } of feeds) {
      used.set(`${source.name} ${digest}`, { source: source.name, digest, creationTime: created });
    }
  }
  return [...used.values()].sort((a, b) => Number(a.source > b.source) - Number(a.source < b.source));
}

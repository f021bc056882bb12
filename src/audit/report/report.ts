import { type Address, formatAddress } from '../../ip/address.js';
import { HOUR, type Time } from '../../time.js';
import type { Reason, Verdict } from '../../verdict/verdict.js';
import type { Clients } from '../clients.js';
import { decoded, type Reading } from '../reading.js';
import { SHOWN_UNPARSED } from '../scan/batch.js';
import { type Account, type Counts, entry, noCounts, type Row, type Run } from '../tally.js';

interface Span {
  requests: number;
  first: Time | null;
  last: Time | null;
}

export interface ClientReport extends Span {
  address: string;
  verdict: Verdict;
  reason: Reason;
  source: string | null;
  network?: string | undefined;
  /** The most frequent, for all but the genuine. */
  agents?: string[] | undefined;
  paths?: string[] | undefined;
}

export interface RefusalReport extends Span {
  crawler: string;
  status: number;
  addresses: string[];
  paths: string[];
}

export interface RangesReport {
  source: string;
  digest: string;
  creationTime: Time | null;
}

/** What `audit --json` prints, and all that the other forms are made from. */
export interface Report {
  time: Time;
  dns: boolean;
  lines: number;
  unparsed: number;
  requests: Counts;
  /** Of the claims. */
  first: Time | null;
  last: Time | null;
  logs: { name: string; lines: number }[];
  /** Logs that could not be read, and ranges that could not be downloaded. */
  problems: string[];
  crawlers: ({ crawler: string } & Counts)[];
  refused: RefusalReport[];
  doubts: { reason: Reason; requests: number }[];
  /** Requests that are older than the first snapshot. */
  judgedByNewerRanges: number;
  /** Every claim carries X-Forwarded-For, and no proxy is trusted. */
  allForwarded: boolean;
  /** Addresses that made a false claim but are some crawler's today, and so stay off the blocklist. */
  spared: string[];
  unparsedLines: { log: string; line: number; text: string }[];
  ranges: RangesReport[];
  hours: ({ hour: Time } & Counts)[];
  /** Busiest first. An address has one entry for each verdict that its requests got. */
  readonly clients: ClientReport[];
}

interface Findings extends Pick<Report, 'dns' | 'problems' | 'allForwarded'> {
  now: Time;
  logs: { name: string; reading: Reading }[];
  failures: string[];
  clients: Clients;
}

export function buildReport({ now, dns, logs, problems, failures, allForwarded, clients }: Findings): Report {
  const { tally } = clients;
  const { accounts, rows } = tally;
  const requests = noCounts();
  const crawlers = new Map<string, Counts>();
  for (const { claim, judgement, requests: count } of accounts) {
    requests[judgement.verdict] += count;
    entry(crawlers, claim.token, noCounts)[judgement.verdict] += count;
  }
  const fakes = rows.filter(({ judgement }) => judgement.verdict === 'fake');
  return {
    time: now,
    dns,
    lines: sum(logs, ({ reading }) => reading.lines),
    unparsed: sum(logs, ({ reading }) => reading.unparsed),
    requests,
    first: timeOf(rows.reduce((time, { first }) => Math.min(time, first), Infinity)),
    last: timeOf(rows.reduce((time, { last }) => Math.max(time, last), -Infinity)),
    logs: logs.map(({ name, reading }) => ({ name, lines: reading.lines })),
    problems: [...failures, ...problems],
    crawlers: [...crawlers]
      .sort(([a, x], [b, y]) => total(y) - total(x) || (a < b ? -1 : 1))
      .map(([crawler, counts]) => ({ crawler, ...counts })),
    refused: [...tally.refusals.values()]
      .flatMap((byStatus) => [...byStatus.values()])
      .sort((a, b) => b.requests - a.requests || a.status - b.status)
      .map((refusal) => ({
        crawler: refusal.crawler,
        status: refusal.status,
        ...spanOf(refusal),
        addresses: [...refusal.clients].sort(byNumber).map(formatAddress),
        paths: refusal.paths.list().map(decoded),
      })),
    doubts: [...tally.doubts()].sort((a, b) => b[1] - a[1]).map(([reason, count]) => ({ reason, requests: count })),
    judgedByNewerRanges: sum(accounts, (account) => (isEarly(account) ? account.requests : 0)),
    allForwarded: allForwarded && fakes.length > 0,
    spared: fakes.flatMap(({ address }) => (clients.isCrawler(address) ? formatAddress(address) : [])),
    unparsedLines: logs
      .flatMap(({ name, reading }) => reading.examples.map((example) => ({ log: name, ...example })))
      .slice(0, SHOWN_UNPARSED),
    ranges: rangesUsed([
      ...new Set(accounts.map(({ period }) => period)),
      ...(accounts.length > 0 ? [] : [clients.today]),
    ]),
    hours: [...tally.hours]
      .sort(([a], [b]) => a - b)
      .map(([hour, counts]) => ({ hour: new Date(hour * HOUR).toISOString(), ...counts })),
    clients: rows.sort((a, b) => b.requests - a.requests || byNumber(a.address, b.address)).map(clientReport),
  };
}

/** The addresses for a blocklist, busiest first. */
export function blocklist({ clients, spared }: Report): string[] {
  const skipped = new Set(spared);
  return clients
    .filter(({ verdict, address }) => verdict === 'fake' && !skipped.has(address))
    .map(({ address }) => address);
}

export function total({ genuine, customer, fake, unknown }: Counts): number {
  return genuine + customer + fake + unknown;
}

export function sum<T>(items: readonly T[], count: (item: T) => number): number {
  return items.reduce((before, item) => before + count(item), 0);
}

function clientReport(row: Row): ClientReport {
  const { verdict, reason, source, network } = row.judgement;
  return {
    address: formatAddress(row.address),
    verdict,
    ...spanOf(row),
    reason,
    source: source?.name ?? null,
    network,
    agents: row.agents?.list().map(decoded),
    paths: row.paths?.list().map(decoded),
  };
}

function isEarly({ period, claim, judgement }: Account): boolean {
  if (judgement.reason === 'private' || judgement.reason === 'proxy') return false;
  return period.sources.some(({ source, early }) => early && source.listable && source.operator === claim.operator);
}

function rangesUsed(periods: readonly Account['period'][]): RangesReport[] {
  const used = new Map<string, RangesReport>();
  for (const { source, feeds } of periods.toSorted((a, b) => a.from - b.from).flatMap(({ sources }) => sources)) {
    for (const { digest, created = null } of feeds) {
      used.set(`${source.name} ${digest}`, { source: source.name, digest, creationTime: created });
    }
  }
  return [...used.values()].sort((a, b) => Number(a.source > b.source) - Number(a.source < b.source));
}

function spanOf({ requests, first, last }: Run): Span {
  return { requests, first: timeOf(first), last: timeOf(last) };
}

function timeOf(time: number): Time | null {
  return Number.isFinite(time) ? new Date(time).toISOString() : null;
}

function byNumber(a: Address, b: Address): number {
  return Number(a > b) - Number(a < b);
}

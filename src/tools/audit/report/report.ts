import type { Time } from '../../../base/time.js';
import type { Verdict } from '../../../verdict/verdict.js';
import type { AuditReason } from '../judge.js';

export type Counts = Record<Verdict, number>;

export interface Span {
  requests: number;
  first: Time | null;
  last: Time | null;
}

export interface ClientReport extends Span {
  /** With the reason `no-address`, what the log has in its place. */
  address: string;
  verdict: Verdict;
  reason: AuditReason;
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

/** One genuine crawler's requests that one line of robots.txt disallows. */
export interface DisallowReport extends Span {
  crawler: string;
  line: number;
  rule: string;
  paths: string[];
}

export interface RangesReport {
  source: string;
  digest: string;
  creationTime: Time | null;
}

export interface DoubtReport {
  reason: AuditReason;
  requests: number;
  /** With `source-off`: the sources to turn on. */
  sources?: string[];
}

/** There may be millions, so each is made only as it is read. An address has one for each verdict that it got. */
export interface Clients {
  /** Busiest first. */
  list(verdicts: readonly Verdict[]): Iterable<ClientReport>;
  /** The addresses of the fakes that may be blocked, busiest first. */
  blocklist(): string[];
}

/** What `audit --json` prints, and all that the other forms are made from. */
export interface Report {
  time: Time;
  dns: boolean;
  since: Time | null;
  until: Time | null;
  lines: number;
  unparsed: number;
  requests: Counts;
  addresses: Counts;
  /** Of the claims. */
  first: Time | null;
  last: Time | null;
  /** `layout` is null if none fitted. */
  logs: { name: string; lines: number; layout: string | null }[];
  /** The logs most of whose lines fit no layout, so that requests in them may have gone unseen. */
  partlyRead: string[];
  /** The HAProxy logs whose longest agents look cut off, so that claims in them may have gone unseen. */
  agentsCutOff: string[];
  /** Files in a folder that are no access logs. */
  skipped: string[];
  /** Logs that could not be read, and ranges that could not be downloaded. */
  problems: string[];
  crawlers: ({ crawler: string } & Counts)[];
  refused: RefusalReport[];
  /** Refused requests whose verdict is unknown, and so may be a genuine crawler's. */
  refusedUnknown: number;
  /** Claims whose line lacks the field. */
  withoutStatus: number;
  withoutTime: number;
  /** With --robots. The second is for the fetchers that are documented to ignore the file. */
  disallowed?: DisallowReport[];
  disallowedExempt?: DisallowReport[];
  doubts: DoubtReport[];
  /** Requests that are older than the first snapshot. */
  judgedByNewerRanges: number;
  /** There are fakes, every claim carries X-Forwarded-For, and no proxy is trusted. */
  allForwarded: boolean;
  /** Addresses that would be fake, but that the log shows to be proxies. */
  suspectedProxies: string[];
  /** Addresses that made a false claim but are some crawler's today, and so stay off the blocklist. */
  spared: string[];
  unparsedLines: { log: string; line: number; text: string }[];
  ranges: RangesReport[];
  hours: ({ hour: Time } & Counts)[];
  clients: Clients;
}

export function noCounts(): Counts {
  return { genuine: 0, customer: 0, fake: 0, unknown: 0 };
}

export function total({ genuine, customer, fake, unknown }: Counts): number {
  return genuine + customer + fake + unknown;
}

export function sum<T>(items: readonly T[], count: (item: T) => number): number {
  return items.reduce((before, item) => before + count(item), 0);
}

/** The first few, of what may be millions. */
export function firstOf<T>(items: Iterable<T>, count: number): T[] {
  const first: T[] = [];
  for (const item of items) if (first.push(item) === count) break;
  return first;
}

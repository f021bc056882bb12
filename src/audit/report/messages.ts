import { abbreviateList, grouped, plural } from '../../text.js';
import { REASONS } from '../../verdict/reasons.js';
import type { Reason } from '../../verdict/verdict.js';

/** Every sentence of a report. */
export const ENGLISH = {
  title: 'Crawler audit',
  verdicts: { genuine: 'Genuine', customer: 'Customer', fake: 'Fake', unknown: 'Unknown' },
  meanings: {
    genuine: 'The address belongs to a source that the claimed operator controls.',
    customer: "The address is the operator's, but anyone can send requests through it.",
    fake: "The address belongs to none of the claimed operator's crawlers. Only these may be blocked.",
    unknown: 'It cannot be told. Do not block on this evidence.',
  },
  reasons: REASONS,
  headings: {
    findings: 'Findings',
    chart: 'Requests over time',
    refused: 'Genuine crawlers that were refused',
    fakes: 'Fakes, busiest first',
    others: 'Customer and unknown addresses',
    crawlers: 'Requests by crawler',
    unparsed: 'Lines that could not be read',
    method: 'Method and evidence',
  },
  columns: {
    crawler: 'Crawler',
    address: 'Address',
    addresses: 'Addresses',
    requests: 'Requests',
    verdict: 'Verdict',
    status: 'Status',
    last: 'Last seen (UTC)',
    agents: 'Agents',
    paths: 'Paths',
    evidence: 'Evidence',
    log: 'Log',
    line: 'Line',
    lines: 'Lines',
    text: 'Text',
    source: 'Source',
    created: 'Published (UTC)',
    digest: 'SHA-256 of the prefixes',
  },
  made: (time: string): string => `Made by crawlgate on ${time}.`,
  period: (first: string, last: string): string => `They run from ${first} to ${last}.`,
  claims: (claims: number, lines: number): string =>
    `Found ${plural(claims, 'claim')} to be a crawler in ${plural(lines, 'line')}.`,
  fakes: (requests: number, addresses: number): string =>
    `Fake crawlers sent ${plural(requests, 'request')} from ${plural(addresses, 'address', 'addresses')}.`,
  noFakes: 'No request was shown to be fake.',
  refused: (requests: number): string =>
    `Genuine crawlers were refused ${plural(requests, 'time')} (403, 429 or 5xx), which can take pages out of search.`,
  noRefusals: 'No genuine crawler was refused.',
  empty: 'The logs are empty.',
  doubt: (requests: number, reason: Reason): string => `${plural(requests, 'request')} unknown: ${REASONS[reason]}.`,
  early: (requests: number): string =>
    `${plural(requests, 'request')} from before the first snapshot had to be judged by newer ranges.`,
  forwarded:
    'Every claim carries X-Forwarded-For. If the clients are your own proxies, block none: use --trust-proxy CIDR.',
  spared: (addresses: readonly string[]): string =>
    `Kept out of --fakes, because a crawler uses them today: ${abbreviateList(addresses)}.`,
  unparsed: (lines: number): string =>
    `Could not read ${plural(lines, 'line that mentions', 'lines that mention')} a crawler.`,
  problem: (message: string): string => `The audit is incomplete. ${message}`,
  network: (operator: string): string => `the network is ${operator}'s`,
  more: (rows: number): string => `And ${grouped(rows)} more; --json lists them all.`,
  per: (hours: number): string =>
    `Each bar is ${hours < 24 ? plural(hours, 'hour') : plural(hours / 24, 'day')}. Times are UTC.`,
  method: (dns: boolean): string =>
    'Each request whose User-Agent claims a crawler was checked against the published ranges at the time of its line. ' +
    (dns ? 'Addresses outside them were checked by reverse and forward DNS.' : 'DNS was not used.'),
};

export type Words = typeof ENGLISH;

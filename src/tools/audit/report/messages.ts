import { abbreviateList, grouped, plural } from '../../../base/text.js';
import { REASONS } from '../../../verdict/reasons.js';
import type { AuditReason } from '../judge.js';
import { PROXY_AGENTS, PROXY_VISITORS } from '../tally/peers.js';

/** An example of --log-format for a line with two addresses. */
export const TWO_ADDRESS_FORMAT = `--log-format '$remote_addr $http_x_forwarded_for - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"'`;

/** The line with which HAProxy logs whole agents. */
export const CAPTURE_AGENT = 'capture request header User-Agent len 256';

const AUDIT_REASONS: Record<AuditReason, string> = {
  ...REASONS,
  'two-addresses':
    'the line has two addresses, and does not say which is the peer; ' +
    "give the server's own format with --log-format (of JSON, only the keys that matter), and name your proxies with --trust-proxy CIDR",
  'no-address':
    'the log has a host name, an anonymised address or nothing in place of the address; log $remote_addr or %a',
};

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
  reasons: AUDIT_REASONS,
  headings: {
    findings: 'Findings',
    chart: 'Requests over time',
    refused: 'Genuine crawlers that were refused',
    disallowed: 'Genuine crawlers that fetched what robots.txt disallows',
    exempt: 'Disallowed, but fetched by agents that are documented to ignore robots.txt',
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
    last: 'Last seen',
    agents: 'Agents',
    paths: 'Paths',
    evidence: 'Evidence',
    log: 'Log',
    line: 'Line',
    lines: 'Lines',
    layout: 'Layout',
    rule: 'Rule',
    text: 'Text',
    source: 'Source',
    created: 'Published',
    digest: 'SHA-256 of the prefixes',
  },
  made: (time: string): string => `Made by crawlgate on ${time}.`,
  period: (first: string, last: string): string => `They run from ${first} to ${last}.`,
  claims: (claims: number, lines: number): string =>
    `Found ${plural(claims, 'claim')} to be a crawler in ${plural(lines, 'line')}.`,
  fakes: (requests: number, addresses: number): string =>
    `Fake crawlers sent ${plural(requests, 'request')} from ${plural(addresses, 'address', 'addresses')}.`,
  noFakes:
    'No request was shown to be fake. That covers the crawlers that crawlgate sources lists, and no other robot.',
  refused: (requests: number): string =>
    `Genuine crawlers were refused ${plural(requests, 'time')}, which can take pages out of search.`,
  noRefusals: 'No genuine crawler was refused.',
  empty: 'The logs are empty.',
  doubt: (requests: number, reason: AuditReason): string =>
    `${plural(requests, 'request')} unknown: ${AUDIT_REASONS[reason]}.` +
    (reason === 'two-addresses' ? ` For example: ${TWO_ADDRESS_FORMAT}` : ''),
  turnOn: (line: string): string => `To judge them, use --all-sources, or add to the configuration: ${line}`,
  suspected: (addresses: readonly string[]): string =>
    `Kept out of --fakes as likely proxies: ${abbreviateList(addresses)}. They or their neighbours pass on ordinary ` +
    `requests from ${PROXY_AGENTS} or more agents, or for ${PROXY_VISITORS} or more forwarded addresses, or they forward ` +
    'every claim, and some for a real crawler. ' +
    `Name yours with --trust-proxy CIDR, and any other with --not-proxy CIDR.`,
  refusedUnknown: (requests: number): string =>
    `${plural(requests, 'unknown request')} got a refusal, and may have come from genuine crawlers.`,
  withoutStatus: (requests: number): string =>
    `The log has no status for ${plural(requests, 'request')}, so refusals could not be checked.`,
  withoutTime: (requests: number): string =>
    `The log has no readable time for ${plural(requests, 'request')}, so today's ranges were used.`,
  partlyRead: (logs: readonly string[]): string =>
    `Most lines of ${abbreviateList(logs)} fit no layout. If they are requests, they were not checked.`,
  agentsCutOff: (logs: readonly string[]): string =>
    `The agents in ${abbreviateList(logs)} look cut off, which hides the crawlers that name themselves last. ` +
    `Have HAProxy log them whole: ${CAPTURE_AGENT}`,
  skipped: (files: readonly string[]): string => `Passed over as no access logs: ${abbreviateList(files)}.`,
  disallowed: (requests: number): string =>
    `Genuine crawlers made ${plural(requests, 'request')} that robots.txt disallows.`,
  noDisallowed: (requests: number): string =>
    `Among ${plural(requests, 'genuine request')}, no crawler that should obey robots.txt broke it.`,
  layouts: (names: readonly string[]): string => `Log layout: ${names.join('; ')}.`,
  window: (since: string, until: string): string =>
    `Only requests${since && ` from ${since}`}${until && ` until ${until}`} count.`,
  zone: (zone: string): string => `Times are in ${zone}.`,
  early: (requests: number): string =>
    `${plural(requests, 'request')} from before the first snapshot had to be judged by newer ranges.`,
  forwarded:
    'Every claim carries X-Forwarded-For. If the clients are your own proxies, block none: use --trust-proxy CIDR.',
  envoy:
    "Envoy's default format has no peer. Unless use_remote_address is on, a client can forge the address that it logs, " +
    "so that it passes as genuine or has another blocked. Istio's format has the peer.",
  spared: (addresses: readonly string[]): string =>
    `Kept out of --fakes, because a crawler uses them today: ${abbreviateList(addresses)}.`,
  unparsed: (lines: number): string =>
    `Could not read ${plural(lines, 'line that mentions', 'lines that mention')} a crawler.`,
  problem: (message: string): string => `The audit is incomplete. ${message}`,
  network: (operator: string): string => `the network is ${operator}'s`,
  more: (rows: number): string => `And ${grouped(rows)} more; --json lists them all.`,
  per: (hours: number): string => `Each bar is ${hours < 24 ? plural(hours, 'hour') : plural(hours / 24, 'day')}.`,
  method: (dns: boolean): string =>
    'Each request whose User-Agent claims a crawler was checked against the published ranges at the time of its line. ' +
    (dns ? 'Addresses outside them were checked by reverse and forward DNS.' : 'DNS was not used.'),
};

export type Messages = typeof ENGLISH;

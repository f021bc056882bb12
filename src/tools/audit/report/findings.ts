import type { Statement } from '../../../base/html/page.js';
import type { Time } from '../../../base/time.js';
import { turnOnLine } from '../../../verdict/reasons.js';
import type { Messages } from './messages.js';
import { type Report, sum, total } from './report.js';

/** What was read. `formatTime` writes a time as the report shows it. */
export function summaryOf(report: Report, messages: Messages, formatTime: (time: Time) => string): string[] {
  const { first, last, since, until } = report;
  const layouts = [...new Set(report.logs.flatMap(({ layout }) => layout ?? []))];
  return [
    messages.claims(total(report.requests), report.lines),
    first && last && messages.period(formatTime(first), formatTime(last)),
    (since || until) && messages.window(since ? formatTime(since) : '', until ? formatTime(until) : ''),
    layouts.length > 0 && messages.layouts(layouts),
  ].filter((text) => typeof text === 'string');
}

/** What the audit found, the gravest first. Finding nothing is good news only if everything could be checked. */
export function findingsOf(report: Report, messages: Messages): Statement[] {
  const { requests, addresses, problems, unparsed, refusedUnknown, withoutStatus, disallowed } = report;
  const refused = sum(report.refused, (each) => each.requests);
  const fetched = sum(disallowed ?? [], (each) => each.requests);
  const gaps = problems.length + report.partlyRead.length + report.agentsCutOff.length + unparsed;
  const isAllRead = gaps === 0 && total(requests) > 0;
  const isAllJudged = isAllRead && requests.unknown === 0;
  const bad = (text: string): Statement => ({ tone: 'bad', text });
  const good = (text: string): Statement => ({ tone: 'good', text });
  return [
    ...problems.map((problem) => bad(messages.problem(problem))),
    refused > 0
      ? bad(messages.refused(refused))
      : isAllRead && refusedUnknown + withoutStatus === 0 && requests.genuine > 0 && good(messages.noRefusals),
    requests.fake > 0 ? bad(messages.fakes(requests.fake, addresses.fake)) : isAllJudged && good(messages.noFakes),
    fetched > 0
      ? bad(messages.disallowed(fetched))
      : disallowed !== undefined && isAllRead && requests.genuine > 0 && good(messages.noDisallowed(requests.genuine)),
    ...caveatsOf(report, messages).map((text): Statement => ({ tone: 'note', text })),
  ].filter((statement) => statement !== false);
}

/** What a reader must know before acting on the report. */
export function caveatsOf(report: Report, messages: Messages): string[] {
  const { doubts, suspectedProxies, judgedByNewerRanges: early, spared, unparsed, skipped } = report;
  const { refusedUnknown, withoutStatus, withoutTime } = report;
  return [
    report.lines === 0 && messages.empty,
    ...doubts.map(
      ({ requests, reason, sources }) =>
        messages.doubt(requests, reason) + (sources ? ` ${messages.turnOn(turnOnLine(sources))}` : ''),
    ),
    suspectedProxies.length > 0 && messages.suspected(suspectedProxies),
    report.allForwarded && messages.forwarded,
    report.logs.some(({ layout }) => layout?.includes('envoy')) && messages.envoy,
    refusedUnknown > 0 && messages.refusedUnknown(refusedUnknown),
    withoutStatus > 0 && messages.withoutStatus(withoutStatus),
    withoutTime > 0 && !report.since && !report.until && messages.withoutTime(withoutTime),
    early > 0 && messages.early(early),
    spared.length > 0 && messages.spared(spared),
    unparsed > 0 && messages.unparsed(unparsed),
    report.partlyRead.length > 0 && messages.partlyRead(report.partlyRead),
    report.agentsCutOff.length > 0 && messages.agentsCutOff(report.agentsCutOff),
    skipped.length > 0 && messages.skipped(skipped),
  ].filter((text) => text !== false);
}

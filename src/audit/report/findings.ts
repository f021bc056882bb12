import type { Statement } from '../../html/page.js';
import type { Words } from './messages.js';
import { type ClientReport, type Report, sum } from './report.js';

export function fakesOf({ clients }: Report): ClientReport[] {
  return clients.filter(({ verdict }) => verdict === 'fake');
}

/** What the audit found, the gravest first. */
export function findingsOf(report: Report, words: Words): Statement[] {
  const { fake } = report.requests;
  const refused = sum(report.refused, ({ requests }) => requests);
  return [
    ...report.problems.map((problem): Statement => ({ tone: 'bad', text: words.problem(problem) })),
    refused > 0 ? { tone: 'bad', text: words.refused(refused) } : { tone: 'good', text: words.noRefusals },
    fake > 0 ? { tone: 'bad', text: words.fakes(fake, fakesOf(report).length) } : { tone: 'good', text: words.noFakes },
    ...caveatsOf(report, words).map((text): Statement => ({ tone: 'note', text })),
  ];
}

/** What a reader must know before acting on the fakes. */
export function caveatsOf(report: Report, words: Words): string[] {
  const { doubts, allForwarded, judgedByNewerRanges: early, spared, unparsed } = report;
  return [
    report.lines === 0 && words.empty,
    ...doubts.map(({ requests, reason }) => words.doubt(requests, reason)),
    allForwarded && words.forwarded,
    early > 0 && words.early(early),
    spared.length > 0 && words.spared(spared),
    unparsed > 0 && words.unparsed(unparsed),
  ].filter((text) => text !== false);
}

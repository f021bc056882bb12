import { hostZone, localMinute, zonedMinute } from '../../../base/html/local-time.js';
import { type Content, html, type Markup } from '../../../base/html/markup.js';
import { type Language, renderDocument, statementList } from '../../../base/html/page.js';
import { type Column, codeLines, htmlTable } from '../../../base/html/table.js';
import { grouped } from '../../../base/text.js';
import type { Time } from '../../../base/time.js';
import { VERDICTS } from '../../../verdict/verdict.js';
import { chart } from './chart.js';
import { findingsOf, summaryOf } from './findings.js';
import { KOREAN } from './korean.js';
import { readablePath } from './log-text.js';
import { ENGLISH, type Messages } from './messages.js';
import { type ClientReport, type DisallowReport, firstOf, type Report } from './report.js';

const LANGUAGES = { en: ENGLISH, ko: KOREAN };

/** Rows of one table, so that the page stays fit to print. */
const SHOWN = 100;

const STYLE = html`
figcaption, dd, svg text { color: #525b66; fill: #525b66 }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .6rem; break-inside: avoid }
dl div { border: 1px solid #d5d9de; border-radius: 4px; padding: .6rem .8rem }
dt b { display: block; font-size: 1.6rem } dd { margin: 0; font-size: .85em }
figure { margin: 0; break-inside: avoid } figcaption span { margin-right: 1.2rem } svg text { font-size: 12px }
.grid { stroke: #d5d9de } rect.genuine { fill: #3572b0 } rect.fake { fill: url(#hatch) }
rect.customer { fill: #e3a32b } rect.unknown { fill: #c3c8ce }
`;

/** The report as one page, which loads nothing and runs nothing. */
export function renderPage(report: Report, language: Language): string {
  const messages = LANGUAGES[language];
  const { requests } = report;
  const cards = VERDICTS.map(
    (verdict) =>
      html`<div><dt>${messages.verdicts[verdict]}<b>${grouped(requests[verdict])}</b></dt><dd>${messages.meanings[verdict]}</dd></div>`,
  );
  return renderDocument({
    language,
    title: messages.title,
    style: STYLE,
    summary: [...summaryOf(report, messages, localMinute), messages.zone(hostZone(report.last ?? report.time))].join(
      ' ',
    ),
    body: html`<h2>${messages.headings.findings}</h2>
${statementList(findingsOf(report, messages))}
<dl>${cards}</dl>
${report.hours.length > 0 && html`<h2>${messages.headings.chart}</h2>${chart(report.hours, messages)}`}
${details(report, messages)}
${evidence(report, messages)}`,
  });
}

function details(report: Report, messages: Messages): Content {
  const { headings, columns, verdicts, reasons } = messages;
  const section = <T>(heading: string, rows: readonly T[], shape: Column<T>[], count = rows.length): Content =>
    count > 0 &&
    html`<h2>${heading}</h2>\n${htmlTable(rows.slice(0, SHOWN), shape)}
${count > SHOWN && html`<p class="more">${messages.more(count - SHOWN)}</p>`}`;
  const address: Column<ClientReport> = [columns.address, (row) => codeLines([row.address])];
  const agents: Column<ClientReport> = [columns.agents, (row) => codeLines(row.agents?.slice(0, 3))];
  const requests: Column<{ requests: number }> = [columns.requests, (row) => grouped(row.requests), 'number'];
  const last: Column<{ last: Time | null }> = [columns.last, (row) => stamp(row.last), 'short'];
  const paths: Column<{ paths?: string[] | undefined }> = [
    columns.paths,
    (row) => codeLines(row.paths?.slice(0, 3).map(readablePath)),
  ];
  const { clients, addresses } = report;
  const disallowed: Column<DisallowReport>[] = [
    [columns.crawler, (row) => row.crawler, 'short'],
    [columns.line, (row) => row.line, 'number'],
    [columns.rule, (row) => codeLines([row.rule])],
    requests,
    last,
    paths,
  ];
  return [
    section(headings.crawlers, report.crawlers, [
      [columns.crawler, (row) => row.crawler],
      ...VERDICTS.map((key): Column<Report['requests']> => [verdicts[key], (row) => grouped(row[key]), 'number']),
    ]),
    section(headings.refused, report.refused, [
      [columns.crawler, (row) => row.crawler, 'short'],
      [columns.status, (row) => row.status],
      requests,
      last,
      [
        columns.addresses,
        ({ addresses: all }) => [codeLines(all.slice(0, 3)), all.length > 3 && `+${grouped(all.length - 3)}`],
      ],
      paths,
    ]),
    section(headings.disallowed, report.disallowed ?? [], disallowed),
    section(headings.exempt, report.disallowedExempt ?? [], disallowed),
    section(
      headings.fakes,
      firstOf(clients.list(['fake']), SHOWN),
      [
        [columns.address, (row) => [codeLines([row.address]), row.network ? messages.network(row.network) : '']],
        requests,
        last,
        agents,
        paths,
      ],
      addresses.fake,
    ),
    section(
      headings.others,
      firstOf(clients.list(['customer', 'unknown']), SHOWN),
      [
        address,
        [columns.verdict, (row) => verdicts[row.verdict], 'short'],
        requests,
        [columns.evidence, (row) => row.source ?? reasons[row.reason]],
        agents,
      ],
      addresses.customer + addresses.unknown,
    ),
    section(headings.unparsed, report.unparsedLines, [
      [columns.log, (row) => codeLines([row.log])],
      [columns.line, (row) => grouped(row.line), 'number'],
      [columns.text, (row) => codeLines([row.text])],
    ]),
  ];
}

function evidence({ logs, ranges, dns, time }: Report, messages: Messages): Markup {
  const { columns } = messages;
  const read: Column<Report['logs'][number]>[] = [
    [columns.log, (row) => codeLines([row.name])],
    [columns.layout, (row) => row.layout ?? ''],
    [columns.lines, (row) => grouped(row.lines), 'number'],
  ];
  const used: Column<Report['ranges'][number]>[] = [
    [columns.source, (row) => row.source, 'short'],
    [columns.created, (row) => stamp(row.creationTime), 'short'],
    [columns.digest, (row) => codeLines([row.digest])],
  ];
  return html`<h2>${messages.headings.method}</h2>
<p>${messages.method(dns)} ${messages.made(zonedMinute(time))}</p>
${htmlTable(logs, read)}${htmlTable(ranges, used)}`;
}

function stamp(time: Time | null): string {
  return time ? localMinute(time) : '';
}

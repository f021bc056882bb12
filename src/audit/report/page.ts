import { type Content, html, type Markup } from '../../html/markup.js';
import { type Language, renderDocument, statementList } from '../../html/page.js';
import { type Column, codeLines, htmlTable } from '../../html/table.js';
import { grouped } from '../../text.js';
import { minuteOf, type Time } from '../../time.js';
import { VERDICTS } from '../../verdict/verdict.js';
import { chart } from './chart.js';
import { fakesOf, findingsOf } from './findings.js';
import { KOREAN } from './korean.js';
import { ENGLISH, type Words } from './messages.js';
import { type ClientReport, type Report, total } from './report.js';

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
  const words = LANGUAGES[language];
  const { first, last, requests } = report;
  const cards = VERDICTS.map(
    (verdict) =>
      html`<div><dt>${words.verdicts[verdict]}<b>${grouped(requests[verdict])}</b></dt><dd>${words.meanings[verdict]}</dd></div>`,
  );
  return renderDocument({
    language,
    title: words.title,
    style: STYLE,
    summary: html`${words.claims(total(requests), report.lines)} ${first && last ? words.period(minuteOf(first), minuteOf(last)) : ''}`,
    body: html`<h2>${words.headings.findings}</h2>
${statementList(findingsOf(report, words))}
<dl>${cards}</dl>
${report.hours.length > 0 && html`<h2>${words.headings.chart}</h2>${chart(report.hours, words)}`}
${details(report, words)}
${evidence(report, words)}`,
  });
}

function details(report: Report, words: Words): Content {
  const { headings, columns, verdicts, reasons } = words;
  const section = <T>(heading: string, rows: readonly T[], shape: Column<T>[]): Content =>
    rows.length > 0 && html`<h2>${heading}</h2>\n${tableOf(rows, shape, words)}`;
  const address: Column<ClientReport> = [columns.address, (row) => codeLines([row.address])];
  const agents: Column<ClientReport> = [columns.agents, (row) => codeLines(row.agents?.slice(0, 3))];
  const requests: Column<{ requests: number }> = [columns.requests, (row) => grouped(row.requests), 'number'];
  const last: Column<{ last: Time | null }> = [columns.last, (row) => stamp(row.last), 'short'];
  const paths: Column<{ paths?: string[] | undefined }> = [columns.paths, (row) => codeLines(row.paths?.slice(0, 3))];
  const others = report.clients.filter(({ verdict }) => verdict === 'customer' || verdict === 'unknown');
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
    section(headings.fakes, fakesOf(report), [
      [columns.address, (row) => [codeLines([row.address]), row.network ? words.network(row.network) : '']],
      requests,
      last,
      agents,
      paths,
    ]),
    section(headings.others, others, [
      address,
      [columns.verdict, (row) => verdicts[row.verdict], 'short'],
      requests,
      [columns.evidence, (row) => row.source ?? reasons[row.reason]],
      agents,
    ]),
    section(headings.unparsed, report.unparsedLines, [
      [columns.log, (row) => codeLines([row.log])],
      [columns.line, (row) => grouped(row.line), 'number'],
      [columns.text, (row) => codeLines([row.text])],
    ]),
  ];
}

function evidence({ logs, ranges, dns, time }: Report, words: Words): Markup {
  const { columns } = words;
  const read: Column<Report['logs'][number]>[] = [
    [columns.log, (row) => codeLines([row.name])],
    [columns.lines, (row) => grouped(row.lines), 'number'],
  ];
  const used: Column<Report['ranges'][number]>[] = [
    [columns.source, (row) => row.source, 'short'],
    [columns.created, (row) => stamp(row.creationTime), 'short'],
    [columns.digest, (row) => codeLines([row.digest])],
  ];
  return html`<h2>${words.headings.method}</h2>
<p>${words.method(dns)} ${words.made(minuteOf(time))}</p>
${tableOf(logs, read, words, Infinity)}${tableOf(ranges, used, words, Infinity)}`;
}

function tableOf<T>(rows: readonly T[], columns: readonly Column<T>[], words: Words, most = SHOWN): Markup {
  return html`${htmlTable(rows.slice(0, most), columns)}
${rows.length > most && html`<p class="more">${words.more(rows.length - most)}</p>`}`;
}

function stamp(time: Time | null): string {
  return time ? minuteOf(time).replace(' UTC', '') : '';
}

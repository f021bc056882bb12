import { type Content, html, type Markup } from '../../html/markup.js';
import { grouped } from '../../text.js';
import { minuteOf, type Time } from '../../time.js';
import { VERDICTS } from '../../verdict/verdict.js';
import { chart } from './chart.js';
import { fakesOf, findingsOf } from './findings.js';
import { KOREAN } from './korean.js';
import { ENGLISH, type Words } from './messages.js';
import { type ClientReport, type Report, total } from './report.js';

const LANGUAGES = { en: ENGLISH, ko: KOREAN };
export type Language = keyof typeof LANGUAGES;

/** Rows of one table, so that the page stays fit to print. */
const SHOWN = 100;

const STYLE = html`
body { font: 14px/1.5 system-ui, "Noto Sans CJK KR", "Malgun Gothic", sans-serif; color: #1c2127; background: #fff;
  max-width: 1000px; margin: 2rem auto; padding: 0 1rem; word-break: keep-all; print-color-adjust: exact }
h1 { margin: 0 } h2 { font-size: 1.15rem; margin: 2rem 0 .6rem; break-after: avoid }
header p, figcaption, .more, dd, svg text { color: #525b66; fill: #525b66 }
.findings { list-style: none; padding: 0 }
.findings li { border-left: 4px solid #a9b0b8; padding: .3rem .7rem; margin: .3rem 0; overflow-wrap: anywhere }
.findings .bad { border-color: #b3261e; background: #fcf0ef; font-weight: 600 } .findings .good { border-color: #2e7d4f }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .6rem; break-inside: avoid }
dl div { border: 1px solid #d5d9de; border-radius: 4px; padding: .6rem .8rem }
dt b { display: block; font-size: 1.6rem } dd { margin: 0; font-size: .85em }
figure { margin: 0; break-inside: avoid } figcaption span { margin-right: 1.2rem } svg text { font-size: 12px }
.grid { stroke: #d5d9de } rect.genuine { fill: #3572b0 } rect.fake { fill: url(#hatch) }
rect.customer { fill: #e3a32b } rect.unknown { fill: #c3c8ce }
.table { overflow-x: auto; margin-bottom: 1rem } table { border-collapse: collapse; width: 100%; font-size: .92em }
th, td { text-align: left; vertical-align: top; padding: .3rem .5rem; border-bottom: 1px solid #d5d9de }
th { background: #f1f3f5; white-space: nowrap } tr { break-inside: avoid }
.number { text-align: right; font-variant-numeric: tabular-nums } .number, .short { white-space: nowrap }
code { display: block; font-size: .9em; overflow-wrap: anywhere; min-width: 9.5em; padding-left: 1em; text-indent: -1em }
@page { margin: 14mm }
@media print { body { font-size: 10px; margin: 0; padding: 0; max-width: none } .table { overflow: visible } }
`;

/** A heading, what a row shows under it, and how that is set. */
type Column<T> = [heading: string, cell: (row: T) => Content, style?: 'number' | 'short'];

/** The report as one page, which loads nothing and runs nothing. */
export function renderPage(report: Report, language: Language): string {
  const words = LANGUAGES[language];
  const { first, last, requests } = report;
  const cards = VERDICTS.map(
    (verdict) =>
      html`<div><dt>${words.verdicts[verdict]}<b>${grouped(requests[verdict])}</b></dt><dd>${words.meanings[verdict]}</dd></div>`,
  );
  return html`<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${words.title}</title>
<style>${STYLE}</style>
</head>
<body>
<header><h1>${words.title}</h1>
<p>${words.claims(total(requests), report.lines)} ${first && last ? words.period(minuteOf(first), minuteOf(last)) : ''}</p></header>
<h2>${words.headings.findings}</h2>
<ul class="findings">${findingsOf(report, words).map(({ tone, text }) => html`<li class="${tone}">${text}</li>`)}</ul>
<dl>${cards}</dl>
${report.hours.length > 0 && html`<h2>${words.headings.chart}</h2>${chart(report.hours, words)}`}
${details(report, words)}
${evidence(report, words)}
</body>
</html>
`.html;
}

function details(report: Report, words: Words): Content {
  const { headings, columns, verdicts, reasons } = words;
  const section = <T>(heading: string, rows: readonly T[], shape: Column<T>[]): Content =>
    rows.length > 0 && html`<h2>${heading}</h2>\n${tableOf(rows, shape, words)}`;
  const address: Column<ClientReport> = [columns.address, (row) => literal([row.address])];
  const agents: Column<ClientReport> = [columns.agents, (row) => literal(row.agents?.slice(0, 3))];
  const requests: Column<{ requests: number }> = [columns.requests, (row) => grouped(row.requests), 'number'];
  const last: Column<{ last: Time | null }> = [columns.last, (row) => stamp(row.last), 'short'];
  const paths: Column<{ paths?: string[] | undefined }> = [columns.paths, (row) => literal(row.paths?.slice(0, 3))];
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
        ({ addresses: all }) => [literal(all.slice(0, 3)), all.length > 3 && `+${grouped(all.length - 3)}`],
      ],
      paths,
    ]),
    section(headings.fakes, fakesOf(report), [
      [columns.address, (row) => [literal([row.address]), row.network ? words.network(row.network) : '']],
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
      [columns.log, (row) => literal([row.log])],
      [columns.line, (row) => grouped(row.line), 'number'],
      [columns.text, (row) => literal([row.text])],
    ]),
  ];
}

function evidence({ logs, ranges, dns, time }: Report, words: Words): Markup {
  const { columns } = words;
  const read: Column<Report['logs'][number]>[] = [
    [columns.log, (row) => literal([row.name])],
    [columns.lines, (row) => grouped(row.lines), 'number'],
  ];
  const used: Column<Report['ranges'][number]>[] = [
    [columns.source, (row) => row.source, 'short'],
    [columns.created, (row) => stamp(row.creationTime), 'short'],
    [columns.digest, (row) => literal([row.digest])],
  ];
  return html`<h2>${words.headings.method}</h2>
<p>${words.method(dns)} ${words.made(minuteOf(time))}</p>
${tableOf(logs, read, words, Infinity)}${tableOf(ranges, used, words, Infinity)}`;
}

function tableOf<T>(rows: readonly T[], columns: readonly Column<T>[], words: Words, most = SHOWN): Markup {
  const head = columns.map(([heading, , style = '']) => html`<th class="${style}">${heading}</th>`);
  const body = rows
    .slice(0, most)
    .map(
      (row) => html`<tr>${columns.map(([, cell, style = '']) => html`<td class="${style}">${cell(row)}</td>`)}</tr>\n`,
    );
  return html`<div class="table"><table><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table></div>
${rows.length > most && html`<p class="more">${words.more(rows.length - most)}</p>`}`;
}

function literal(texts: readonly string[] = []): Content {
  return texts.map((text) => html`<code>${text}</code>`);
}

function stamp(time: Time | null): string {
  return time ? minuteOf(time).replace(' UTC', '') : '';
}

import { type Content, html, type Markup } from './markup.js';

export const LANGUAGES = ['en', 'ko'] as const;
export type Language = (typeof LANGUAGES)[number];

/** One item of a page's summary. */
export interface Statement {
  tone: 'bad' | 'good' | 'note';
  text: string;
}

export interface Page {
  language: Language;
  title: string;
  /** The paragraph under the title. */
  summary: Content;
  body: Content;
  /** CSS of this page alone. */
  style?: Markup;
}

const STYLE = html`
body { font: 14px/1.5 system-ui, "Noto Sans CJK KR", "Malgun Gothic", sans-serif; color: #1c2127; background: #fff;
  max-width: 1000px; margin: 2rem auto; padding: 0 1rem; word-break: keep-all; print-color-adjust: exact }
h1 { margin: 0 } h2 { font-size: 1.15rem; margin: 2rem 0 .6rem; break-after: avoid }
header p, .more { color: #525b66 }
.findings { list-style: none; padding: 0 }
.findings li { border-left: 4px solid #a9b0b8; padding: .3rem .7rem; margin: .3rem 0; overflow-wrap: anywhere }
.findings .bad { border-color: #b3261e; background: #fcf0ef; font-weight: 600 } .findings .good { border-color: #2e7d4f }
.table { overflow-x: auto; margin-bottom: 1rem } table { border-collapse: collapse; width: 100%; font-size: .92em }
th, td { text-align: left; vertical-align: top; padding: .3rem .5rem; border-bottom: 1px solid #d5d9de }
th { background: #f1f3f5; white-space: nowrap } tr { break-inside: avoid }
.number { text-align: right; font-variant-numeric: tabular-nums } .number, .short { white-space: nowrap }
code { display: block; font-size: .9em; overflow-wrap: anywhere; min-width: 9.5em; padding-left: 1em; text-indent: -1em }
@page { size: A4; margin: 14mm }
@media print { body { font-size: 10px; margin: 0; padding: 0; max-width: none } .table { overflow: visible } }
`;

/** A whole document, fit to print on A4, which loads nothing and runs nothing. */
export function renderDocument({ language, title, summary, body, style = html`` }: Page): string {
  return html`<!doctype html>
<html lang="${language}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}${style}</style>
</head>
<body>
<header><h1>${title}</h1>
<p>${summary}</p></header>
${body}
</body>
</html>
`.html;
}

export function statementList(statements: readonly Statement[]): Markup {
  return html`<ul class="findings">${statements.map(({ tone, text }) => html`<li class="${tone}">${text}</li>`)}</ul>`;
}

import { hostZone, localMinute, zonedMinute } from '../base/html/local-time.js';
import { type Content, html, type Markup } from '../base/html/markup.js';
import { type Language, renderDocument, type Statement, statementList } from '../base/html/page.js';
import { type Column, htmlTable } from '../base/html/table.js';
import { grouped, shortDigest } from '../base/text.js';
import type { Time } from '../base/time.js';
import type { Hold } from '../state/source-history.js';
import { sizeCharts } from './chart.js';
import { describeConfiguration } from './describe.js';
import { type DetailedEntry, subjectOf } from './entries.js';
import { KOREAN } from './korean.js';
import type { ListsAt } from './lookup.js';
import { ENGLISH, type Words } from './messages.js';
import type { History, Report } from './report.js';

const LANGUAGES = { en: ENGLISH, ko: KOREAN };

const STYLE = html`
h3 { font-size: 1em; margin: 1rem 0 .2rem; break-after: avoid } h2 + .more { margin-top: 0; break-after: avoid }
td p { margin: 0; overflow-wrap: anywhere } td:last-child { min-width: 14em } td.number { min-width: 0 }
.prefixes { font: .88em/1.5 ui-monospace, "DejaVu Sans Mono", monospace; word-spacing: .5em; margin: 0 }
.added { color: #1d6b3f } .removed { color: #b3261e } tr:has(.long) { break-inside: auto }
.charts { display: grid; grid-template-columns: 1fr 1fr; gap: .6rem 1.5rem } figure { margin: 0; break-inside: avoid }
svg text { font-size: 12px; fill: #525b66 } .grid { stroke: #d5d9de }
.size { fill: none; stroke: #3572b0; stroke-width: 2; stroke-linecap: square }
`;

/** The auditor's report as one page, which loads nothing and runs nothing. */
export function renderPage(report: Report, language: Language): string {
  const words = LANGUAGES[language];
  const { host, since, until, made, stateDir, history, verification } = report;
  const { head } = verification;
  return renderDocument({
    language,
    title: words.title,
    style: STYLE,
    summary: words.summary(host, zonedMinute(since), zonedMinute(until), hostZone(until)),
    body: html`<h2>${words.headings.findings}</h2>
${statementList([...integrity(report, words), ...(history ? findings(history, words) : [])])}
<h2>${words.headings.chain}</h2>
${history && head ? html`<p>${words.head(head.seq)} <code>${head.hash}</code></p><p>${words.limits}</p>` : ''}
<p class="more">${words.made(zonedMinute(made), stateDir)}</p>
${history ? sections(report, history, words) : ''}`,
  });
}

function integrity({ verification: { ok, head, files, faults } }: Report, words: Words): Statement[] {
  if (!ok) return [words.damaged, ...faults].map((text) => ({ tone: 'bad', text }));
  return head ? [{ tone: 'good', text: words.intact(head.seq, files) }] : [];
}

function findings({ entries, decisions, holds, lagging, abandoned, unknown }: History, words: Words): Statement[] {
  const count = (rows: readonly { action: string }[], action: string): number =>
    rows.filter((row) => row.action === action).length;
  const snapshots = entries.filter((entry) => 'file' in entry).length - count(entries, 'hold');
  const open = holds.filter(({ ending }) => !ending).length;
  const drift = count(entries, 'drift');
  return [
    ...unknown.map(
      (gap): Statement => ({
        tone: gap.reason === 'before-journal' ? 'note' : 'bad',
        text: words.gap(gap, localMinute),
      }),
    ),
    ...lagging.map((label): Statement => ({ tone: 'bad', text: words.lagging(label) })),
    ...abandoned.map((place): Statement => ({ tone: 'bad', text: words.abandoned(place) })),
    { tone: 'note', text: words.counts(snapshots, count(decisions, 'approve'), count(decisions, 'rollback')) },
    { tone: open > 0 ? 'bad' : 'note', text: words.holds(holds.length, open) },
    { tone: drift > 0 ? 'bad' : 'note', text: words.drift(drift) },
  ];
}

function sections({ since, until }: Report, history: History, words: Words): Content {
  const { headings, columns, actions } = words;
  const section = <T>(heading: string, rows: readonly T[], shape: Column<T>[], note = ''): Markup =>
    html`<h2>${heading}</h2>${rows.length > 0 ? [remark(note), htmlTable(rows, shape)] : remark(words.none)}\n`;
  const line: Column<{ seq: number }> = [columns.line, ({ seq }) => seq, 'number'];
  const time: Column<{ time: Time }> = [columns.time, (row) => localMinute(row.time), 'short'];
  const drift = history.entries.filter(({ action }) => action === 'drift');
  const changes = history.entries.filter(({ action }) => action !== 'drift');
  const holds = history.holds.map((hold) => ({ ...hold, outcome: outcomeOf(hold, words) }));
  return [
    history.sizes.size > 0 && html`<h2>${headings.chart}</h2>${sizeCharts(history.sizes, since, until, words)}`,
    section(headings.decisions, history.decisions, [
      line,
      time,
      [columns.action, (row) => actions[row.action], 'short'],
      [columns.source, (row) => row.source],
      [columns.who, (row) => paragraphs([row.actor, row.by && words.onBehalf(row.by), row.atHub && words.atHub])],
      [columns.why, (row) => paragraphs([row.reason ?? words.noReason])],
    ]),
    section(headings.holds, holds, [
      line,
      time,
      [columns.source, (row) => row.source],
      [columns.outcome, (row) => paragraphs(row.outcome), 'short'],
      [columns.why, (row) => paragraphs(row.reasons)],
    ]),
    section(headings.drift, drift, [
      line,
      time,
      [columns.exporter, subjectOf],
      [columns.details, (row) => paragraphs(row.reasons)],
    ]),
    section(
      headings.changes,
      changes,
      [
        line,
        time,
        [columns.action, (row) => [paragraphs([actions[row.action]]), remark(row.actor)], 'short'],
        [
          columns.subject,
          (row) => [subjectOf(row), remark('digest' in row ? shortDigest(row.digest ?? '') : '')],
          'short',
        ],
        [columns.details, (row) => detailsOf(row, words)],
      ],
      words.changesNote,
    ),
    listsSection(headings.start, history.start, words),
    listsSection(headings.end, history.end, words),
  ];
}

function outcomeOf({ ending }: Hold, words: Words): string[] {
  if (!ending) return [words.stillHeld];
  return [ending.action === 'hold' ? words.replaced : words.actions[ending.action], localMinute(ending.time)];
}

function detailsOf(entry: DetailedEntry, words: Words): Content {
  const { added = [], removed = [] } = entry.prefixes ?? {};
  return [
    paragraphs(entry.reasons),
    entry.action === 'configure' && paragraphs(describeConfiguration(entry, words)),
    'file' in entry && paragraphs([entry.by && words.onBehalf(entry.by), entry.reason]),
    prefixBlock(added, '+', 'added'),
    prefixBlock(removed, '−', 'removed'),
    'file' in entry && remark(entry.origin ? words.origin(entry.origin) : ''),
  ];
}

function listsSection(heading: string, { time, lists, targets, unknown }: ListsAt, words: Words): Markup {
  const { columns } = words;
  const known = Object.entries(lists ?? {}).flatMap(([name, list]) => (list ? [{ name, ...list }] : []));
  const summary = htmlTable(known, [
    [columns.list, (row) => row.name, 'short'],
    [columns.sources, (row) => row.sources.join(', ')],
    [columns.exporters, (row) => targets[row.name]?.join(', ') ?? ''],
    [columns.ipv4, (row) => grouped(row.ipv4.length), 'number'],
    [columns.ipv6, (row) => grouped(row.ipv6.length), 'number'],
  ]);
  const contents = known.map(({ name, ipv4, ipv6 }) => html`<h3>${name}</h3>${prefixBlock([...ipv4, ...ipv6])}\n`);
  return html`<h2>${heading} (${localMinute(time)})</h2>
${paragraphs([unknown.length > 0 ? words.unknown : known.length === 0 && words.noLists])}
${known.length > 0 && [remark(words.listsNote), summary, contents]}`;
}

function paragraphs(texts: readonly (string | false | undefined)[]): Content {
  return texts.map((text) => (text ? html`<p>${text}</p>` : ''));
}

function remark(text: string): Content {
  return text !== '' && html`<p class="more">${text}</p>`;
}

/** Prefixes as running text, which takes the least paper. A long run may be split between pages. */
function prefixBlock(cidrs: readonly string[], sign = '', style = ''): Content {
  const text = cidrs.map((cidr) => sign + cidr).join(' ');
  return cidrs.length > 0 && html`<p class="prefixes ${style}${cidrs.length > 30 && ' long'}">${text}</p>`;
}

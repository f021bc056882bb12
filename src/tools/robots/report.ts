import { shown } from '../../base/net/url.js';
import { jsonText, oneLine, plural } from '../../base/text.js';
import type { CheckResult } from './check.js';
import type { Warning } from './lint.js';
import type { Rule } from './match.js';
import { textOf } from './parse.js';
import type { Site } from './site.js';

/** Results are written this many URLs at a time, so that a long list never becomes one string. */
const BATCH = 200;
const WARNINGS_OF_A_KIND = 10;

/** Each agent's cell for each URL. `cell` is called once for each agent and deciding rule. */
function cellsOf(
  { columns }: CheckResult,
  cell: (agent: string, allowed: boolean, line: number | null) => string,
): string[][] {
  return columns.map(({ policy, matches }) => {
    const known = new Map<Rule | undefined, string>();
    return matches.map((rule) => {
      let text = known.get(rule);
      if (text === undefined) {
        text = cell(policy.agent, rule?.allow ?? policy.defaultAllow, rule?.line ?? null);
        known.set(rule, text);
      }
      return text;
    });
  });
}

function* batches({ urls }: CheckResult, row: (url: string, index: number) => string): Generator<string> {
  for (let start = 0; start < urls.length; start += BATCH) {
    yield urls
      .slice(start, start + BATCH)
      .map(({ text }, offset) => row(text, start + offset))
      .join('\n');
  }
}

/** The report as JSON, in pieces that each end a line. The results for one URL share a line. */
export function* jsonReport(report: CheckResult): Generator<string> {
  const cells = cellsOf(
    report,
    (agent, allowed, line) => `{"agent":${JSON.stringify(agent)},"allowed":${allowed},"line":${line},"url":`,
  );
  yield '{\n  "results": [';
  yield* batches(report, (text, index) => {
    const url = JSON.stringify(text);
    const row = cells.reduce((before, column) => `${before}${column[index]}${url}},`, '    ');
    return index < report.urls.length - 1 ? row : row.slice(0, -1);
  });
  const { site } = report.file;
  const agents = report.columns.map(({ policy: { agent, reason, assumed } }) => ({ agent, reason, assumed }));
  yield `  ],${jsonText({ agents, warnings: report.warnings, reply: site ? replyOf(site) : null }).slice(1, -1)}`;
}

function replyOf({ url, reply }: Site): { url: string; status: number | null; redirects: number; error?: string } {
  if (typeof reply === 'string') return { url: `${url.origin}/robots.txt`, status: null, redirects: 0, error: reply };
  return { url: shown(reply.url), status: reply.status, redirects: reply.redirects.length };
}

/** The report for people, in pieces that each end a line. */
export function* textReport(report: CheckResult): Generator<string> {
  const { columns, file, warnings } = report;
  if (file.site) {
    const { url, status, redirects, error } = replyOf(file.site);
    yield `${url}: ${error ?? `status ${status}`}${redirects > 0 ? ` after ${plural(redirects, 'redirect')}` : ''}\n`;
  }
  const widest = `disallowed, line ${file.robots.raw.length}`.length;
  const padded = (agent: string, text: string): string => text.padEnd(Math.max(widest, agent.length) + 2);
  const deciding = new Set<number>();
  yield `${columns.map(({ policy }) => padded(policy.agent, policy.agent)).join('')}URL`;
  const cells = cellsOf(report, (agent, allowed, line) => {
    if (line) deciding.add(line);
    return padded(agent, `${allowed ? 'allowed' : 'disallowed'}${line ? `, line ${line}` : ''}`);
  });
  yield* batches(report, (url, index) => cells.reduce((before, column) => before + column[index], '') + url);
  const sections = [
    [...deciding].sort((a, b) => a - b).map((line) => `line ${line}: ${oneLine(textOf(file.robots, line))}`),
    columns.map(
      ({ policy: { agent, reason, assumed } }) => `${agent} ${reason}.${assumed ? ` Assumed: ${assumed}.` : ''}`,
    ),
    describeWarnings(warnings),
  ];
  for (const section of sections) if (section.length > 0) yield `\n${section.join('\n')}`;
}

export function describeWarnings(warnings: readonly Warning[]): string[] {
  const seen = new Map<string, number>();
  const lines = warnings.flatMap(({ code, line, message }) => {
    const count = (seen.get(code) ?? 0) + 1;
    seen.set(code, count);
    return count > WARNINGS_OF_A_KIND ? [] : `warning: ${line ? `line ${line}: ` : ''}${message}`;
  });
  const more = warnings.length - lines.length;
  return more > 0 ? [...lines, `${plural(more, 'more warning')} of these kinds; --json lists all`] : lines;
}

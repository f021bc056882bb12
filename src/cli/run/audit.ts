import { EXIT, type ExitCode, UsageError } from '../../base/errors.js';
import type { Language } from '../../base/html/page.js';
import { checkReportFile } from '../../base/html/report-file.js';
import { parsePrefix, parseRange } from '../../base/ip/prefix.js';
import { merge, type Range } from '../../base/ip/ranges.js';
import { writeAtomic } from '../../base/system/files.js';
import { printable, quote } from '../../base/text.js';
import { systemClock } from '../../base/time.js';
import { LineReader } from '../../tools/audit/layout/reader.js';
import { describeReport } from '../../tools/audit/report/describe.js';
import { caveatsOf } from '../../tools/audit/report/findings.js';
import { jsonPieces } from '../../tools/audit/report/json.js';
import { ENGLISH } from '../../tools/audit/report/messages.js';
import { renderPage } from '../../tools/audit/report/page.js';
import type { Report } from '../../tools/audit/report/report.js';
import type { ScanRules } from '../../tools/audit/scan/claims.js';
import { openLogs } from '../../tools/audit/scan/logs.js';
import { startWorkers } from '../../tools/audit/scan/workers.js';
import { robotsFileOf } from '../../tools/robots/file.js';
import { readStart } from '../../tools/robots/input.js';
import { MAX_BYTES } from '../../tools/robots/parse.js';
import { progressLine } from '../../tools/verify/progress.js';
import type { GlobalFlags } from '../command.js';
import { print, remark } from '../output.js';
import { timeFlag } from '../time-flag.js';

interface Flags extends GlobalFlags {
  logFormat?: string;
  since?: string;
  until?: string;
  dns: boolean;
  resolver?: string;
  allSources?: boolean;
  trustProxy?: string[];
  notProxy?: string[];
  robots?: string;
  fakes?: boolean;
  html?: string;
  lang: Language;
}

export async function run(flags: Flags, args: string[]): Promise<ExitCode> {
  const paths = args.length > 0 ? args : ['-'];
  checkFlags(flags, args);
  const [since, until] = [timeFlag('--since', flags.since, 'start'), timeFlag('--until', flags.until, 'end')];
  if (since && until && since > until) throw new UsageError('--since is later than --until');
  const opened = openLogs(paths);
  // The threads boot while this one loads the rest, the configuration and the ranges, which takes about as long.
  const workers = startWorkers(opened.logs);
  const { audit } = await import('../../tools/audit/audit.js');
  const config = await (await import('../../config/load.js')).loadConfig(flags);

  const progress = progressLine(process.stderr);
  const report = await audit(config, opened, {
    now: systemClock(),
    format: flags.logFormat,
    since,
    until,
    dns: flags.dns,
    resolver: flags.resolver,
    allSources: flags.allSources ?? false,
    trustProxy: flags.trustProxy ?? [],
    notProxies: merge((flags.notProxy ?? []).map(parseNotProxy)),
    robots: flags.robots === undefined ? undefined : await readRobots(flags.robots, paths),
    output: outputOf(flags),
    workers,
    showProgress: progress.show,
  }).finally(progress.clear);

  await printReport(report, flags);
  for (const problem of report.problems) remark(`crawlgate: ${problem}`);
  if (flags.html !== undefined) writeAtomic(flags.html, renderPage(report, flags.lang));
  return report.problems.length > 0 ? EXIT.failed : EXIT.ok;
}

function outputOf({ json, html, fakes }: Flags): ScanRules['output'] {
  if (json || html !== undefined) return 'data';
  return fakes ? 'blocklist' : 'text';
}

async function printReport(report: Report, { json, fakes }: Flags): Promise<void> {
  if (!json && !fakes) return print(describeReport(report));
  if (fakes) print(report.clients.blocklist());
  for (const piece of json ? jsonPieces(report) : []) {
    if (await new Promise((resolve) => process.stdout.write(printable(piece), resolve))) break;
  }
  for (const caveat of caveatsOf(report, ENGLISH)) remark(caveat);
}

function checkFlags({ fakes, json, html, robots, logFormat }: Flags, logs: readonly string[]): void {
  if (logs.length === 0 && process.stdin.isTTY) throw new UsageError('give a log, or pipe one to standard input');
  if (fakes && json) throw new UsageError('--fakes and --json are two forms of output; choose one');
  if (fakes && robots !== undefined && html === undefined)
    throw new UsageError('--fakes prints no report, so --robots would show nothing');
  if (logFormat !== undefined) new LineReader(logFormat, () => undefined);
  if (html !== undefined) checkReportFile(html);
}

function parseNotProxy(entry: string): Range {
  const range = parseRange(entry.trim());
  if (!range) throw new UsageError(`--not-proxy: ${quote(entry)} ${parsePrefix(entry.trim())}`);
  return range;
}

/** A file that cannot be a robots.txt would disallow nothing, and so give a false all-clear. */
async function readRobots(path: string, logs: readonly string[]): Promise<Buffer> {
  if (path === '-' && logs.includes('-')) throw new UsageError('--robots and the log cannot both be standard input');
  const bytes = await readStart(path, MAX_BYTES);
  const { robots, html } = robotsFileOf(bytes);
  if (html || (robots.lines.length > 0 && robots.lines.every(({ field }) => field === 'other'))) {
    throw new UsageError(
      `--robots: ${path} is ${html ? 'an HTML page' : 'no robots.txt in UTF-8: it has no line that crawlers read'}`,
    );
  }
  return bytes.subarray(0, MAX_BYTES);
}

import { statSync } from 'node:fs';
import type { Report } from '../../audit/report/report.js';
import { loadConfig } from '../../config/load.js';
import { EXIT, type ExitCode, UsageError } from '../../errors.js';
import type { Language } from '../../html/page.js';
import type { RangeSet } from '../../ip/ranges.js';
import { AGENTS } from '../../sources/agents.js';
import { quote } from '../../text.js';
import { systemClock } from '../../time.js';
import type { GlobalFlags } from '../command.js';
import { print, printJson, remark } from '../output.js';

interface Flags {
  dns: boolean;
  resolver?: string;
  trustProxy?: string[];
  fakes?: boolean;
  html?: string;
  lang: Language;
}

export async function run(flags: Flags & GlobalFlags, args: string[]): Promise<ExitCode> {
  if (args.length === 0 && process.stdin.isTTY) throw new UsageError('give a log, or pipe one to standard input');
  if (flags.fakes && flags.json) throw new UsageError('--fakes and --json are two forms of output; choose one');
  if (flags.html !== undefined) checkPage(flags.html, args);
  // In this order, the threads boot and then scan while this one loads the configuration and the ranges.
  const { logs, scan } = (await import('../../audit/scan/logs.js')).openLogs(args.length > 0 ? args : ['-']);
  const proxies = await parseProxies(flags.trustProxy ?? []);
  const config = await loadConfig(flags);
  const steps = scan([...new Set(AGENTS.map(({ operator }) => operator))]);
  const { audit } = await import('../../audit/audit.js');
  const terminal = process.stderr.isTTY ? await import('../../audit/progress.js') : undefined;

  let stopProgress: (() => void) | undefined;
  const report = await audit(config, steps, {
    now: systemClock(),
    dns: flags.dns,
    resolver: flags.resolver,
    proxies,
    watch: (progress) => {
      stopProgress = terminal?.showProgress(process.stderr, logs, progress);
    },
  }).finally(() => stopProgress?.());

  await printReport(report, flags);
  for (const problem of report.problems) remark(`crawlgate: ${problem}`);
  if (flags.html !== undefined) {
    const { renderPage } = await import('../../audit/report/page.js');
    (await import('../../system/files.js')).writeAtomic(flags.html, renderPage(report, flags.lang));
  }
  return report.problems.length > 0 ? EXIT.failed : EXIT.ok;
}

async function printReport(report: Report, { json, fakes }: Flags & GlobalFlags): Promise<void> {
  if (!json && !fakes) return print((await import('../../audit/report/describe.js')).describeReport(report));
  if (json) printJson(report);
  else print((await import('../../audit/report/report.js')).blocklist(report));
  const { caveatsOf } = await import('../../audit/report/findings.js');
  for (const caveat of caveatsOf(report, (await import('../../audit/report/messages.js')).ENGLISH)) remark(caveat);
}

/** `--html access.log*`, with the page's name forgotten, must not replace a log. */
function checkPage(path: string, logs: readonly string[]): void {
  if (path === '') throw new UsageError('--html is empty');
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && (logs.includes(path) || !existing.isFile() || (existing.size > 0 && !/\.html?$/i.test(path)))) {
    throw new UsageError(`--html would replace ${path}, which is not a report; name a file such as report.html`);
  }
}

async function parseProxies(texts: readonly string[]): Promise<RangeSet> {
  const { parsePrefix, parseRange } = await import('../../ip/prefix.js');
  const ranges = texts.map((text) => {
    const range = parseRange(text.trim());
    if (!range) throw new UsageError(`--trust-proxy: ${quote(text)} ${parsePrefix(text.trim())}`);
    return range;
  });
  return (await import('../../ip/ranges.js')).merge(ranges);
}

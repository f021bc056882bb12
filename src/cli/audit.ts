import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import type { Language } from '../audit/page.js';
import type { Report } from '../audit/report.js';
import { EXIT, type ExitCode, UsageError } from '../errors.js';
import type { RangeSet } from '../ip/ranges.js';
import { quote } from '../text.js';
import { systemClock } from '../time.js';
import { addCommand, configFrom, type GlobalFlags, onRun } from './command.js';
import { print, printJson, remark } from './output.js';

interface Flags {
  dns: boolean;
  resolver?: string;
  trustProxy?: string[];
  fakes?: boolean;
  html?: string;
  lang: Language;
}

export function auditCommand(program: Command): void {
  const command = addCommand(program, 'audit [log...]', 'find fake crawlers, and refused real ones, in access logs', [
    'crawlgate audit /var/log/nginx/access.log*',
    'crawlgate audit --trust-proxy 10.0.0.0/8 --html report.html access.log',
    'crawlgate audit --no-dns --fakes < access.log',
  ])
    .option('--no-dns', 'use the ranges alone')
    .option('--resolver <address[:port]>', "the DNS server (default: the system's)")
    .option(
      '--trust-proxy <cidr>',
      'believe X-Forwarded-For from these addresses; may be repeated',
      (value: string, before: string[] = []) => [...before, ...value.split(',')],
    )
    .option('--fakes', 'print only the fake addresses, for a blocklist')
    .option('--html <file>', 'also write the report as one page')
    .addOption(new Option('--lang <language>', "the page's language").choices(['en', 'ko']).default('en'));
  onRun(command, run);
}

async function run(flags: Flags & GlobalFlags, args: string[]): Promise<ExitCode> {
  if (args.length === 0 && process.stdin.isTTY) throw new UsageError('give a log, or pipe one to standard input');
  if (flags.fakes && flags.json) throw new UsageError('--fakes and --json are two forms of output; choose one');
  if (flags.html !== undefined) checkPage(flags.html, args);
  // In this order, the threads boot and then scan while this one loads the configuration and the ranges.
  const { logs, scan } = (await import('../audit/logs.js')).openLogs(args.length > 0 ? args : ['-']);
  const proxies = await parseProxies(flags.trustProxy ?? []);
  const config = await configFrom(flags);
  const steps = scan((await import('../verify/operators.js')).operatorsOf(config.sources));
  const { audit } = await import('../audit/audit.js');
  const terminal = process.stderr.isTTY ? await import('../audit/progress.js') : undefined;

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
    const { renderPage } = await import('../audit/page.js');
    (await import('../system/files.js')).writeAtomic(flags.html, renderPage(report, flags.lang));
  }
  return report.problems.length > 0 ? EXIT.failed : EXIT.ok;
}

async function printReport(report: Report, { json, fakes }: Flags & GlobalFlags): Promise<void> {
  if (!json && !fakes) return print((await import('../audit/describe.js')).describeReport(report));
  if (json) printJson(report);
  else print((await import('../audit/report.js')).blocklist(report));
  const { caveatsOf } = await import('../audit/findings.js');
  for (const caveat of caveatsOf(report, (await import('../audit/words.js')).ENGLISH)) remark(caveat);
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
  const { parsePrefix, parseRange } = await import('../ip/prefix.js');
  const ranges = texts.map((text) => {
    const range = parseRange(text.trim());
    if (!range) throw new UsageError(`--trust-proxy: ${quote(text)} ${parsePrefix(text.trim())}`);
    return range;
  });
  return (await import('../ip/ranges.js')).merge(ranges);
}

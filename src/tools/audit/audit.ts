import type { Worker } from 'node:worker_threads';
import { UsageError } from '../../base/errors.js';
import { merge, type RangeSet } from '../../base/ip/ranges.js';
import { grouped } from '../../base/text.js';
import type { Time } from '../../base/time.js';
import type { Agent } from '../../catalogue/agents.js';
import type { Config } from '../../config/load.js';
import { resolveProxies, type TrustedProxies } from '../../config/proxies.js';
import type { Source } from '../../sources/source.js';
import type { Period } from '../../verdict/period.js';
import { loadRanges } from '../verify/load-ranges.js';
import { judgeTally, kindReader } from './judge.js';
import { problemsOf } from './problems.js';
import { buildReport } from './report/build.js';
import type { Report } from './report/report.js';
import type { NumberedPeriod, ScanRules } from './scan/claims.js';
import type { OpenLogs } from './scan/logs.js';
import { scanLogs } from './scan/scan.js';
import type { Tally } from './tally/tally.js';

export interface AuditOptions extends Pick<ScanRules, 'format' | 'robots' | 'output'> {
  now: Time;
  since: Time | undefined;
  until: Time | undefined;
  dns: boolean;
  resolver: string | undefined;
  /** Also download the sources that are off, of the crawlers that the logs claim. */
  allSources: boolean;
  /** CIDRs and sources, besides those of the configuration. */
  trustProxy: readonly string[];
  notProxies: RangeSet;
  workers: readonly Worker[];
  showProgress: (text: string) => void;
}

/** Scans the logs, judges what was counted, and sums it up. It fails if no log could be read. */
export async function audit(config: Config, { logs, skipped }: OpenLogs, options: AuditOptions): Promise<Report> {
  const { now, since, until, format, robots, output, workers, showProgress } = options;
  const size = logs.reduce((sum, log) => sum + (log.size ?? Number.NaN), 0);
  const showBytes = (bytes: number): void =>
    showProgress(`Read ${grouped(Math.round(bytes / 1e6))} MB${size > 0 ? percent(bytes / size) : ''}`);
  showBytes(0);
  const dns = options.dns ? (await import('../../verdict/dns.js')).openDns(options.resolver) : undefined;
  const flagged = resolveProxies(
    options.trustProxy,
    config.sources,
    (_, cause) => new UsageError(`--trust-proxy: ${cause}`),
  );
  const trusted = [config.trustedProxies, flagged];
  const history = await loadRanges(config, { now });
  const { agents } = config;
  const rules: ScanRules = {
    agents,
    format,
    robots,
    output,
    proxies: await proxyRanges(config, trusted, now),
    since: since ? Date.parse(since) : -Infinity,
    until: until ? Date.parse(until) : Infinity,
    now: Date.parse(now),
  };

  const periods: Period[] = [];
  const findPeriod = (time: number): NumberedPeriod => {
    const period = history.periodAt(time);
    if (!periods.includes(period)) periods.push(period);
    const { from, until, known } = period;
    return { index: periods.indexOf(period), from, until, known, genuine: ownRanges(period) };
  };
  const scanning = scanLogs(logs, { rules, workers, findPeriod, onProgress: showBytes });
  // The ranges are parsed while the workers set up, so that their first question is answered at once.
  const [{ tally, readings }] = await Promise.all([scanning, Promise.resolve(rules.now).then(history.periodAt)]);

  const problems = problemsOf(logs, readings, rules);
  const isAnyRead = readings.some(({ withAgent, misplaced, claims }) => claims > 0 || withAgent > misplaced);
  if (problems.length > 0 && !isAnyRead) throw new Error(problems.join('\n'));

  const ranges = options.allSources ? await history.including(claimedSources(config, tally)) : history;
  const today = ranges.periodAt(rules.now);
  const judged = await judgeTally(tally, {
    agents,
    // Downloads that came after the scan cut its periods into shorter ones.
    periodOf: (index, last) =>
      ranges === history ? (periods[index] as Period) : ranges.periodAt(Number.isFinite(last) ? last : rules.now),
    today,
    dns,
    notProxies: options.notProxies,
    isEnvoyForgeable: readings.some(({ withoutHeader, withAgent }) => withoutHeader > withAgent / 2),
    onProgress: (share) => showProgress(`Asking DNS${percent(share)}`),
  });
  dns?.close();
  return buildReport(tally, judged, {
    time: now,
    dns: options.dns,
    since: since ?? null,
    until: until ?? null,
    skipped,
    problems: [...ranges.failures, ...problems],
    logs,
    readings,
    rules,
    periods: periods.length > 0 && ranges === history ? periods : [...periods, today],
  });
}

function percent(share: number): string {
  return ` (${Math.min(100, Math.floor(100 * share))}%)`;
}

/** The sources that have a file, of every agent that the tally has a claim to. */
function claimedSources({ agents, catalogue }: Config, tally: Tally): Source[] {
  const kindAt = kindReader(tally, agents);
  const claims = new Set<number>();
  for (let row = 0; row < tally.table.size; row++) claims.add(kindAt(row).claim);
  const names = [...claims].flatMap((claim) => (agents[claim] as Agent).sources);
  return catalogue.filter(({ name, urls }) => urls.length > 0 && names.includes(name));
}

/** Each operator's addresses for its own crawl. */
function ownRanges({ sources }: Period): Map<string, RangeSet> {
  const ranges = new Map<string, RangeSet>();
  for (const { source, feeds } of sources) {
    if (source.control !== 'operator' || !source.listable) continue;
    const before = ranges.get(source.operator) ?? [];
    ranges.set(source.operator, merge([...before, ...feeds.flatMap(({ addresses }) => addresses)]));
  }
  return ranges;
}

/** Without a trusted source's ranges its proxies would be called fake, so that ends the audit. */
async function proxyRanges(config: Config, trusted: readonly TrustedProxies[], now: Time): Promise<RangeSet> {
  const sources = [...new Set(trusted.flatMap((each) => each.sources))];
  const ranges = trusted.flatMap((each) => each.ranges);
  if (sources.length === 0) return merge(ranges);
  const { periodAt, failures } = await loadRanges({ ...config, sources }, { now, sources });
  if (failures.length > 0) throw new Error(`cannot read the ranges of a trusted proxy. ${failures.join('\n')}`);
  const feeds = periodAt(Date.parse(now)).sources.flatMap((each) => each.feeds);
  return merge([...ranges, ...feeds.flatMap(({ addresses }) => addresses)]);
}

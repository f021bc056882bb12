import type { Config } from '../config/load.js';
import type { RangeSet } from '../ip/ranges.js';
import type { Time } from '../time.js';
import { openDns } from '../verdict/dns.js';
import { loadRanges } from '../verify/load-ranges.js';
import { Clients } from './clients.js';
import { namesClient, Reading } from './reading.js';
import { buildReport, type Report } from './report/report.js';
import { eachHit } from './scan/batch.js';
import type { Log, Step } from './scan/logs.js';
import { entry } from './tally.js';

export interface AuditOptions {
  now: Time;
  dns: boolean;
  resolver?: string | undefined;
  proxies: RangeSet;
  /** Told how to ask for the progress so far. */
  watch?: (progress: () => Progress) => void;
}

export interface Progress {
  bytes: number;
  /** Addresses that wait for DNS. */
  lookups: number;
}

/** Judges every claim that the scan finds. It fails if no log could be read, and otherwise reports which could not. */
export async function audit(config: Config, steps: AsyncIterable<Step>, options: AuditOptions): Promise<Report> {
  const { now, proxies } = options;
  const dns = options.dns ? openDns(options.resolver) : undefined;
  const history = await loadRanges(config, { now });
  const clients = new Clients({ history, lookup: dns?.lookup, proxies, now: Date.parse(now) });
  const readings = new Map<Log, Reading>();
  let [bytes, allForwarded] = [0, proxies.length === 0];
  options.watch?.(() => ({ bytes, lookups: clients.lookups.size }));

  for await (const step of steps) {
    const reading = entry(readings, step.log, () => new Reading());
    reading.add(step);
    const proxied = proxies.length === 0 && reading.isProxied();
    eachHit(step.batch, (hit) => {
      allForwarded &&= namesClient(hit.forwarded);
      clients.add(hit, proxied && namesClient(hit.forwarded));
    });
    bytes += step.bytes;
    await clients.settle();
  }
  await clients.settle(0);
  dns?.close();

  const anyAgent = [...readings.values()].some(({ sample }) => sample.hasAgent);
  const logs = [...readings].map(([{ name }, reading]) => ({ name, reading, problem: reading.problem(anyAgent) }));
  const problems = logs.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []));
  if (!anyAgent && problems.length > 0) throw new Error(problems.join('\n'));
  return buildReport({ now, dns: options.dns, logs, problems, failures: history.failures, allForwarded, clients });
}

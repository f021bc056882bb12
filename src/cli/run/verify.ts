import { EXIT, type ExitCode, UsageError } from '../../base/errors.js';
import type { Address } from '../../base/ip/address.js';
import { quote } from '../../base/text.js';
import { minuteOf, systemClock } from '../../base/time.js';
import type { Agent } from '../../catalogue/agents.js';
import { loadConfig } from '../../config/load.js';
import { resultWriter } from '../../tools/verify/describe.js';
import { notAnAddress, readAddresses } from '../../tools/verify/input.js';
import { loadRanges } from '../../tools/verify/load-ranges.js';
import { describeProgress, progressLine } from '../../tools/verify/progress.js';
import { claimFinder } from '../../verdict/claim.js';
import { parseClient } from '../../verdict/client.js';
import { openDns } from '../../verdict/dns.js';
import { judgeAll } from '../../verdict/judge-all.js';
import { inOrderOfTrust } from '../../verdict/operators.js';
import { type Judgement, type Reason, speaksFor } from '../../verdict/verdict.js';
import type { GlobalFlags } from '../command.js';
import { print, remark } from '../output.js';
import { timeFlag } from '../time-flag.js';

interface Flags {
  at?: string;
  agent?: string;
  dns?: boolean;
  resolver?: string;
}

/** The first that applies is the exit code. */
const RANK: readonly ExitCode[] = [EXIT.usage, EXIT.failed, EXIT.held, EXIT.finding];

/** The reasons that say that a check could not be made. */
const UNCHECKED: readonly Reason[] = ['dns-failed', 'dns-needed', 'ranges-missing', 'source-off'];

export async function run(flags: Flags & GlobalFlags, args: string[]): Promise<ExitCode> {
  const codes = new Set<ExitCode>();
  const complain = (code: ExitCode, message: string): void => {
    codes.add(code);
    remark(`crawlgate: ${message}`);
  };
  const batches = addressesFrom(args, (message) => complain(EXIT.usage, message));
  const at = timeFlag('--at', flags.at, 'end');
  // DNS speaks of today, so a question about the past gets it only on request.
  const dns = (flags.dns ?? !at) ? openDns(flags.resolver) : undefined;
  const config = await loadConfig(flags);
  const claim = flags.agent === undefined ? undefined : parseClaim(flags.agent, config.agents);
  const now = systemClock();
  const sources = inOrderOfTrust(config.catalogue).filter(
    (source) => speaksFor(source, claim) || config.trustedProxies.sources.includes(source),
  );
  const history = await loadRanges(config, { now, sources, strict: at !== undefined });
  const period = history.periodAt(Date.parse(at ?? now));
  for (const failure of history.failures) complain(EXIT.failed, failure);
  const absent = period.sources.flatMap(({ source, enabled, feeds }) =>
    enabled && feeds.length === 0 ? source.name : [],
  );
  if (at && absent.length > 0) remark(`There was no snapshot in force at ${minuteOf(at)} for ${absent.join(', ')}.`);

  // Printed as it comes, so that a list of any length fits. The last JSON result waits to learn if a comma follows.
  if (flags.json) print('{"results": [');
  const write = resultWriter(flags.json ?? false, { claim, period });
  let last: string[] = [];
  let printed = 0;
  for await (const addresses of batches) {
    const progress = progressLine(process.stderr);
    const judgements = await judgeAll(
      addresses.map((address) => ({ address, claim, period })),
      { dns, alwaysDns: flags.dns, onProgress: (done, total) => progress.show(describeProgress(printed, done, total)) },
    );
    progress.clear();
    printed += addresses.length;
    for (const judgement of judgements) codes.add(exitCodeOf(judgement));
    const rows = last.concat(addresses.map((address, index) => write(address, judgements[index] as Judgement)));
    if (flags.json) last = rows.splice(-1);
    if (rows.length > 0) print(flags.json ? `${rows.join(',\n')},` : rows.join('\n'));
  }
  dns?.close();
  if (flags.json) print([...last, ']}']);
  // Exit code 0 would pass for a verdict.
  if (codes.size === 0) complain(EXIT.usage, 'standard input holds no address');
  return RANK.find((code) => codes.has(code)) ?? EXIT.ok;
}

function exitCodeOf({ verdict, reason }: Judgement): ExitCode {
  if (verdict === 'fake') return EXIT.finding;
  if (reason === 'held') return EXIT.held;
  return UNCHECKED.includes(reason) ? EXIT.failed : EXIT.ok;
}

function addressesFrom(
  args: readonly string[],
  refuse: (message: string) => void,
): AsyncIterable<Address[]> | Address[][] {
  if (args.length === 0 && process.stdin.isTTY) throw new UsageError('give an address, or a list on standard input');
  if (args.every((arg) => arg === '-')) return readAddresses(process.stdin, refuse);
  const addresses = args.map((arg) => {
    const address = parseClient(arg.trim());
    if (address === undefined) throw new UsageError(notAnAddress(arg));
    return address;
  });
  return [addresses];
}

function parseClaim(header: string, agents: readonly Agent[]): Agent {
  const claim = claimFinder(agents)(header);
  if (!claim)
    throw new UsageError(`--agent: ${quote(header)} claims no crawler that crawlgate knows; see crawlgate sources`);
  return claim;
}

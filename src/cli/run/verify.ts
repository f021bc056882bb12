import { loadConfig } from '../../config/load.js';
import { EXIT, type ExitCode, UsageError } from '../../errors.js';
import type { Address } from '../../ip/address.js';
import type { Agent } from '../../sources/agents.js';
import { quote } from '../../text.js';
import { systemClock } from '../../time.js';
import type { Finding } from '../../verdict/verdict.js';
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

export async function run(flags: Flags & GlobalFlags, args: string[]): Promise<ExitCode> {
  const codes = new Set<ExitCode>();
  const complain = (code: ExitCode, message: string): void => {
    codes.add(code);
    remark(`crawlgate: ${message}`);
  };
  const batches = await addressesFrom(args, (message) => complain(EXIT.usage, message));
  const at = timeFlag('--at', flags.at, 'end');
  const claim = flags.agent === undefined ? undefined : await parseClaim(flags.agent);
  // DNS speaks of today, so a question about the past gets it only on request.
  const dns = flags.dns ? 'always' : flags.dns === false || at ? 'never' : 'rest';
  const config = await loadConfig(flags);
  const { openVerifier } = await import('../../verify/verify.js');
  const { answerJson, describeAnswer } = await import('../../verify/describe.js');
  const verifier = await openVerifier(config, { now: systemClock(), at, claim, dns, resolver: flags.resolver });
  for (const failure of verifier.failures) complain(EXIT.failed, failure);
  for (const note of verifier.notes) remark(note);

  // Printed as it comes, so that a list of any length fits. The last JSON result waits to learn if a comma follows.
  if (flags.json) print('{"results": [');
  let last: string[] = [];
  for await (const batch of batches) {
    const answers = await verifier.check(batch);
    for (const { finding } of answers) codes.add(exitCodeOf(finding));
    if (flags.json) {
      const rows = last.concat(answers.map((answer) => JSON.stringify(answerJson(answer))));
      last = rows.splice(-1);
      if (rows.length > 0) print(`${rows.join(',\n')},`);
    } else if (answers.length > 0) print(answers.map(describeAnswer).join('\n'));
  }
  if (flags.json) print([...last, ']}']);
  // Exit code 0 would pass for a verdict.
  if (codes.size === 0) complain(EXIT.usage, 'standard input holds no address');
  return RANK.find((code) => codes.has(code)) ?? EXIT.ok;
}

function exitCodeOf({ verdict, reason }: Finding): ExitCode {
  if (verdict === 'fake') return EXIT.finding;
  if (reason === 'held') return EXIT.held;
  return reason === 'dns-failed' || reason === 'ranges-missing' ? EXIT.failed : EXIT.ok;
}

async function addressesFrom(
  args: readonly string[],
  refuse: (message: string) => void,
): Promise<AsyncIterable<Address[]> | Address[][]> {
  const { notAnAddress, readAddresses } = await import('../../verify/input.js');
  if (args.length === 0 && process.stdin.isTTY) throw new UsageError('give an address, or a list on standard input');
  if (args.every((arg) => arg === '-')) return readAddresses(process.stdin, refuse);
  const { parseClient } = await import('../../verdict/client.js');
  const addresses = args.map((arg) => {
    const address = parseClient(arg.trim());
    if (address === undefined) throw new UsageError(notAnAddress(arg));
    return address;
  });
  return [addresses];
}

async function parseClaim(header: string): Promise<Agent> {
  const { AGENTS } = await import('../../sources/agents.js');
  const claim = (await import('../../verdict/claim.js')).claimReader(AGENTS)(header);
  if (!claim) throw new UsageError(`--agent: ${quote(header)} claims no crawler that crawlgate knows`);
  return claim;
}

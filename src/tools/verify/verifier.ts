import pTimeout from 'p-timeout';
import { oneLine } from '../../base/text.js';
import { parseClient } from '../../verdict/client.js';
import { type Dns, failed, openDns } from '../../verdict/dns.js';
import { judgeAll } from '../../verdict/judge-all.js';
import { type Judgement, judge, type Question, wantsDns } from '../../verdict/verdict.js';
import { followRanges } from './follow-ranges.js';
import { resultOf, type VerifyResult } from './result.js';
import type { Verifier, VerifierOptions, VerifyRequest } from './verifier-types.js';

/** How long a request waits for DNS. The lookup goes on, and its answer serves the client's next request. */
const DNS_WAIT_MS = 3000;
/** How soon the resolver may be checked again, after it was found up or down. */
const OUTAGE_CHECK_MS = { up: 2000, down: 60_000 };
/** A refusal there stops a real crawler for the whole site. */
const ROBOTS_TXT = /^(?:\w+:\/\/[^/?]*)?\/robots\.txt(?:\?|$)/;

export async function openVerifier({ config, dns: server = true, onError }: VerifierOptions): Promise<Verifier> {
  const dns = server === false ? undefined : openDns(server === true ? undefined : server, 'dns');
  let isClosed = false;
  const report = (error: Error): void => void (isClosed || onError?.(error));
  const ranges = await followRanges(config, report);
  const checkResolver = dns && outageReporter(dns, report);
  return {
    async verify({ address: given, agent, path }: VerifyRequest): Promise<VerifyResult | undefined> {
      // First, since an edited configuration may have new agents.
      const current = ranges.current();
      const period = current instanceof Promise ? await current : current;
      const claim = ranges.claimOf(agent ?? '');
      if (!claim) return undefined;
      const text = String(given ?? '');
      const address = parseClient(text.trim());
      if (address === undefined)
        return { address: oneLine(text, 60), verdict: 'unknown', source: null, reason: 'no-address' };
      const question = { address, claim, period };
      const byRanges = judge(question);
      const judgement = dns && wantsDns(question, byRanges) ? await judgeInTime(question, dns) : byRanges;
      const result = resultOf(address, judgement);
      if (result.reason === 'dns-failed') checkResolver?.();
      const isExempt = result.verdict === 'fake' && ROBOTS_TXT.test(path ?? '');
      return isExempt ? { ...result, verdict: 'unknown', reason: 'robots-txt' } : result;
    },
    close(): void {
      isClosed = true;
      dns?.close();
      ranges.close();
    },
  };
}

/** Gives a function to call when a lookup has failed. It reports only if the fault is the resolver's, and not one zone's. */
function outageReporter(dns: Dns, report: (error: Error) => void): () => Promise<void> {
  let due = 0;
  return async () => {
    if (performance.now() < due) return;
    due = Infinity;
    const cause = await dns.outage();
    due = performance.now() + (cause ? OUTAGE_CHECK_MS.down : OUTAGE_CHECK_MS.up);
    const effect = 'so a fake that it would have shown is unknown; repair it, or set dns: false';
    if (cause) report(new Error(`DNS is down (${cause}), ${effect}`));
  };
}

async function judgeInTime(question: Question, dns: Dns): Promise<Judgement> {
  const judgements = await pTimeout(judgeAll([question], { dns }), { milliseconds: DNS_WAIT_MS, message: false });
  if (judgements?.[0]) return judgements[0];
  const sources = question.period.sources.map(({ source }) => source);
  const evidence = failed(question.address, sources, 'timed out');
  return { ...judge(question, evidence), steps: evidence.steps };
}

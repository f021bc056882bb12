import { oneLine } from '../../base/text.js';
import { claimOf } from '../../verdict/claim.js';
import { parseClient } from '../../verdict/client.js';
import { type Dns, failed, openDns } from '../../verdict/dns.js';
import { judgeAll } from '../../verdict/judge-all.js';
import { type Judgement, judge, type Question, wantsDns } from '../../verdict/verdict.js';
import { followRanges } from './follow-ranges.js';
import { resultOf, type VerifyResult } from './result.js';
import type { Verifier, VerifierOptions, VerifyRequest } from './verifier-types.js';

/** How long a request waits for DNS. The lookup goes on, and its answer serves the client's next request. */
const DNS_WAIT_MS = 3000;

export async function openVerifier({ config, dns: server = true, onError }: VerifierOptions): Promise<Verifier> {
  const dns = server === false ? undefined : openDns(server === true ? undefined : server, 'dns');
  const ranges = await followRanges(config, (error) => onError?.(error));
  return {
    async verify({ address: text, agent }: VerifyRequest): Promise<VerifyResult | undefined> {
      const claim = claimOf(agent ?? '');
      if (!claim) return undefined;
      const address = parseClient(text?.trim() ?? '');
      if (address === undefined)
        return { address: oneLine(text ?? '', 60), verdict: 'unknown', source: null, reason: 'no-address' };
      const question = { address, claim, period: await ranges.current() };
      const byRanges = judge(question);
      return resultOf(address, dns && wantsDns(question, byRanges) ? await judgeInTime(question, dns) : byRanges);
    },
    close(): void {
      dns?.close();
      ranges.close();
    },
  };
}

function judgeInTime(question: Question, dns: Dns): Promise<Judgement> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      const evidence = failed(question.address, 'timed out');
      resolve({ ...judge(question, evidence), steps: evidence.steps });
    }, DNS_WAIT_MS);
    judgeAll([question], { dns }).then(([judgement]) => {
      clearTimeout(timer);
      resolve(judgement as Judgement);
    });
  });
}

import { keyOf } from './client.js';
import type { Dns, DnsEvidence } from './dns.js';
import { type Judgement, judge, type Question, wantsDns } from './verdict.js';

export interface JudgeOptions {
  /** Without it, the ranges alone decide. */
  dns?: Dns | undefined;
  /** Ask DNS about listed addresses too, to show the steps. */
  alwaysDns?: boolean;
  /** Called before the first lookup and after each, with the number of addresses done and the number to do. */
  onProgress?: (done: number, total: number) => void;
}

/**
 * Judges by the ranges, and asks DNS once about each address that they leave open. Keeps the questions' order.
 * Their periods have the same sources.
 */
export async function judgeAll(questions: readonly Question[], options: JudgeOptions): Promise<Judgement[]> {
  const { dns, alwaysDns, onProgress } = options;
  const judgements = questions.map((question) => judge(question));
  if (!dns) return judgements;
  const isOpen = judgements.map(
    (judgement, index) =>
      (alwaysDns && judgement.reason === 'listed') || wantsDns(questions[index] as Question, judgement),
  );
  const addresses = new Map(
    questions.filter((_, index) => isOpen[index]).map(({ address }) => [keyOf(address), address]),
  );

  // A few loops share one iterator, since a million queued promises would take a gigabyte.
  const queue = addresses.entries();
  const sources = questions[0]?.period.sources.map(({ source }) => source) ?? [];
  const found = new Map<bigint, DnsEvidence>();
  const lookUpRest = async (): Promise<void> => {
    for (const [key, address] of queue) {
      found.set(key, await dns.lookup(address, sources));
      onProgress?.(found.size, addresses.size);
    }
  };
  onProgress?.(0, addresses.size);
  await Promise.all(Array.from({ length: Math.min(dns.concurrency, addresses.size) }, lookUpRest));

  const needsTrust = [...found.values()].some((evidence) => evidence.brokenZone || isDenial(evidence));
  const isTrusted = !needsTrust || (await dns.confirmsCrawlers());
  return questions.map((question, index) => {
    const byRanges = judgements[index] as Judgement;
    const evidence = isOpen[index] && found.get(keyOf(question.address));
    if (!evidence) return byRanges;
    const { steps } = evidence;
    if (isTrusted) return { ...judge(question, evidence), steps };
    return { ...(isDenial(evidence) ? byRanges : judge(question, { ...evidence, brokenZone: false })), steps };
  });
}

/** Whether the evidence rests on a "no such name". */
function isDenial({ steps, confirmed }: DnsEvidence): boolean {
  return confirmed.length === 0 && steps.some(({ answers, error }) => answers.length === 0 && !error);
}

import type { Address } from '../../base/ip/address.js';
import type { RangeSet } from '../../base/ip/ranges.js';
import type { Agent } from '../../catalogue/agents.js';
import { holds } from '../../verdict/client.js';
import type { Dns } from '../../verdict/dns.js';
import { judgeAll } from '../../verdict/judge-all.js';
import type { Period } from '../../verdict/period.js';
import type { Judgement, Question, Reason, Verdict } from '../../verdict/verdict.js';
import { type Kind, type LineDoubt, unpackKind } from './tally/kind.js';
import { endsInZero, isAnonymised, proxyFinder } from './tally/peers.js';
import { CLIENT, cell, KIND, LAST, REQUESTS } from './tally/table.js';
import { entry, type Tally } from './tally/tally.js';

export type AuditReason = Reason | NonNullable<LineDoubt>;

export interface Outcome extends Pick<Judgement, 'source' | 'network' | 'sourcesOff'> {
  verdict: Verdict;
  reason: AuditReason;
}

export interface Judged {
  /** One for each row of the tally. */
  outcomes: Outcome[];
  /** The ids of the clients that would be fake, but that the log shows to be proxies. */
  suspected: Set<number>;
  /** The ids of the fakes that are some crawler's today, whatever they claimed to be. */
  spared: Set<number>;
}

export interface JudgeRules {
  agents: readonly Agent[];
  /** The period of a row, by the number that its kind holds and the time of its last request. */
  periodOf: (index: number, last: number) => Period;
  today: Period;
  dns: Dns | undefined;
  /** Peers that the user knows to be no proxies. */
  notProxies: RangeSet;
  /** Most of an Envoy's lines have no X-Forwarded-For, so the others have only what the client wrote. */
  isEnvoyForgeable: boolean;
  /** Told what share of the rows is done. */
  onProgress: (share: number) => void;
}

/**
 * The rows judged together. A small batch's objects die young, which saves memory. With DNS each batch waits for its
 * slowest lookup, so it is larger, but still fits in the DNS cache.
 */
const BATCH = { ranges: 250, dns: 2500 };

/** Judges each row of the merged tally. */
export async function judgeTally(tally: Tally, rules: JudgeRules): Promise<Judged> {
  const { agents, periodOf, today, dns, notProxies, isEnvoyForgeable, onProgress } = rules;
  const { table } = tally;
  const judged: Judged = { outcomes: new Array(table.size), suspected: new Set(), spared: new Set() };
  const idAt = (row: number): number => cell(table, row, CLIENT);
  const kindAt = kindReader(tally, agents);
  const isProxy = proxyFinder(tally.sample, (visit) => {
    for (let row = 0; row < table.size; row++) {
      if (!kindAt(row).doubt) visit(tally.clientOf(idAt(row)) as Address, cell(table, row, REQUESTS));
    }
  });
  const forwarders = crawlerForwarders(tally, kindAt);
  const hasZeroedEnds = isAnonymised(tally.sample);
  const doubtAbout = (fake: Address, id: number): LineDoubt => {
    if (hasZeroedEnds && endsInZero(fake)) return 'no-address';
    return (forwarders.has(id) || isProxy(fake)) && !holds(notProxies, fake) ? 'proxy' : undefined;
  };

  const batch = dns ? BATCH.dns : BATCH.ranges;
  for (let first = 0; first < table.size; first += batch) {
    const end = Math.min(table.size, first + batch);
    const questions: (Question & { row: number })[] = [];
    for (let row = first; row < end; row++) {
      const { claim, isEnvoy, period, doubt: lineDoubt } = kindAt(row);
      const doubt = isEnvoy && isEnvoyForgeable ? 'no-address' : lineDoubt;
      const [address, last] = [tally.clientOf(idAt(row)) as Address, cell(table, row, LAST)];
      if (doubt) judged.outcomes[row] = { verdict: 'unknown', reason: doubt };
      else questions.push({ row, address, claim: agents[claim], period: periodOf(period, last) });
    }
    const judgements = await judgeAll(questions, {
      dns,
      onProgress: (done, total) => onProgress((first + ((end - first) * done) / (total || 1)) / table.size),
    });
    const fakes = questions.filter(({ row, address }, index) => {
      const judgement = judgements[index] as Judgement;
      const reason = judgement.verdict === 'fake' ? doubtAbout(address, idAt(row)) : undefined;
      if (reason === 'proxy') judged.suspected.add(idAt(row));
      // No report shows the DNS steps, which would fill the memory.
      const outcome = judgement.steps ? { ...judgement, steps: [] } : judgement;
      judged.outcomes[row] = reason ? { verdict: 'unknown', reason } : outcome;
      return judgement.verdict === 'fake' && !reason;
    });
    const asAnyCrawler = await judgeAll(
      fakes.map(({ address }) => ({ address, claim: undefined, period: today })),
      { dns },
    );
    fakes.forEach(({ row }, index) => {
      if (asAnyCrawler[index]?.source) judged.spared.add(idAt(row));
    });
  }
  return judged;
}

/** The ids of the peers that forward every claim of theirs, and some for an address that may be a crawler's. */
function crawlerForwarders({ table }: Tally, kindAt: (row: number) => Kind): Set<number> {
  const ids = new Set<number>();
  for (let row = 0; row < table.size; row++) if (kindAt(row).header === 'crawler') ids.add(cell(table, row, CLIENT));
  if (ids.size === 0) return ids;
  for (let row = 0; row < table.size; row++) if (kindAt(row).header === 'none') ids.delete(cell(table, row, CLIENT));
  return ids;
}

/** Gives a row's kind. There are few kinds, so each is unpacked once. */
export function kindReader({ table }: Tally, agents: readonly Agent[]): (row: number) => Kind {
  const kinds = new Map<number, Kind>();
  return (row) => {
    const packed = cell(table, row, KIND);
    return entry(kinds, packed, () => unpackKind(packed, agents.length));
  };
}

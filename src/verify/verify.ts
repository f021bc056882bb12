import type { Config } from '../config/load.js';
import { type Address, formatAddress } from '../ip/address.js';
import type { Agent } from '../sources/agents.js';
import { minuteOf, type Time } from '../time.js';
import type { DnsEvidence, DnsStep } from '../verdict/dns.js';
import { operatorsOf, sourcesOf } from '../verdict/operators.js';
import { type Finding, judge, type Question, wantsDns } from '../verdict/verdict.js';
import { readHistory } from './load-ranges.js';

export interface VerifyOptions {
  now: Time;
  /** Answer from the snapshots in force at this time. */
  at?: Time | undefined;
  claim?: Agent | undefined;
  dns: 'never' | 'rest' | 'always';
  resolver?: string | undefined;
}

export interface Answer {
  address: string;
  finding: Finding;
  steps: DnsStep[] | undefined;
}

export interface Verifier {
  check(addresses: readonly Address[]): Promise<Answer[]>;
  /** What could not be downloaded. */
  failures: string[];
  notes: string[];
}

export async function openVerifier(config: Config, options: VerifyOptions): Promise<Verifier> {
  const { now, at, claim } = options;
  const sources = sourcesOf(claim ? [claim.operator] : operatorsOf(config.sources), config.sources);
  const lookup =
    options.dns === 'never' ? undefined : (await import('../verdict/dns.js')).dnsLookup(sources, options.resolver);
  const history = await readHistory(config, sources, { now, strict: at !== undefined });
  const era = history.eraAt(Date.parse(at ?? now));
  // Naver is known by DNS while its source is off, and its missing ranges must not cloud every other verdict.
  const expected = [...new Set(config.sources.map(({ operator }) => operator))];
  const asked = new Map<Address, Promise<DnsEvidence>>();

  async function check(addresses: readonly Address[]): Promise<Answer[]> {
    const pending: Promise<void>[] = [];
    const answers = addresses.map((address) => {
      const question: Question = { address, claim, era, expected };
      const answer: Answer = { address: formatAddress(address), finding: judge(question), steps: undefined };
      const forced = options.dns === 'always' && answer.finding.reason === 'listed';
      if (lookup && (forced || wantsDns(question, answer.finding))) {
        const evidence = asked.get(address) ?? lookup(address);
        asked.set(address, evidence);
        pending.push(
          evidence.then((dns) => {
            answer.finding = judge(question, dns);
            answer.steps = dns.steps;
          }),
        );
      }
      return answer;
    });
    await Promise.all(pending);
    return answers;
  }

  const absent = era.standings.filter(({ source, feeds }) => config.sources.includes(source) && feeds.length === 0);
  const names = absent.map(({ source }) => source.name).join(', ');
  const notes = at && names ? [`There was no snapshot in force at ${minuteOf(at)} for ${names}.`] : [];
  return { check, failures: history.failures, notes };
}

import { Resolver } from 'node:dns/promises';
import { codeOf, UsageError } from '../errors.js';
import { type Address, familyOf, formatAddress, parseAddress } from '../ip/address.js';
import type { Source } from '../sources/catalogue.js';
import { quote } from '../text.js';

export const CONCURRENCY = 50;
/** A resolver that has failed this often and never once answered is not asked again. */
const PATIENCE = 2 * CONCURRENCY;

export interface DnsStep {
  type: 'PTR' | 'A' | 'AAAA';
  name: string;
  answers: string[];
  /** Why there was no answer. A name that does not exist is an answer, and an empty one. */
  error?: string;
}

export interface DnsEvidence {
  steps: DnsStep[];
  /** The sources under whose masks the address has a name that leads back to it. */
  confirmed: Source[];
  /** The sources that a failed query leaves open. */
  unanswered: Source[];
}

export type Lookup = (address: Address) => Promise<DnsEvidence>;

const FAILURES: Record<string, string> = {
  ETIMEOUT: 'timed out',
  ECONNREFUSED: 'the resolver cannot be reached',
  EREFUSED: 'the resolver refused',
  ESERVFAIL: 'server failure',
};

/** Forward-confirmed reverse DNS, for a bounded number of addresses at a time. */
export function dnsLookup(sources: readonly Source[], server: string | undefined): Lookup {
  const ask = asker(server);
  const masks = sources.map((source) => ({ source, patterns: source.dnsMasks.map(maskPattern) }));
  const owners = (name: string): Source[] =>
    masks.flatMap(({ source, patterns }) => (patterns.some((pattern) => pattern.test(name)) ? source : []));

  return limited(CONCURRENCY, async (address) => {
    const reverse = await ask('PTR', reverseName(address));
    if (reverse.error) return { steps: [reverse], confirmed: [], unanswered: [...sources] };
    // Other names are not looked up: their servers belong to whoever is being judged.
    const names = reverse.answers.filter((name) => owners(name).length > 0);
    const forward: DnsStep[] = [];
    for (const name of names) forward.push(await ask(familyOf(address) === 'ipv4' ? 'A' : 'AAAA', name));
    const where = (test: (step: DnsStep) => boolean): Source[] =>
      sources.filter((source) => forward.some((step) => test(step) && owners(step.name).includes(source)));
    return {
      steps: [reverse, ...forward],
      confirmed: where(({ answers }) => answers.some((answer) => parseAddress(answer) === address)),
      unanswered: where(({ error }) => error !== undefined),
    };
  });
}

export function maskPattern(mask: string): RegExp {
  const pattern = mask
    .replaceAll('.', '\\.')
    .replace(/^\*\\\.|\*/g, (star) => (star === '*' ? '[\\w-]+' : '(?:[\\w-]+\\.)+'));
  return new RegExp(`^${pattern}\\.?$`, 'i');
}

function asker(server: string | undefined): (type: DnsStep['type'], name: string) => Promise<DnsStep> {
  const resolver = new Resolver({ timeout: 1500, tries: 2 });
  if (server !== undefined) useServer(resolver, server);
  let [answered, failed] = [false, 0];
  return async (type, name) => {
    if (!answered && failed >= PATIENCE) return { type, name, answers: [], error: 'the resolver answers nothing' };
    try {
      // Not `reverse`, which reads /etc/hosts and reports a timeout as a missing name.
      const answers = (await resolver.resolve(name, type)) as string[];
      answered = true;
      return { type, name, answers };
    } catch (error) {
      const code = codeOf(error) ?? 'failed';
      const absent = code === 'ENOTFOUND' || code === 'ENODATA';
      if (absent) answered = true;
      else failed++;
      return { type, name, answers: [], ...(!absent && { error: FAILURES[code] ?? code }) };
    }
  };
}

function useServer(resolver: Resolver, server: string): void {
  const [, bracketed, dotted, port = '53'] = /^(?:\[(.+)\]|([\d.]+))(?::(\d+))?$/.exec(server) ?? [];
  if (parseAddress(bracketed ?? dotted ?? server) === undefined || Number(port) < 1 || Number(port) > 65_535) {
    throw new UsageError(`--resolver: expected an address such as 10.0.0.53 or 127.0.0.1:5353, not ${quote(server)}`);
  }
  resolver.setServers([server]);
}

function reverseName(address: Address): string {
  if (familyOf(address) === 'ipv4') return `${formatAddress(address).split('.').reverse().join('.')}.in-addr.arpa`;
  return `${[...address.toString(16).slice(1)].reverse().join('.')}.ip6.arpa`;
}

function limited(limit: number, lookup: Lookup): Lookup {
  const waiting: (() => void)[] = [];
  let free = limit;
  return async (address) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await lookup(address);
    } finally {
      const next = waiting.pop();
      if (next) next();
      else free++;
    }
  };
}

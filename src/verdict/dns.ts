import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type Address, familyOf, formatAddress, parseAddress } from '../base/ip/address.js';
import { HOUR, MINUTE } from '../base/time.js';
import { CATALOGUE } from '../catalogue/catalogue.js';
import type { Source } from '../sources/source.js';
import { keyOf } from './client.js';
import { type DnsResolver, type DnsStep, isRejection, openResolver } from './resolver.js';

export type { DnsStep };

const CONCURRENCY = 50;
/** Beyond this many lookups in the queue, a new one fails at once. */
const MOST_WAITING = 1000;
const MOST_CACHED = 10_000;
/** An address's owner chooses its reverse names, so only this many are looked up. */
const MOST_NAMES = 5;
/** How long a lookup is remembered, and how long a confirmed one vouches for the resolver. */
const TTL = { confirmed: HOUR, unconfirmed: 5 * MINUTE, failed: 2000, check: 30_000 };
/** Addresses of Googlebot, Yeti and Bingbot. A resolver that sees the internet confirms at least one. */
const KNOWN_CRAWLERS = ['66.249.66.1', '125.209.235.169', '157.55.39.1'].map((text) => parseAddress(text) as Address);

export interface DnsEvidence {
  steps: DnsStep[];
  /** The sources under whose masks the address has a name that leads back to it. */
  confirmed: readonly Source[];
  /** The sources that a failed query leaves open. */
  unanswered: readonly Source[];
  /** The reverse query was answered with SERVFAIL or REFUSED. */
  brokenZone?: boolean;
}

/** Forward-confirmed reverse DNS, bounded in time, concurrency and memory. Its promises never reject. */
export interface Dns {
  /** How many lookups run at once. */
  concurrency: number;
  /** An answer is remembered by its address alone, so a caller keeps to one set of sources. */
  lookup(address: Address, sources: readonly Source[]): Promise<DnsEvidence>;
  /** Whether it can confirm any crawler. If not, as in a closed network, its "no such name" proves nothing. */
  confirmsCrawlers(): Promise<boolean>;
  /** Why it answers for none of the known crawlers, if so. It asks afresh. */
  outage(): Promise<string | undefined>;
  /** Ends the queries that are under way, which would keep the process alive for some seconds. */
  close(): void;
}

const masks = new WeakMap<Source, RegExp[]>();

/** `server` is `ADDRESS[:PORT]`, or undefined for the system's resolver. `option` names it in an error. */
export function openDns(server: string | undefined, option = '--resolver'): Dns {
  const resolver = openResolver(server, option);
  const limit = pLimit(CONCURRENCY);
  const cache = new LRUCache<bigint, Promise<DnsEvidence>>({ max: MOST_CACHED, ttl: MINUTE, ttlResolution: 0 });
  let check: { confirms: boolean | Promise<boolean>; until: number } = { confirms: true, until: 0 };

  async function lookUp(address: Address, sources: readonly Source[] = [...CATALOGUE.values()]): Promise<DnsEvidence> {
    const evidence = await confirm(resolver, address, sources);
    if (evidence.confirmed.length > 0) check = { confirms: true, until: performance.now() + TTL.check };
    return evidence;
  }

  async function askAboutKnownCrawlers(): Promise<boolean> {
    const probes = KNOWN_CRAWLERS.map(
      async (address) => (await lookUp(address)).confirmed.length > 0 || Promise.reject(),
    );
    const confirms = await Promise.any(probes).catch(() => false);
    check = { confirms, until: performance.now() + (confirms ? TTL.check : TTL.failed) };
    return confirms;
  }

  return {
    concurrency: CONCURRENCY,
    lookup(address: Address, sources: readonly Source[]): Promise<DnsEvidence> {
      const key = keyOf(address);
      const cached = cache.get(key);
      if (cached) return cached;
      if (limit.pendingCount >= MOST_WAITING)
        return Promise.resolve(failed(address, sources, 'too many lookups are waiting'));
      const pending = limit(lookUp, address, sources);
      cache.set(key, pending);
      pending.then(({ confirmed, unanswered }) => {
        const ttl = confirmed.length > 0 ? TTL.confirmed : unanswered.length > 0 ? TTL.failed : TTL.unconfirmed;
        cache.set(key, pending, { ttl });
      });
      return pending;
    },
    async confirmsCrawlers(): Promise<boolean> {
      if (performance.now() >= check.until) check = { confirms: askAboutKnownCrawlers(), until: Infinity };
      const confirms = await check.confirms;
      // Its denials must not be believed from the cache once the resolver works again.
      if (!confirms) cache.clear();
      return confirms;
    },
    async outage(): Promise<string | undefined> {
      const steps = await Promise.all(KNOWN_CRAWLERS.map((address) => resolver.query('PTR', reverseName(address))));
      return steps.every(({ error }) => error) ? steps[0]?.error : undefined;
    },
    close: resolver.close,
  };
}

async function confirm(resolver: DnsResolver, address: Address, sources: readonly Source[]): Promise<DnsEvidence> {
  const reverse = await resolver.query('PTR', reverseName(address));
  if (reverse.error) return failed(address, sources, reverse.error);
  // Other names are not looked up: their servers belong to whoever is being judged.
  const names = reverse.answers.filter((name) => sources.some((source) => owns(source, name))).slice(0, MOST_NAMES);
  const type = familyOf(address) === 'ipv4' ? 'A' : 'AAAA';
  const forward = await Promise.all(names.map((name) => resolver.query(type, name)));
  const sourcesWhere = (test: (step: DnsStep) => boolean): Source[] =>
    sources.filter((source) => forward.some((step) => test(step) && owns(source, step.name)));
  return {
    steps: [reverse, ...forward],
    confirmed: sourcesWhere(({ answers }) => answers.some((answer) => parseAddress(answer) === address)),
    unanswered: sourcesWhere(({ error }) => error !== undefined),
  };
}

/** The evidence when the reverse query got no answer. */
export function failed(address: Address, sources: readonly Source[], error: string): DnsEvidence {
  return {
    steps: [{ type: 'PTR', name: reverseName(address), answers: [], error }],
    confirmed: [],
    unanswered: sources.filter(({ dnsMasks }) => dnsMasks.length > 0),
    brokenZone: isRejection(error),
  };
}

function owns(source: Source, name: string): boolean {
  const patterns = masks.get(source) ?? source.dnsMasks.map(maskPattern);
  masks.set(source, patterns);
  return patterns.some((pattern) => pattern.test(name));
}

function maskPattern(mask: string): RegExp {
  const pattern = mask
    .replaceAll('.', '\\.')
    .replace(/^\*\\\.|\*/g, (star) => (star === '*' ? '[\\w-]+' : '(?:[\\w-]+\\.)+'));
  return new RegExp(`^${pattern}\\.?$`, 'i');
}

function reverseName(address: Address): string {
  if (familyOf(address) === 'ipv4') return `${formatAddress(address).split('.').reverse().join('.')}.in-addr.arpa`;
  return `${[...address.toString(16).slice(1)].reverse().join('.')}.ip6.arpa`;
}

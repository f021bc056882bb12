import type { GuardLimits, SourceSettings } from './schema.js';

export type { GuardLimits };

type Optional = 'basis' | 'format' | 'addresses' | 'dnsProof';

/** A source's settings with every default filled in. The schema says what each means. */
export interface Source
  extends Required<Omit<SourceSettings, Optional | 'enabled' | 'url' | 'select' | 'guard'>>,
    Pick<SourceSettings, Optional> {
  name: string;
  /** None for a source that has `addresses`, or only DNS. */
  urls: readonly string[];
  select: readonly string[];
  guard: GuardLimits;
}

export function toSource(name: string, { enabled, url = [], select = [], guard, ...rest }: SourceSettings): Source {
  return {
    name,
    operator: name,
    urls: [url].flat(),
    select: [select].flat(),
    allowPrivate: false,
    widestIpv4: 16,
    widestIpv6: 32,
    staleAfterDays: 0,
    control: 'operator',
    listable: true,
    cdn: false,
    agents: [],
    dnsMasks: [],
    proof: 'partial',
    networks: [],
    ...rest,
    guard: {
      maxRemovedPercent: 5,
      maxAddedPercent: 25,
      widestNewIpv4: 24,
      widestNewIpv6: 56,
      holdNewNetworks: true,
      watched: [],
      ...guard,
    },
  };
}

/** Whether it has addresses, and so snapshots. Any other source is known by DNS, or by its agents alone. */
export function hasRanges({ urls, addresses }: Source): boolean {
  return urls.length > 0 || addresses !== undefined;
}

/** Whether anybody can claim to be it, or be confirmed as it. Any other source is only a list of addresses. */
export function isCrawler({ agents, dnsMasks }: Source): boolean {
  return agents.length + dnsMasks.length > 0;
}

export type Proof = Source['proof'] | 'none';

export function proofOf(source: Source): Proof {
  return hasRanges(source) || source.dnsMasks.length > 0 ? source.proof : 'none';
}

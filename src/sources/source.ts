import type { FeedFormat } from './feed-formats.js';

/** Who decides what a source's addresses request. */
export type Control =
  /** The operator's own crawl. */
  | 'operator'
  /** The operator's code, fetching a URL that any user picks. */
  | 'users'
  /** Any customer of the operator, with code of their own. */
  | 'customers';

/** When a change is sharp. Shares are of one address family. */
export interface GuardLimits {
  maxRemovedPercent: number;
  maxAddedPercent: number;
  /** The widest prefix that may add addresses. */
  widestNewIpv4: number;
  widestNewIpv6: number;
  /** Hold a prefix in a /16 or /32 where the source had nothing. */
  holdNewNetworks: boolean;
  /** Hold addresses added inside these prefixes. */
  watched: readonly string[];
}

export interface Source {
  name: string;
  url: string;
  /** A download in another format is invalid. Without this, any format is read. */
  format?: FeedFormat | undefined;
  /** Who publishes it. A source defined in the configuration is its own operator. */
  operator: string;
  control: Control;
  /** False for a file that describes a network and not a crawler, and so may not enter a list. */
  listable: boolean;
  /** Forward-confirmed reverse DNS names. A leading `*.` stands for one or more labels, any other `*` for part of one. */
  dnsMasks: readonly string[];
  /** Where its crawlers are known to be. While it is off, an address there that claims nothing is unknown, not fake. */
  networks: readonly string[];
  /** A file with a wider prefix is invalid. */
  widestIpv4: number;
  widestIpv6: number;
  /** Warn when `creationTime` is older than this; 0 for a publisher who does not keep it current. */
  staleAfterDays: number;
  guard: GuardLimits;
}

import type { Family } from '../base/ip/address.js';

/** One family of one list, as a live target holds it. */
export interface NamedSet {
  name: string;
  family: Family;
  /** Undefined while the list is pending: the set must exist, and its entries must be left alone. */
  prefixes: readonly string[] | undefined;
}

export interface SetChange extends NamedSet {
  /** What `read` found; undefined if there is no such set. */
  found: readonly string[] | undefined;
}

export interface LiveReading {
  /** The entries of each set that exists: addresses, prefixes or `first-last` ranges. */
  sets: ReadonlyMap<string, readonly string[]>;
  /** What else has gone with the sets, which putting them back does not repair. */
  alsoLost?: string;
}

/** The tool cannot parse a name that the exported file holds too, so that file would fail a whole ruleset. */
export class BadNameError extends Error {}

/** An update is longer than the kernel takes in one transaction. */
export class TooLongError extends Error {}

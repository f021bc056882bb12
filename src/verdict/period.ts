import type { RangeSet } from '../ip/ranges.js';
import type { Source } from '../sources/catalogue.js';
import type { Feed } from '../sources/feed.js';

/** What was known of one source at some time. */
export interface Standing {
  source: Source;
  /** The snapshots whose addresses count as listed; none if its ranges are missing. */
  feeds: Feed[];
  /** Changes that were held then, or are now. */
  held: Feed[];
  /** Snapshots that came later. */
  later: Feed[];
  stale: boolean;
  /** The time lies before the first snapshot, so newer ranges stand in. */
  early: boolean;
}

/** A stretch of time, in milliseconds, through which nothing in the history changes. */
export interface Era {
  from: number;
  until: number;
  standings: Standing[];
  /** Every address in any of those feeds, to rule most addresses out in one search. */
  mentioned: RangeSet;
}

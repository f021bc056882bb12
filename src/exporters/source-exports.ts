import type { RangeSet } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import type { Feed } from '../sources/feed.js';
import type { AllowList } from './exporter.js';

/** An export that keeps its sources apart, so that their snapshots can be had back from it. */
export interface SourceExport {
  sources: Map<string, { feed: Feed; origin: string; lastSuccess?: Time | undefined; pinned?: boolean | undefined }>;
  /** What each list was made of, if it says. */
  lists?: Record<string, string[]>;
  /** When the newest manifest that the host had read was issued. */
  manifestRead?: Time | undefined;
  holds(list: AllowList): RangeSet | undefined;
}

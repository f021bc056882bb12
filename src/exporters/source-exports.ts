import type { RangeSet } from '../base/ip/ranges.js';
import type { Time } from '../base/time.js';
import type { Feed } from '../sources/feed.js';
import type { HubDecisions, HubStep } from '../sources/manifest.js';
import type { AllowList } from './exporter.js';

interface ExportedSource {
  feed: Feed;
  origin: string;
  lastSuccess?: Time | undefined;
  pinned?: boolean | undefined;
  /** From a signed mirror's manifest. */
  history?: HubStep[] | undefined;
}

/** An export that keeps its sources apart, so that their snapshots can be had back from it. */
export interface SourceExport {
  sources: Map<string, ExportedSource>;
  /** What each list was made of, if it says. */
  lists?: Record<string, string[]>;
  /** What the host knew of its signed hub: the newest manifest's time of issue, and the last decisions. */
  hub?: { manifestRead: Time; hubDecisions: HubDecisions | undefined } | undefined;
  /** Missing if the ranges cannot be read. */
  holds?(list: AllowList): RangeSet | undefined;
}

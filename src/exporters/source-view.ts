import type { Cidrs } from '../base/ip/prefix.js';
import type { Time } from '../base/time.js';

/** One source, as an exporter sees it. */
export interface SourceView {
  name: string;
  /** Its addresses stand in this host's configuration, and no publisher's file. */
  own: boolean;
  /** The outcome of the last pass; `missing` before the first. */
  status: 'new' | 'changed' | 'unchanged' | 'held' | 'failed' | 'missing';
  lastAttempt: Time | null;
  /** When a download last agreed with the snapshot in force. */
  lastSuccess: Time | null;
  creationTime: Time | null;
  /** Every change is held until the next approval, as after a rollback. */
  pinned: boolean;
  snapshot: SnapshotView | null;
}

/** The prefixes in force, as published. */
export interface SnapshotView extends Cidrs {
  digest: string;
  /** The latest file that held them. */
  bytes: Uint8Array;
}

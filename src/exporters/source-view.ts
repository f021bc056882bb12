import type { Cidrs } from '../ip/prefix.js';
import type { Time } from '../time.js';

/** One source, as an exporter sees it. */
export interface SourceView {
  name: string;
  /** The outcome of the last pass; `missing` before the first. */
  status: 'new' | 'changed' | 'unchanged' | 'held' | 'failed' | 'missing';
  lastAttempt: Time | null;
  /** When a download last agreed with the snapshot in force. */
  lastSuccess: Time | null;
  creationTime: Time | null;
  /** The prefixes in force, as published, and the latest file that held them. */
  snapshot: (Cidrs & { digest: string; bytes: Uint8Array }) | null;
}

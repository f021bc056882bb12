import type { Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Target } from '../exporters/target.js';
import type { LiveReading, NamedSet } from '../kernel/sets.js';
import type { Decision, State } from '../state/state.js';

/** What one operation decides on. */
export interface Survey {
  config: Config;
  state: State;
  now: Time;
  /** Reads a target's live sets; undefined if it has none. */
  readLive(target: Target, sets: readonly NamedSet[]): Promise<LiveReading | undefined>;
}

export interface PrefixDiff {
  added: string[];
  removed: string[];
}

/** What an operation makes of one source. */
export interface SourceResult extends PrefixDiff {
  status: 'new' | 'changed' | 'unchanged' | 'held' | 'failed';
  /** Of the list just read. */
  digest: string | null;
  /** Why it is held or failed. */
  reasons: string[];
}

export interface PassDecision extends Decision {
  results: Record<string, SourceResult>;
  /** No source was looked at, so a signed mirror has nothing new to sign. */
  isRepair?: boolean;
}

export type Decide = (survey: Survey) => PassDecision | Promise<PassDecision>;

/** Decides nothing, so the plan only puts right what differs from the snapshots. */
export const NO_DECISION: Decide = () => ({ events: [], results: {}, isRepair: true });

/** A target that failed to answer, or had no sets, is not asked twice in one operation. */
export function liveReader(): Survey['readLive'] {
  const readings = new Map<Target, Promise<LiveReading>>();
  return async (target, sets) => {
    const { live } = target.exporter;
    if (!live || !target.apply) return undefined;
    const earlier = await readings.get(target);
    if (earlier?.sets.size === 0) return earlier;
    readings.set(target, live.read(sets, target.options));
    return readings.get(target);
  };
}

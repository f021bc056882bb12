import type { Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import type { Target } from '../exporters/target.js';
import type { Decision, State } from '../state/state.js';
import { type Holdings, holdingsOf } from './holdings.js';

/** What one operation decides on. */
export interface Survey {
  config: Config;
  state: State;
  now: Time;
  holdings(target: Target): Holdings;
}

export function surveyOf(config: Config, state: State, now: Time): Survey {
  const known = new Map<Target, Holdings>();
  const holdings = (target: Target): Holdings => {
    const found = known.get(target) ?? holdingsOf(config, state, target);
    known.set(target, found);
    return found;
  };
  return { config, state, now, holdings };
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
  /** A retired list whose sets are to be declared no more. */
  forgotten?: string;
}

export type Decide = (survey: Survey) => PassDecision | Promise<PassDecision>;

/** Decides nothing, so the plan only puts right what differs from the snapshots. */
export const NO_DECISION: Decide = () => ({ events: [], results: {}, isRepair: true });

import type { Config } from '../config/load.js';
import { withLock } from '../state/lock.js';
import { readState, type State } from '../state/state.js';
import type { Clock, Time } from '../time.js';
import { applyPlan } from './apply.js';
import type { PassDecision } from './decide.js';
import type { Outcome } from './outcome.js';
import { makePlan } from './plan.js';

export type Decide = (state: State, now: Time) => PassDecision;

/** The one way in which state and targets change: lock, read, decide, plan, apply. */
export function reconcile(config: Config, clock: Clock, decide: Decide, { atBoot = false } = {}): Promise<Outcome> {
  return withLock(config.stateDir, 'state', { waitSeconds: 60 }, async () => {
    const state = readState(config);
    const now = clock();
    return applyPlan(await makePlan(config, state, decide(state, now), now), { atBoot });
  });
}

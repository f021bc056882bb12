import type { Config } from '../config/load.js';
import { emptyState, readState } from '../state/state.js';
import type { Clock } from '../time.js';
import { deliver } from './deliver.js';
import type { Outcome } from './outcome.js';
import { makePlan, NO_DECISION, type TargetPlan } from './plan.js';
import { reconcile } from './reconcile.js';

/** Exports from the state alone. A ruleset loads right after this, and fails whole if one of its sets is missing. */
export async function restore(config: Config, clock: Clock): Promise<Outcome> {
  try {
    return await reconcile(config, clock, () => NO_DECISION, { atBoot: true });
  } catch (error) {
    await Promise.all((await lastResort(config, clock)).map(deliver));
    throw error;
  }
}

/** State that cannot be written still fills the sets. With state that cannot be read, they at least exist. */
async function lastResort(config: Config, clock: Clock): Promise<TargetPlan[]> {
  try {
    return (await makePlan(config, readState(config), NO_DECISION, clock())).targets;
  } catch {
    const { targets } = await makePlan(config, emptyState(config), NO_DECISION, clock());
    return targets.map((plan) => ({ ...plan, files: plan.files.filter(({ action }) => action === 'create') }));
  }
}

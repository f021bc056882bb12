import type { Config } from '../config/load.js';
import { downloadAll } from '../sources/download.js';
import { readState } from '../state/state.js';
import type { Clock } from '../time.js';
import { decidePass } from './decide.js';
import { describeTarget, type Outcome } from './outcome.js';
import { makePlan } from './plan.js';
import { reconcile } from './reconcile.js';

/** One pass. The download comes before the lock, so that a slow server holds up no approval and no repair. */
export async function sync(config: Config, clock: Clock, signal?: AbortSignal): Promise<Outcome> {
  const downloads = await downloadAll(config, clock, signal);
  return reconcile(config, clock, (state, now) => decidePass(state, downloads, now));
}

/** The same decision and the same plan, with no lock and no write. */
export async function dryRun(config: Config, clock: Clock): Promise<Outcome> {
  const downloads = await downloadAll(config, clock);
  const state = readState(config);
  const now = clock();
  const plan = await makePlan(config, state, decidePass(state, downloads, now), now);
  return { dryRun: true, sources: plan.sources, exporters: plan.targets.map(describeTarget), warnings: plan.warnings };
}

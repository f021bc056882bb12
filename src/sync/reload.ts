import { messageOf } from '../base/errors.js';
import { run } from '../base/system/run.js';
import type { Delivery } from '../state/state-file.js';
import { failed } from './deliver.js';
import type { TargetPlan } from './plan-target.js';

/**
 * Runs a target's `reload` command, if its files have changed since that last worked. It stays due after any failure,
 * and at boot, when the server is not up yet.
 */
export async function reloadIfDue(
  { target, last }: TargetPlan,
  delivery: Delivery,
  atBoot: boolean,
): Promise<Delivery> {
  const { reloadDue, ...done } = delivery;
  if (!reloadDue || !target.reload) return done;
  if (delivery.reason !== undefined) return delivery;
  if (atBoot) return last.reloadDue && last.reason ? failed(delivery, last.reason) : delivery;
  try {
    await run(target.reload.program, target.reload.args);
    return done;
  } catch (error) {
    return failed(delivery, `The files are written, but not reloaded: ${messageOf(error)}`);
  }
}

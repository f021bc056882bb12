import { type Condition, idOf } from '../alerts/alert.js';
import { passFailure } from '../alerts/alert-state.js';
import type { Clock } from '../base/time.js';
import { type Config, isOutdated } from '../config/load.js';
import { type Announcement, announce } from '../health/announce.js';
import { daemonFault } from '../health/liveness.js';
import { raiseAlerts } from '../health/raise.js';
import { checkUnits } from '../health/units.js';
import { downloadAll } from '../sources/download.js';
import { withLock } from '../state/lock.js';
import { readState, type State } from '../state/state.js';
import type { StateFile } from '../state/state-file.js';
import { applyPlan } from './apply.js';
import { decidePass } from './decide.js';
import { describeTarget, type Outcome } from './outcome.js';
import { isOvertaken } from './overtaken.js';
import { makePlan, startPlan } from './plan.js';
import { watchRules } from './rules/watch.js';
import { type Decide, NO_DECISION, type PassDecision, type Survey } from './survey.js';

export const LOCK_WAIT_SECONDS = 60;

export interface RunOptions {
  signal?: AbortSignal;
  /** The daemon that runs it, if one does. */
  daemon?: StateFile['daemon'];
  /** Failures that the caller knows to stand. */
  failures?: readonly Condition[];
}

export interface RunResult extends Announcement {
  outcome: Outcome;
}

/** Another process has acted on a newer configuration, which this one would undo. */
export class OutdatedConfig extends Error {}

/** One pass. The download comes before the lock, so that a slow server holds up no approval and no repair. */
export async function runPass(config: Config, clock: Clock, options: RunOptions = {}): Promise<RunResult> {
  const began = clock();
  const downloads = await downloadAll(config, clock, options.signal);
  let again = false;
  const decide = async (survey: Survey): Promise<PassDecision> => {
    again = isOvertaken(survey, downloads, began);
    if (again) return NO_DECISION(survey);
    const decision = await decidePass(survey, downloads);
    const { daemon } = survey.state.stateFile;
    // A pass from cron or a terminal takes over from a daemon that has stopped.
    const running = daemon && !daemonFault(daemon, survey.now) ? daemon : undefined;
    return { ...decision, update: { ...decision.update, daemon: options.daemon ?? running } };
  };
  const result = await reconcile(config, clock, 'pass', decide, options);
  return again ? runPass(config, clock, options) : result;
}

/**
 * The one way in which state and targets change: lock, read, decide, plan, apply, and tell. A `pass` and the daemon's
 * `check` run unattended, so their own failure is alerted too. A `command` fails to the person who ran it.
 */
export async function reconcile(
  config: Config,
  clock: Clock,
  kind: 'pass' | 'check' | 'command',
  decide: Decide,
  { signal, failures = [] }: RunOptions = {},
): Promise<RunResult> {
  const unitCheck = checkUnits(config);
  const lock = { waitSeconds: LOCK_WAIT_SECONDS, signal };
  try {
    const { outcome, raised } = await withLock(config.stateDir, 'state', lock, async () => {
      const plan = await startPlan(config, readCurrentState(config), decide, clock());
      const { state: applied, outcome } = await applyPlan(plan, false);
      const state = await watchRules(config, applied, plan.time);
      const units = await unitCheck;
      const cleared = [...units.cleared, ...(kind === 'pass' ? clearedByPass(config) : [])];
      const findings = { state, failures: [...failures, ...units.failures], cleared };
      return { outcome, raised: await raiseAlerts(config, plan.time, findings) };
    });
    return { outcome, ...(await announce(config, clock, raised, { afterPass: kind === 'pass', signal })) };
  } catch (error) {
    if (kind !== 'command' && !signal?.aborted && !(error instanceof OutdatedConfig)) {
      const raised = await raiseAlerts(config, clock(), { failures: [...failures, passFailure(error)] });
      await announce(config, clock, raised, { signal });
    }
    throw error;
  }
}

/** A good pass ends the failure of the last one, and shows that the configuration file, as it now is, can be used. */
function clearedByPass(config: Config): string[] {
  const kinds: Condition['kind'][] = isOutdated(config) ? ['pass'] : ['pass', 'config'];
  return kinds.map((kind) => idOf({ kind, subject: 'crawlgate' }));
}

function readCurrentState(config: Config): State {
  const state = readState(config);
  const { configDigest } = state.stateFile;
  if (!configDigest || configDigest === config.digest || !isOutdated(config)) return state;
  throw new OutdatedConfig(`${config.file} has changed since it was read. Nothing was done; run the command again.`);
}

/** The same decision and the same plan, with no lock, no write and no signature. */
export async function dryRun(config: Config, clock: Clock): Promise<Outcome> {
  const downloads = await downloadAll(config, clock);
  const decide: Decide = (survey) => decidePass(survey, downloads);
  const { sources, targets, abandoned, warnings } = await makePlan(config, readState(config), decide, clock());
  return { dryRun: true, sources, exporters: targets.map(describeTarget), abandoned, warnings };
}

import type { Condition } from '../alerts/alert.js';
import { type AlertState, passFailure, readAlertState } from '../alerts/alert-state.js';
import { NEARLY_A_DAY } from '../alerts/news.js';
import { EXIT, type ExitCode, UnreadableError } from '../base/errors.js';
import { between, minuteOf, type Time } from '../base/time.js';
import type { Config } from '../config/load.js';
import { readState, type State } from '../state/state.js';
import { assessState } from './assess.js';
import { overdue, unwritable } from './liveness.js';

export interface Health {
  healthy: boolean;
  /** Everything that is wrong or worth knowing. A hold, a moved file and a pinned source are no ill health. */
  conditions: Condition[];
}

const HARMLESS: readonly Condition['kind'][] = ['held', 'moved', 'pinned'];

export function isIll({ kind }: Condition): boolean {
  return !HARMLESS.includes(kind);
}

/** The one judgement behind alerts, `status`, `doctor`, the metrics, the heartbeat and systemd's line. */
export function healthOf(config: Config, state: State | undefined, alertState: AlertState, now: Time): Health {
  const failing = alertState.failures.some(({ kind }) => kind === 'pass');
  const conditions = [
    ...alertState.failures,
    ...(state && !failing ? overdue(config, state.stateFile, now) : []),
    ...(state ? assessState(config, state, now).conditions : []),
    ...channelConditions(config, alertState, now),
  ];
  return { healthy: !conditions.some(isIll), conditions };
}

/** Health as another process sees it. It needs no lock and writes nothing. Damaged state is a condition. */
export function readHealth(config: Config, now: Time, state?: State): Health {
  const alertState = readAlertState(config.stateDir);
  const known = alertState.failures.some(({ kind }) => kind === 'pass');
  const withFailures = (more: Condition[]): AlertState => ({
    ...alertState,
    failures: [...alertState.failures, ...(known ? [] : more)],
  });
  try {
    return healthOf(config, state ?? readState(config), withFailures(unwritable(config.stateDir)), now);
  } catch (error) {
    if (error instanceof UnreadableError) throw error;
    return healthOf(config, undefined, withFailures([passFailure(error)]), now);
  }
}

export function statusExitCode({ healthy, conditions }: Health): ExitCode {
  return healthy ? passExitCode({ conditions }) : EXIT.failed;
}

/** A pass fails for what it could not do. A warning, such as a stale feed, changes nothing. */
export function passExitCode({ conditions }: Pick<Health, 'conditions'>): ExitCode {
  if (conditions.some(({ severity }) => severity === 'error')) return EXIT.failed;
  return conditions.some(({ kind }) => kind === 'held') ? EXIT.held : EXIT.ok;
}

function channelConditions({ channels, adminCommand }: Config, { failing }: AlertState, now: Time): Condition[] {
  return channels.flatMap(({ channel, label }): Condition[] => {
    const run = failing[label];
    // A heartbeat that is withheld is no attempt, whereas an alert waits all the while.
    if (!run || between(run.since, channel.send ? now : run.last) < NEARLY_A_DAY) return [];
    const lines = [
      `Every attempt since ${minuteOf(run.since)} has failed: ${run.cause}.`,
      `Check:   ${adminCommand} doctor --send-test`,
    ];
    return [{ kind: 'channel', subject: label, severity: 'warning', title: `${label}: channel is down`, lines }];
  });
}
